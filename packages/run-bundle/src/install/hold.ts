import { kinds, type ClusterServiceVersion } from '@olm-ts/api';
import type { Diagnosis } from '@olm-ts/diagnosis';
import { waitFor } from '@olm-ts/kube';
import { upgradeBlocker } from '@olm-ts/v0-rules';
import { unlessHidden } from '../cluster/hidden.ts';
import type { ClusterTask } from '../cluster/writes.ts';

/** Says why one of these operators may not be replaced now. What the user cannot read is left to OLM. */
export async function findHold(
  { client, signal }: ClusterTask,
  csvs: readonly ClusterServiceVersion[],
): Promise<Diagnosis | undefined> {
  for (const { metadata } of csvs) {
    const { name, namespace } = metadata;
    const reading = client.get(kinds.OperatorCondition, metadata, { signal });
    const blocker = upgradeBlocker(await reading.catch(unlessHidden));
    if (blocker === undefined) continue;
    return {
      stage: 'requirements',
      reason: 'OperatorConditionNotUpgradeable',
      object: { kind: kinds.OperatorCondition.kind, name, namespace },
      cause: `Nothing is changed while ${blocker}`,
      remedy:
        'Wait for the running operator to allow the upgrade, or override Upgradeable in its OperatorCondition.',
      certain: false,
    };
  }
  return undefined;
}

export async function untilLifted(task: ClusterTask, hold: Diagnosis): Promise<void> {
  const { client, signal } = task;
  task.step(`Waiting for ${hold.object.name} to allow the upgrade`);
  task.waitingOn(hold, () => Promise.resolve(hold));
  await waitFor(client, kinds.OperatorCondition, hold.object, (live) => !upgradeBlocker(live), {
    signal,
  });
}
