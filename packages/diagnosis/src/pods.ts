import {
  findCondition,
  isConditionTrue,
  type ContainerStatus,
  type Event,
  type Pod,
} from '@olm-ts/api';
import { about, type Diagnosis, type Finding, type Stage } from './diagnosis.ts';
import { classify, PULL_FAILURES, START_FAILURES } from './known-failures.ts';

/** The gravest trouble among the pods, if any shows some. */
export function diagnosePods(
  stage: Stage,
  pods: readonly Pod[],
  events: readonly Event[] = [],
): Diagnosis | undefined {
  const found = pods
    .filter(({ metadata }) => !metadata.deletionTimestamp)
    .sort((a, b) => a.metadata.name.localeCompare(b.metadata.name))
    .flatMap((pod) => {
      const own = events.filter(({ involvedObject }) => involvedObject.uid === pod.metadata.uid);
      return findingsOf(pod, own).map((finding) => about(stage, pod, finding));
    });
  return found.find(({ certain }) => certain) ?? found[0];
}

function findingsOf(pod: Pod, events: readonly Event[]): Finding[] {
  const { conditions, initContainerStatuses = [], containerStatuses = [] } = pod.status ?? {};
  if (pod.status?.phase === 'Succeeded' || isConditionTrue(conditions, 'Ready')) return [];
  const containers = [...initContainerStatuses, ...containerStatuses].filter(({ ready }) => !ready);
  return [
    unschedulable(pod, events),
    ...containers.map((container) => cannotStart(container, events) ?? crashing(container)),
    latestWarning(events, containers),
  ].filter((finding) => finding !== undefined);
}

function unschedulable(pod: Pod, events: readonly Event[]): Finding | undefined {
  const scheduled = findCondition(pod.status?.conditions, 'PodScheduled');
  const { status, reason, message = '' } = scheduled ?? {};
  if (status !== 'False' || reason !== 'Unschedulable') return undefined;
  const nodeOnItsWay =
    pod.status?.nominatedNodeName !== undefined ||
    /not-ready|no nodes available|unbound .*PersistentVolumeClaims/.test(message) ||
    events.some((event) => event.reason === 'TriggeredScaleUp' || event.reason === 'Nominated');
  return {
    reason: 'Unschedulable',
    cause: `No node can run it: ${message.replace(/ (?:no new claims|preemption:).*/s, '')}`,
    remedy: "Add a node that fits, or change the pod's requests, node selector or tolerations.",
    certain: !nodeOnItsWay,
  };
}

function cannotStart(container: ContainerStatus, events: readonly Event[]): Finding | undefined {
  const { name, image, state } = container;
  const { reason = '', message = '' } = state?.waiting ?? {};
  if (/^(?:ErrImage|ImagePullBackOff|InvalidImageName)/.test(reason)) {
    // Older kubelets give the registry's answer only in an event while they back off.
    const event = events.find((e) => e.message?.startsWith(`Failed to pull image "${image}"`));
    const answer = (event?.message ?? message).replace(
      /^(?:(?:Failed to pull|Back-off pulling) image "[^"]*": |ErrImagePull: |rpc error: .*? desc = )+/,
      '',
    );
    return {
      reason: 'ImagePullFailed',
      remedy: 'Check the image name, and that the nodes can reach its registry.',
      certain: reason === 'InvalidImageName' || reason === 'ErrImageNeverPull',
      ...classify(answer, PULL_FAILURES),
      cause: `Container ${name} cannot pull image ${image}: ${answer}`,
    };
  }
  if (!/^CreateContainer(?:Config)?Error$/.test(reason)) return undefined;
  return {
    reason: 'ContainerMisconfigured',
    cause: `Container ${name} cannot be created: ${message}`,
    remedy: "Create what it refers to, or correct the container's spec.",
    // A missing Secret or ConfigMap may be about to appear.
    certain: message.includes('runAsNonRoot'),
  };
}

/** What a container's last words say beyond that it crashed, if anything. */
export const diagnoseOutput = (output: string) => classify(output, START_FAILURES);

const CRASH_REMEDIES: Record<string, string> = {
  OOMKilled: 'Raise its memory limit.',
  StartError: 'Correct its command, or use an image that has it.',
};

function crashing({ name, state, lastState, restartCount }: ContainerStatus): Finding | undefined {
  const exit = state?.terminated ?? lastState?.terminated;
  if (!exit || (exit.exitCode === 0 && restartCount === 0)) return undefined;
  const how =
    exit.reason === 'OOMKilled' ? 'runs out of memory' : `exits with code ${exit.exitCode}`;
  return {
    reason: 'CrashLoop',
    cause: `Container ${name} ${how}${exit.message ? `: ${exit.message.trim()}` : ''}`,
    remedy: CRASH_REMEDIES[exit.reason ?? ''] ?? 'Fix the error that its log shows.',
    // One crash at start-up is common, and the restart often cures it.
    certain: restartCount > 0 && !state?.running,
    container: name,
    ...diagnoseOutput(exit.message ?? ''),
  };
}

function latestWarning(
  events: readonly Event[],
  containers: readonly ContainerStatus[],
): Finding | undefined {
  const timeOf = (event: Event) => event.lastTimestamp ?? event.eventTime ?? '';
  const warning = events
    .filter(({ type }) => type === 'Warning')
    .sort((a, b) => timeOf(a).localeCompare(timeOf(b)))
    .at(-1);
  const running = containers.find(({ state }) => state?.running)?.name;
  if (!warning?.message && !running) return undefined;
  return {
    reason: 'PodNotReady',
    cause: warning?.message?.trim() ?? `Container ${running} runs but is not ready`,
    remedy: "If this lasts, check the pod's probes, volumes and log.",
    certain: false,
    container: running,
  };
}
