import { kinds } from '@olm-ts/api';
import { awaitsApproval } from '@olm-ts/diagnosis';
import { toError } from '@olm-ts/kube';
import { runClusterTask, type ClusterOptions } from '../cluster/cluster-task.ts';
import { readSnapshot } from '../cluster/snapshot.ts';
import { DIFF_SOURCES, diffPlan, type OperatorChange } from './diff.ts';
import { findPlan, noWaitingPlan } from './find.ts';

export interface Approval {
  readonly installPlan: string;
  readonly namespace: string;
  /** Everything that the plan installs, which under upstream OLM may be several packages. */
  readonly csvs: readonly string[];
  /** What the plan changes, as `diffUpgrade` gives it; or else why that could not be worked out. */
  readonly operators?: readonly OperatorChange[];
  readonly notCompared?: string;
}

/** Approves a waiting InstallPlan, named by itself, by its Subscription or by its package. */
export function approve(name: string, options: ClusterOptions): Promise<Approval> {
  return runClusterTask(options, async (task, namespace) => {
    const { client, signal } = task;
    task.step(`Approving ${name}`);
    const snapshot = await readSnapshot(task, namespace, DIFF_SOURCES);
    const plan = findPlan(snapshot, name);
    if (!plan || !awaitsApproval(plan)) throw noWaitingPlan(snapshot, namespace, name);
    const { metadata } = plan;
    // Read first, as the cluster changes once the plan runs. An approval does not depend on it.
    const changes = await diffPlan(task, plan, snapshot).then(
      ({ operators }) => ({ operators }),
      (error: unknown) => {
        signal.throwIfAborted();
        return { notCompared: toError(error).message };
      },
    );
    const patch = { metadata: { uid: metadata.uid }, spec: { approved: true } };
    await client.patch(kinds.InstallPlan, metadata, patch, { signal });
    const csvs = plan.spec.clusterServiceVersionNames;
    return { installPlan: metadata.name, namespace, csvs, ...changes };
  });
}
