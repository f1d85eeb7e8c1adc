import type { InstallPlan, Subscription } from '@olm-ts/api';
import { awaitsApproval } from '@olm-ts/diagnosis';
import type { Connection } from '../cluster/cluster-task.ts';
import { findExtension } from '../cluster/extensions.ts';
import { planOf, type Snapshot } from '../cluster/snapshot.ts';
import { RunError } from '../errors.ts';

export function subscriptionNamed(
  { subscriptions }: Snapshot,
  name: string,
): Subscription | undefined {
  return (
    subscriptions.find(({ metadata }) => metadata.name === name) ??
    subscriptions.find(({ spec }) => spec.name === name)
  );
}

/** A Subscription by its own name or its package's. */
export function findSubscription(
  snapshot: Snapshot,
  namespace: string,
  name: string,
): Subscription {
  const subscription = subscriptionNamed(snapshot, name);
  if (subscription) return subscription;
  const packages = snapshot.subscriptions.map(({ spec }) => spec.name).sort();
  throw new RunError(
    'NOT_INSTALLED',
    `Namespace ${namespace} has no Subscription or package named ${name}. ` +
      (packages.length > 0
        ? `It has ${packages.join(', ')}.`
        : 'Find its namespace with "olm-run list -A", and give that with -n.'),
  );
}

/** A plan by its own name, or the one that a Subscription or package refers to. */
export function findPlan(snapshot: Snapshot, name: string): InstallPlan | undefined {
  const subscription = subscriptionNamed(snapshot, name);
  const named = snapshot.installPlans.find(({ metadata }) => metadata.name === name);
  return named ?? (subscription && planOf(snapshot, subscription));
}

export function noWaitingPlan(
  { installPlans }: Snapshot,
  namespace: string,
  name: string,
): RunError {
  const waiting = installPlans
    .filter(awaitsApproval)
    .map(
      ({ metadata, spec }) => `${metadata.name} (${spec.clusterServiceVersionNames.join(', ')})`,
    );
  return new RunError(
    'NO_WAITING_PLAN',
    `No InstallPlan is waiting for ${name} in namespace ${namespace}. ` +
      (waiting.length > 0
        ? `These are: ${waiting.join(', ')}.`
        : 'See the pending upgrades with "olm-run list -A".'),
  );
}

/** The extension that a name means, if it means no Subscription or plan of the namespace. */
export async function extensionMeant(task: Connection, snapshot: Snapshot, name: string) {
  const isLocal = subscriptionNamed(snapshot, name) ?? findPlan(snapshot, name);
  return isLocal ? undefined : findExtension(task, name);
}
