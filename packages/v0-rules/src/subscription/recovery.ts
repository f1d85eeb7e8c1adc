import {
  kinds,
  ownedCrdNamesOf,
  type ClusterServiceVersion,
  type InstallPlan,
  type KubeObject,
  type Subscription,
} from '@olm-ts/api';
import { MADE_BY_PLAN } from '@olm-ts/installer';
import type { EffectivePolicy } from '@olm-ts/policy';
import { isPlanned } from '@olm-ts/resolver';
import { isReviewedFor, recordOf } from '../plan/draft-plan.ts';
import { hasFailed, installs, isComplete, newestFirst } from '../plan/plan-state.ts';
import { predecessorIn } from '../plan/steps.ts';
import { isManual } from './standing.ts';
import type { Progress } from './progress.ts';

/** Each is tried again every minute, so a cause that refuses every version must not walk a whole channel. */
const MOST_BYPASSED = 4;

const CRD = kinds.CustomResourceDefinition.kind;

/**
 * The upgrades of a Subscription's CSV that could not be installed, each with its newest plan. They
 * are read from `failing`, the namespace's refused plans.
 */
export function refusedUpgrades(
  { subscription: { metadata }, installed }: Progress,
  failing: readonly InstallPlan[],
  { requireApprovalFor }: EffectivePolicy,
): Map<string, InstallPlan> {
  const refused = new Map<string, InstallPlan>();
  for (const plan of newestFirst(failing).reverse()) {
    const { targets, rollbacks } = recordOf(plan);
    const target = targets.get(metadata.name);
    if (!target || !installed || rollbacks.includes(target)) continue;
    // A refused plan is retried, so one from before the policy has to be planned and judged again.
    if (!isReviewedFor(plan, metadata.name, requireApprovalFor)) continue;
    // In a plan for several Subscriptions, the fault may be another's.
    const isBlamed = targets.size === 1 || plan.status?.message?.includes(target);
    const hasRoom = refused.size < MOST_BYPASSED || refused.has(target);
    if (isBlamed && hasRoom && predecessorIn(plan.status?.plan ?? [], target) === installed)
      refused.set(target, plan);
  }
  return refused;
}

/** The unfinished plans that `plan` stands in for, oldest version first. Each gets its turn before it. */
export function bypassedPlans(plan: InstallPlan, plans: readonly InstallPlan[]): InstallPlan[] {
  const earlier = newestFirst(plans).filter(
    ({ spec }) => (spec.generation ?? 0) < (plan.spec.generation ?? 0),
  );
  return recordOf(plan)
    .bypasses.flatMap((csv) => earlier.find((each) => installs(each, csv)) ?? [])
    .filter((each) => each.spec.approved && !isComplete(each));
}

/**
 * Whether a CSV has to be planned again, because no plan here has written what comes with it. That is
 * so after a restore from backup, which brings plans back without status and leaves cluster-wide objects out.
 */
export function needsRepair(
  subscription: Subscription,
  csv: ClusterServiceVersion,
  plans: readonly InstallPlan[],
): boolean {
  const own = plans.filter((plan) => installs(plan, csv.metadata.name));
  if (!isPlanned(csv) || csv.metadata.deletionTimestamp) return false;
  if (own.some(({ spec, status }) => spec.approved && status?.plan?.length)) return false;
  if (csv.status?.reason === 'RequirementsNotMet') return true;
  // An operator that runs is not worth an approval, which would hold up its upgrades.
  return !isManual(subscription) && own.some(({ status }) => !status);
}

/**
 * Whether a CRD that a CSV's plan wrote has been deleted since, so that it has to be planned again.
 * An upgrade that is due goes first: people delete a CRD to make way for its new definition.
 */
export function hasLostCrd(
  { plan: latest, pending }: Progress,
  csv: ClusterServiceVersion,
  plans: readonly InstallPlan[],
  exists: (crd: string) => boolean,
): boolean {
  if (csv.status?.reason !== 'RequirementsNotMet' || csv.metadata.deletionTimestamp) return false;
  if (pending ?? (latest && hasFailed(latest))) return false;
  const lost = ownedCrdNamesOf(csv).filter((name) => !exists(name));
  return plans
    .filter((plan) => isComplete(plan) && installs(plan, csv.metadata.name))
    .flatMap(({ status }) => status?.plan ?? [])
    .some(({ resource }) => resource.kind === CRD && lost.includes(resource.name));
}

/** The plans that were drafted for a Subscription and came back from a backup, with no owner to go with. */
export function restoredPlans(
  { metadata }: Subscription,
  plans: readonly InstallPlan[],
): InstallPlan[] {
  return plans.filter(
    (plan) =>
      !plan.status &&
      !plan.metadata.ownerReferences?.length &&
      recordOf(plan).targets.has(metadata.name),
  );
}

/** The restored plans that `needsRepair` can no longer learn anything from. */
export function spentPlans(
  subscriptions: readonly Progress[],
  plans: readonly InstallPlan[],
): InstallPlan[] {
  const restoredFor = ({ subscription }: Progress) => restoredPlans(subscription, plans);
  const mayCallForRepair = ({ subscription, installed }: Progress, restored: InstallPlan) =>
    installed === undefined ||
    (!isManual(subscription) &&
      installs(restored, installed) &&
      !plans.some((plan) => installs(plan, installed) && plan.status?.plan?.length));
  const needed = subscriptions.flatMap((each) =>
    restoredFor(each).filter((plan) => mayCallForRepair(each, plan)),
  );
  return [...new Set(subscriptions.flatMap(restoredFor))].filter((plan) => !needed.includes(plan));
}

/** Whether an object with an install's labels came back from a backup without its owner. */
export function hasLostOwner({ kind, metadata }: KubeObject): boolean {
  const isPersonal = kind === kinds.ServiceAccount.kind && !metadata.annotations?.[MADE_BY_PLAN];
  return !metadata.ownerReferences?.length && !isPersonal;
}
