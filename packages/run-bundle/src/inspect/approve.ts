import { kinds } from '@olm-ts/api';
import { awaitsApproval } from '@olm-ts/diagnosis';
import { readSnapshot } from '../cluster/snapshot.ts';
import { runTask } from '../task.ts';
import { DIFF_SOURCES, diffPlan, type OperatorChange } from './diff.ts';
import { findPlan, noWaitingPlan, type InspectOptions } from './find.ts';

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
export function approve(name: string, options: InspectOptions): Promise<Approval> {
  return runTask(options, async (task) => {
    const { signal, step } = task;
    const { client, namespace = client.namespace } = options;
    step(`Approving ${name}`);
    const snapshot = await readSnapshot(client, namespace, signal, DIFF_SOURCES);
    const plan = findPlan(snapshot, name);
    if (!plan || !awaitsApproval(plan)) throw noWaitingPlan(snapshot, namespace, name);
    const { metadata, spec } = plan;
    // Read first, as the cluster changes once the plan runs. An approval does not depend on it.
    const changes = await diffPlan({ ...task, client }, plan, snapshot).then(
      ({ operators }) => ({ operators }),
      (error: unknown) => {
        signal.throwIfAborted();
        return { notCompared: error instanceof Error ? error.message : String(error) };
      },
    );
    const patch = { metadata: { uid: metadata.uid }, spec: { approved: true } };
    await client.patch(kinds.InstallPlan, metadata, patch, { signal });
    return {
      installPlan: metadata.name,
      namespace,
      csvs: spec.clusterServiceVersionNames,
      ...changes,
    };
  });
}
