import {
  findCondition,
  isConditionTrue,
  matchesSelector,
  type Deployment,
  type Pod,
} from '@olm-ts/api';
import { about, type Diagnosis, type Stage, type Workloads } from './diagnosis.ts';
import { classify, CREATION_REFUSALS } from './known-failures.ts';
import { diagnosePods } from './pods.ts';

/** Why a Deployment has not rolled out, down to the container. Undefined once it has. */
export function diagnoseDeployment(
  stage: Stage,
  deployment: Deployment,
  { pods = [], events }: Workloads,
): Diagnosis | undefined {
  const { metadata, status = {} } = deployment;
  const { conditions, replicas = 0, updatedReplicas = 0, availableReplicas = 0 } = status;
  const waiting = about(stage, deployment, {
    reason: 'DeploymentNotReady',
    cause: 'Its pods are not ready yet',
    remedy: `If this lasts, look at the pods and events in namespace ${metadata.namespace}.`,
    certain: false,
  });
  // The rest of the status describes an earlier spec.
  if ((status.observedGeneration ?? 0) < (metadata.generation ?? 0)) return waiting;
  const available = isConditionTrue(conditions, 'Available');
  const isIdle = replicas > 0 && availableReplicas === 0;
  if (available && !isIdle && replicas <= updatedReplicas) return undefined;

  const refusal = findCondition(conditions, 'ReplicaFailure');
  if (refusal?.status === 'True' && refusal.message) {
    // Each attempt has a new random pod name, which would change the text every time.
    const cause = refusal.message.replace(/^pods "[^"]*" is forbidden: /, 'Its pods are refused: ');
    return { ...waiting, reason: 'PodRefused', ...classify(cause, CREATION_REFUSALS), cause };
  }
  const pod = diagnosePods(stage, currentPods(deployment, pods), events);
  if (pod) return pod;
  const progress = findCondition(conditions, 'Progressing');
  if (progress?.reason !== 'ProgressDeadlineExceeded') return waiting;
  return { ...waiting, reason: progress.reason, cause: 'Its rollout timed out', certain: true };
}

/** The pods of the newest template: those of a broken earlier version say nothing about this one. */
function currentPods({ metadata, spec, status }: Deployment, pods: readonly Pod[]): Pod[] {
  const progress = findCondition(status?.conditions, 'Progressing')?.message ?? '';
  const replicaSet = /replica ?set "([^"]+)"/i.exec(progress)?.[1];
  return pods.filter(
    (pod) =>
      pod.metadata.namespace === metadata.namespace &&
      (replicaSet === undefined
        ? spec !== undefined && matchesSelector(spec.selector, pod.metadata.labels ?? {})
        : pod.metadata.ownerReferences?.some(({ name }) => name === replicaSet)),
  );
}
