import { kinds, v1Kinds, type ClusterExtension } from '@olm-ts/api';
import { awaitsApproval } from '@olm-ts/diagnosis';
import { toError } from '@olm-ts/kube';
import type { PullOptions } from '@olm-ts/oci';
import { APPROVED_VERSION, standingOf } from '@olm-ts/v1-rules';
import { runClusterTask, type ClusterTask } from '../cluster/cluster-task.ts';
import { readSnapshot } from '../cluster/snapshot.ts';
import { RunError } from '../errors.ts';
import { DIFF_SOURCES, diffPlan, type DiffOptions, type OperatorChange } from './diff.ts';
import { diffExtension } from './extension-diff.ts';
import { extensionMeant, findPlan, noWaitingPlan } from './find.ts';

export interface Approval {
  /** One of the two is set. */
  readonly installPlan?: string;
  readonly extension?: string;
  readonly namespace: string;
  /** Everything that the plan installs, which under upstream OLM may be several packages. */
  readonly csvs: readonly string[];
  /** What the plan changes, as `diffUpgrade` gives it; or else why that could not be worked out. */
  readonly operators?: readonly OperatorChange[];
  readonly notCompared?: string;
}

/** Read first, as the cluster changes once the upgrade runs. An approval does not depend on it. */
function changesOf({ signal }: ClusterTask, reading: Promise<readonly OperatorChange[]>) {
  return reading.then(
    (operators) => ({ operators }),
    (error: unknown) => {
      signal.throwIfAborted();
      return { notCompared: toError(error).message };
    },
  );
}

async function approveExtension(
  task: ClusterTask,
  extension: ClusterExtension,
  pull?: PullOptions,
): Promise<Approval> {
  const { name, uid } = extension.metadata;
  const { held } = standingOf(extension);
  if (!held?.version)
    throw new RunError(
      'NO_WAITING_PLAN',
      `No upgrade of ClusterExtension ${name} waits for approval. If its version is pinned, see "olm-run diff ${name}" and change spec.source.catalog.version.`,
    );
  const changes = await changesOf(
    task,
    diffExtension(task, extension, { pull }).then((it) => [it]),
  );
  const patch = { metadata: { uid, annotations: { [APPROVED_VERSION]: held.version } } };
  await task.client.patch(v1Kinds.ClusterExtension, { name }, patch, { signal: task.signal });
  return { extension: name, namespace: extension.spec.namespace, csvs: [held.name], ...changes };
}

/** Approves a waiting upgrade, named by its InstallPlan, Subscription, ClusterExtension or package. */
export function approve(name: string, options: DiffOptions): Promise<Approval> {
  return runClusterTask(options, async (task, namespace) => {
    const { client, signal } = task;
    task.step(`Approving ${name}`);
    const snapshot = await readSnapshot(task, namespace, DIFF_SOURCES);
    const extension = await extensionMeant(task, snapshot, name);
    if (extension) return approveExtension(task, extension, options.pull);
    const plan = findPlan(snapshot, name);
    if (!plan || !awaitsApproval(plan)) throw noWaitingPlan(snapshot, namespace, name);
    const { metadata } = plan;
    const changes = await changesOf(
      task,
      diffPlan(task, plan, snapshot).then((it) => it.operators),
    );
    const patch = { metadata: { uid: metadata.uid }, spec: { approved: true } };
    await client.patch(kinds.InstallPlan, metadata, patch, { signal });
    const csvs = plan.spec.clusterServiceVersionNames;
    return { installPlan: metadata.name, namespace, csvs, ...changes };
  });
}
