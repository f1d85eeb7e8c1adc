import {
  isConditionTrue,
  keyOf,
  type CustomResourceDefinition,
  type InstallPlan,
  type OperatorGroup,
  type Subscription,
} from '@olm-ts/api';
import { awaitsApproval } from '@olm-ts/diagnosis';
import { recordOf } from './draft-plan.ts';
import { hasFailed, hasStepsLeft, isRunning } from './plan-state.ts';

/** The least time between a plan's failure and its next attempt. */
export const PLAN_REST_MS = 1000;
const SLOWEST_RETRY_MS = 60_000;

/**
 * Whether a plan is to be tried. One that failed, or that was drafted here and has stalled, is only
 * for as long as one of the `subscriptions` waits for it.
 */
export function isPlanDue(
  plan: InstallPlan,
  subscriptions: readonly Subscription[],
  servesUnsubscribed: boolean,
): boolean {
  const { name, ownerReferences = [], deletionTimestamp } = plan.metadata;
  if (deletionTimestamp) return false;
  const { content, bypasses } = recordOf(plan);
  const hasStalled = isRunning(plan) && content !== undefined && plan.status?.message !== undefined;
  // While it waits for approval, the plans that it stands in for still get their turns.
  const standsIn = bypasses.length > 0 && awaitsApproval(plan);
  const isAwaited = subscriptions.some(({ status }) => status?.installPlanRef?.name === name);
  if (hasFailed(plan) || hasStalled || standsIn) return hasStepsLeft(plan) && isAwaited;
  const isOwned = subscriptions.some(({ metadata }) =>
    ownerReferences.some(({ uid }) => uid === metadata.uid),
  );
  return isRunning(plan) && (isOwned || servesUnsubscribed);
}

/** Custom resources and other people's roles are not watched, so a stuck plan is also tried by the clock. */
export function planRetryMs(plan: InstallPlan, now: number): number {
  if (awaitsApproval(plan)) return SLOWEST_RETRY_MS;
  const age = now - Date.parse(plan.status?.startTime ?? '');
  return Math.min(Math.max(age / 4 || 0, PLAN_REST_MS), SLOWEST_RETRY_MS);
}

type Crd = CustomResourceDefinition | undefined;

const servedBy = (crd: Crd) =>
  crd && isConditionTrue(crd.status?.conditions, 'Established')
    ? crd.spec.versions.filter(({ served }) => served).map(({ name }) => name)
    : [];

/** The unfinished plans that a change to a CRD may let through. */
export function plansWokenByCrd(unfinished: InstallPlan[], current: Crd, previous: Crd) {
  // Any plan may have waited for a new API, or for the names of a CRD that has gone.
  if (!current || servedBy(current).some((api) => !servedBy(previous).includes(api)))
    return unfinished;
  const namespaces = unfinished
    .filter(({ status }) =>
      status?.plan?.some(({ resource }) => resource.name === current.metadata.name),
    )
    .map(({ metadata }) => metadata.namespace);
  return unfinished.filter(({ metadata }) => namespaces.includes(metadata.namespace));
}

/** The group whose rights a namespace's plans run with, or why they cannot run, in OLM's words. */
export function groupToInstallUnder(groupsInNamespace: readonly OperatorGroup[]) {
  const [group] = groupsInNamespace;
  const count = groupsInNamespace.length;
  if (!group) return { cause: 'no operator group found that is managing this namespace' };
  if (count > 1)
    return { cause: `more than one operator group(s) are managing this namespace count=${count}` };
  const account = group.spec?.serviceAccountName;
  if (!account || group.status?.serviceAccountRef?.name === account) return { group };
  const names = `sa=${account} operatorgroup=${keyOf(group.metadata)}`;
  return { cause: `please make sure the service account exists. ${names}` };
}
