import { findCondition, isConditionTrue, type Deployment } from '@olm-ts/api';

export type Rollout =
  | { readonly state: 'complete' }
  /** `rolling` is still available meanwhile; `stalled` is past its progress deadline. */
  | { readonly state: 'rolling' | 'unavailable' | 'stalled'; readonly message: string };

export function isAvailable(deployment: Deployment | undefined): boolean {
  return isConditionTrue(deployment?.status?.conditions, 'Available');
}

/** How far a Deployment has come with its current spec. The messages are OLM v0's. */
export function rolloutOf(deployment: Deployment): Rollout {
  const { name, generation = 0 } = deployment.metadata;
  const { observedGeneration = 0, conditions, ...status } = deployment.status ?? {};
  const waiting = (cause: string): Rollout => ({
    // While it scales up, a Deployment counts as unavailable although its pods serve.
    state: isAvailable(deployment) || status.availableReplicas ? 'rolling' : 'unavailable',
    message: `waiting for deployment ${name} to become ready: ${cause}`,
  });

  if (observedGeneration < generation) {
    return waiting(`waiting for spec update of deployment "${name}" to be observed...`);
  }
  if (findCondition(conditions, 'Progressing')?.reason === 'ProgressDeadlineExceeded') {
    const cause = `deployment "${name}" exceeded its progress deadline`;
    return { state: 'stalled', message: `deployment ${name} not ready before timeout: ${cause}` };
  }
  const outdated = (status.replicas ?? 0) - (status.updatedReplicas ?? 0);
  if (outdated > 0) {
    return waiting(
      `deployment "${name}" waiting for ${outdated} outdated replica(s) to be terminated`,
    );
  }
  if (isAvailable(deployment)) {
    // Where `maxUnavailable` covers every replica, a Deployment is Available with no pod at work.
    const isIdle = status.replicas && !status.availableReplicas;
    return isIdle ? waiting(`deployment "${name}" has no available pod`) : { state: 'complete' };
  }
  const cause = findCondition(conditions, 'Available')?.message ?? 'missing condition "Available"';
  return waiting(`deployment "${name}" not available: ${cause}`);
}
