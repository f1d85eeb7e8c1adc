import { kinds, typeMeta, type Deployment } from '@olm-ts/api';
import { diagnoseDeployment, type Diagnosis } from '@olm-ts/diagnosis';
import { Informer } from '@olm-ts/kube';
import { formatDiagnosis, RunError } from '../errors.ts';
import type { ClusterTask } from './cluster-task.ts';
import { withLog } from './pod-log.ts';
import { latest, SOURCES, type Snapshot, type Source } from './snapshot.ts';

/** Statuses lag behind their causes, so a failure must last this long before it is believed. */
const GRACE_MS = 2500;
/** A cluster autoscaler takes ten seconds to notice a pod that does not fit. */
const UNSCHEDULABLE_GRACE_MS = 11_000;

type Check = (snapshot: Snapshot) => Diagnosis | undefined | Promise<Diagnosis | undefined>;

export interface Watcher {
  /** Resolves once `check` finds nothing that blocks. Rejects as soon as a failure is certain. */
  until(check: Check): Promise<Snapshot>;
}

/** Watches everything in a namespace that an install involves, until the task ends. */
export function watchNamespace(task: ClusterTask, namespace: string): Watcher {
  const { client, signal } = task;
  let wake = (): void => undefined;
  signal.addEventListener('abort', () => wake());

  const watches = Object.entries<Source>(SOURCES).map(([key, { type, optional, ...selectors }]) => {
    const informer = new Informer(client, type, { ...selectors, namespace });
    informer.onChange(() => wake());
    const started = informer.start(signal);
    // A required kind's failure surfaces in `until`. An optional one only blurs the diagnosis.
    started.catch(() => undefined);
    return { key, informer, started: optional ? Promise.resolve() : started };
  });
  const snapshot = () =>
    Object.fromEntries(
      watches.map(({ key, informer }) => [key, informer.list()]),
    ) as object as Snapshot;

  return {
    async until(check) {
      await Promise.all(watches.map(({ started }) => started));
      let failure: { reason: string; timer: NodeJS.Timeout; believed: boolean } | undefined;
      try {
        for (;;) {
          signal.throwIfAborted();
          const changed = new Promise<void>((resolve) => (wake = resolve));
          const seen = snapshot();
          const diagnosis = await check(seen);
          if (!diagnosis) return seen;
          task.waitingOn(diagnosis, () => withLog(client, diagnosis));

          if (!diagnosis.certain || diagnosis.reason !== failure?.reason) {
            clearTimeout(failure?.timer);
            failure = diagnosis.certain ? believeLater(diagnosis, () => wake()) : undefined;
          } else if (failure.believed) {
            const report = await withLog(client, diagnosis);
            const message = `The install cannot finish.\n${formatDiagnosis(report)}`;
            throw new RunError('INSTALL_FAILED', message, report);
          }
          await changed;
        }
      } finally {
        clearTimeout(failure?.timer);
      }
    },
  };
}

function believeLater({ reason }: Diagnosis, onBelieved: () => void) {
  const believe = () => {
    failure.believed = true;
    onBelieved();
  };
  const grace = reason === 'Unschedulable' ? UNSCHEDULABLE_GRACE_MS : GRACE_MS;
  const failure = { reason, believed: false, timer: setTimeout(believe, grace) };
  return failure;
}

/** Waits for Deployments to roll out, and stops with the cause if a pod cannot start. */
export async function awaitRollout(
  task: ClusterTask,
  namespace: string,
  ...names: string[]
): Promise<void> {
  // One that the watch has not delivered yet is not ready either.
  const unseen: Deployment[] = names.map((name) => ({
    ...typeMeta(kinds.Deployment),
    metadata: { namespace, name },
  }));
  await watchNamespace(task, namespace).until((seen) =>
    unseen
      .map((each) => diagnoseDeployment('rollout', latest(seen.deployments, each), seen))
      .find((diagnosis) => diagnosis !== undefined),
  );
}
