import type { InstallPlan, Subscription } from '@olm-ts/api';
import { awaitsApproval, awaitsItsTime } from '@olm-ts/diagnosis';
import { planContentHash, recordOf, requestsHash, type PlanRequest } from '../plan/draft-plan.ts';
import {
  hasFailed,
  hasStepsLeft,
  installs,
  isComplete,
  isRunning,
  isUnderWay,
  plansToCollect,
} from '../plan/plan-state.ts';
import type { NamespaceView } from './namespace-view.ts';
import type { Progress } from './progress.ts';
import { spentPlans } from './recovery.ts';

/** Whether a plan is writing for one of a group's Subscriptions, so that what exists is half done. */
export function isBusy({ plan, pending }: Progress, failing: readonly InstallPlan[]): boolean {
  if (!plan) return false;
  // One that has made its CSV gives way only once it is among those that have kept failing.
  return isUnderWay(plan) || (isRunning(plan) && !pending && !failing.includes(plan));
}

/** Whether a plan has made its CSV, and is still trying to install everything else that is selected. */
function isCatchingUp({ plan, pending }: Progress, { selections }: PlanRequest): boolean {
  if (!plan || pending || !isRunning(plan) || selections.length === 0) return false;
  return selections.every(({ name }) => installs(plan, name));
}

/** The unfinished plans of a group that have not made their CSV, so that another may take over. */
function replaceablePlans(group: readonly Progress[]): InstallPlan[] {
  const plans = group.flatMap(({ plan, pending }) =>
    plan && (pending || (awaitsApproval(plan) && hasStepsLeft(plan))) ? [plan] : [],
  );
  return [...new Set(plans)];
}

/**
 * Whether a plan that someone may be reviewing stays, whatever the catalog now offers. It does until
 * one of its Subscriptions is edited, or the version that it starts from is gone.
 */
function keepsWaiting(plan: InstallPlan, request: PlanRequest): boolean {
  // An approval must last until the window that it waits for.
  const isApprovedEarly = plan.spec.approval === 'Manual' && awaitsItsTime(plan);
  if (!awaitsApproval(plan) && !isApprovedEarly) return false;
  const { selections } = request;
  const covers = selections.length > 0 && selections.every(({ name }) => installs(plan, name));
  const { requests } = recordOf(plan);
  if (requests === undefined) return request.manual && covers;
  // If it does cover them, the content decides: a tag may have moved.
  return requests === requestsHash(request) && !covers && selections.length > 0;
}

/**
 * Whether a plan stopped halfway, and only its remaining bundles are selected. It has to finish: a new
 * plan would count the dependencies that it made as installed, and give them no Subscription.
 */
export function isHalfDone(plan: InstallPlan, request: PlanRequest): boolean {
  const planned = plan.spec.clusterServiceVersionNames;
  const wanted = request.selections.map(({ name }) => name);
  const isTheRest =
    wanted.length < planned.length && wanted.every((name) => planned.includes(name));
  const isUnedited = recordOf(plan).requests === requestsHash(request);
  return plan.spec.approved && wanted.length > 0 && isTheRest && isUnedited;
}

/** Whether a group's open plans already serve `request`, so that no bundle has to be fetched. */
export function keepsOpenPlans(group: readonly Progress[], request: PlanRequest): boolean {
  return (
    group.some((member) => isCatchingUp(member, request)) ||
    replaceablePlans(group).some((plan) => keepsWaiting(plan, request) || isHalfDone(plan, request))
  );
}

/**
 * The changes that leave one plan for `request`, whose bundles are `stored`. `unfinished` is that plan,
 * if a crash left it without a status.
 */
export function replacePlans(
  group: readonly Progress[],
  request: PlanRequest,
  stored: readonly object[],
): { retire: InstallPlan[]; create: boolean; unfinished?: InstallPlan | undefined } {
  const replaceable = replaceablePlans(group);
  if (request.selections.length === 0) return { retire: replaceable, create: false };
  const content = planContentHash(request, stored);
  const same = group.find(
    ({ plan }) => plan && !isComplete(plan) && recordOf(plan).content === content,
  )?.plan;
  const bypassed = request.selections.flatMap(({ bypasses }) => bypasses ?? []);
  const isBypassed = (plan: InstallPlan) => bypassed.some((name) => installs(plan, name));
  // A failed plan stays as history beside its successor.
  const retire = replaceable.filter(
    (plan) => plan !== same && !isBypassed(plan) && !hasFailed(plan),
  );
  return same?.status ? { retire, create: false } : { retire, create: true, unfinished: same };
}

/** The generation of a namespace's next plan. Subscriptions remember those of deleted plans. */
export function nextGeneration(
  plans: readonly InstallPlan[],
  subscriptions: readonly Subscription[],
): number {
  const ofSubscriptions = subscriptions.map(({ status }) => status?.installPlanGeneration ?? 0);
  return 1 + Math.max(0, ...plans.map(({ spec }) => spec.generation ?? 0), ...ofSubscriptions);
}

/** The plans to delete: the `old` beyond the newest few, and the `restored` that have served their turn. */
export function obsoletePlans({ plans, progress, refusedPlans }: NamespaceView) {
  const inUse = [...progress.map(({ plan }) => plan), ...refusedPlans];
  const old = plansToCollect(plans, new Set(inUse.map((plan) => plan?.metadata.name)));
  return { old, restored: spentPlans(progress, plans) };
}
