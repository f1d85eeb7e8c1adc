import { findCondition, type Subscription, type SubscriptionCondition } from '@olm-ts/api';
import { raisedOn } from '@olm-ts/diagnosis';
import { sourceHealthOf } from './visibility.ts';

/** The reasons that `Ready` gives in the course of a sound install or upgrade. */
const PROGRESS_REASONS = new Set([
  'Resolving',
  'CatalogNotReady',
  'BundleUnpacking',
  'Installing',
  'RequirementsUnknown',
  'RequirementsNotMet',
  'AllRequirementsMet',
  'InstallWaiting',
  'NeedsReinstall',
  'DeploymentNotReady',
  'RolloutInProgress',
  'BeingReplaced',
  'Replaced',
]);

/** The `Ready` condition that a Subscription reports. */
export const readyOf = ({ status }: Subscription): SubscriptionCondition | undefined =>
  findCondition(status?.conditions, 'Ready');

/** The `Ready` condition, if it names an obstacle and not just a stage of an install. */
export function obstacleOf(subscription: Subscription): SubscriptionCondition | undefined {
  const ready = readyOf(subscription);
  return ready?.status === 'False' && !PROGRESS_REASONS.has(ready.reason ?? '') ? ready : undefined;
}

/** Whether a Subscription reports that its plan waits for approval. */
export const isAwaitingApproval = (subscription: Subscription): boolean =>
  raisedOn(subscription, 'InstallPlanPending')?.reason === 'RequiresApproval';

/** Why a newer version is not installed: OLM's reason, or the running operator's own hold. */
export function holdOf(subscription: Subscription): string | undefined {
  const { reason } = readyOf(subscription) ?? {};
  return reason === 'OperatorConditionNotUpgradeable'
    ? reason
    : raisedOn(subscription, 'UpgradeHeld')?.reason;
}

/** Why an installed operator gets no updates, if its catalog is the cause. */
export function updatesStopped(subscription: Subscription) {
  const { spec, status } = subscription;
  if (!status?.installedCSV || !status.catalogHealth) return undefined;
  const health = sourceHealthOf(subscription);
  if (health?.healthy) return undefined;
  const cause = `Updates have stopped, because CatalogSource ${spec.sourceNamespace}/${spec.source}`;
  return health
    ? { reason: 'CatalogSourceUnhealthy', message: `${cause} is unhealthy. Its status says why.` }
    : {
        reason: 'CatalogSourceMissing',
        message: `${cause} is gone, or hidden from this namespace. Restore it, or set spec.source to another.`,
      };
}

/** The annotation that ends the hold of `isHeldByNeighbour`. */
export const RELEASE_HOLD = 'olm.release-hold';
export const HELD_BY_NEIGHBOUR = 'HeldByManualNeighbour';

/** Whether a Subscription itself asks that its plans be approved. */
export const isManual = ({ spec }: Subscription): boolean => spec.installPlanApproval === 'Manual';

/**
 * Under upstream OLM one Manual Subscription holds back its whole namespace, and people pin versions
 * that way. So an Automatic one that upstream installed there stays held until someone releases it.
 */
export function isHeldByNeighbour(
  subscription: Subscription,
  neighbours: readonly Subscription[],
): boolean {
  const { metadata, status } = subscription;
  if (isManual(subscription) || metadata.annotations?.[RELEASE_HOLD] === 'true') return false;
  const fromUpstream = status?.currentCSV !== undefined && status.observedGeneration === undefined;
  const wasHeld = findCondition(status?.conditions, 'UpgradeHeld')?.reason === HELD_BY_NEIGHBOUR;
  return (fromUpstream || wasHeld) && neighbours.some(isManual);
}

export function needsApproval(
  subscription: Subscription,
  neighbours: readonly Subscription[],
): boolean {
  return isManual(subscription) || isHeldByNeighbour(subscription, neighbours);
}
