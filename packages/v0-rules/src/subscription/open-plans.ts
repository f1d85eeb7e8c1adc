import type { InstallPlan } from '@olm-ts/api';
import { recordOf, requestsHash, type PlanRequest } from '../plan/draft-plan.ts';
import {
  hasFailed,
  hasStepsLeft,
  isRunning,
  isUnderWay,
  isWaitingForApproval,
} from '../plan/plan-state.ts';
import type { Progress } from './progress.ts';

/** Whether a plan is writing for one of a group's Subscriptions, so that what exists is half done. */
export function isBusy({ plan, pending }: Progress, failing: readonly InstallPlan[]): boolean {
  if (!plan) return false;
  // One that has made its CSV gives way only once it is among those that have kept failing.
  return isUnderWay(plan) || (isRunning(plan) && !pending && !failing.includes(plan));
}

/** Whether all that is wanted now is what a plan that has made its CSV is still trying to add. */
export function isCatchingUp({ plan, pending }: Progress, { selections }: PlanRequest): boolean {
  if (!plan || pending || !isRunning(plan) || selections.length === 0) return false;
  return selections.every(({ name }) => plan.spec.clusterServiceVersionNames.includes(name));
}

/** The unfinished plans of a group that have not made their CSV, so that another may take over. */
export function replaceablePlans(group: readonly Progress[]): InstallPlan[] {
  const plans = group.flatMap(({ plan, pending }) =>
    plan && (pending || (isWaitingForApproval(plan) && hasStepsLeft(plan))) ? [plan] : [],
  );
  return [...new Set(plans)];
}

/**
 * Whether a plan that someone may be reviewing stays, whatever the catalog now offers. It does until
 * one of its Subscriptions is edited, or the version that it starts from is gone.
 */
export function keepsWaiting(plan: InstallPlan, request: PlanRequest): boolean {
  if (!isWaitingForApproval(plan)) return false;
  const planned = plan.spec.clusterServiceVersionNames;
  const covers =
    request.selections.length > 0 && request.selections.every(({ name }) => planned.includes(name));
  const { requests } = recordOf(plan);
  if (requests === undefined) return request.manual && covers;
  // If it does cover them, the content decides: a tag may have moved.
  return requests === requestsHash(request) && !covers && request.selections.length > 0;
}

/**
 * Whether all that is wanted now is the rest of a plan that stopped halfway. Another plan would take
 * the dependencies that this one made for installed, and give them no Subscription.
 */
export function isHalfDone(plan: InstallPlan, request: PlanRequest): boolean {
  const planned = plan.spec.clusterServiceVersionNames;
  const wanted = request.selections.map(({ name }) => name);
  const isTheRest =
    wanted.length < planned.length && wanted.every((name) => planned.includes(name));
  const isUnedited = recordOf(plan).requests === requestsHash(request);
  return plan.spec.approved && wanted.length > 0 && isTheRest && isUnedited;
}

/** Whether a plan that gives way is deleted. A failed one stays as history beside its successor. */
export function mustGo(plan: InstallPlan, hasSuccessor: boolean): boolean {
  return !hasSuccessor || !hasFailed(plan);
}
