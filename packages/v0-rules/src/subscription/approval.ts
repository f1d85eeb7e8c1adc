import { findCondition, type Subscription } from '@olm-ts/api';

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
