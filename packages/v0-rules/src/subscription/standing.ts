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
