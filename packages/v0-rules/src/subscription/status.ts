import {
  datedConditions,
  referenceTo,
  timestamp,
  type Deployment,
  type InstallPlan,
  type Subscription,
  type SubscriptionCondition,
  type SubscriptionStatus,
} from '@olm-ts/api';
import { describeProblem } from '@olm-ts/catalog';
import { describeDiagnosis, diagnose, diagnoseUnplanned } from '@olm-ts/diagnosis';
import { contentHash } from '@olm-ts/naming';
import { hasFailed, isUnderWay } from '../plan/plan-state.ts';
import { stageDelayMs } from '../stage-delay.ts';
import { catalogCondition, catalogHealthOf, findCatalog } from './catalog-health.ts';
import {
  addOnConditions,
  deprecationConditions,
  heldByNeighbour,
  keptConditions,
  planConditions,
  RESOLUTION_TYPES,
} from './conditions.ts';
import type { NamespaceView } from './namespace-view.ts';
import { withPolicyConditions } from './policy-conditions.ts';
import type { Progress } from './progress.ts';
import { isHeldByNeighbour, obstacleOf, readyOf, updatesStopped } from './standing.ts';
import type { Verdict } from './verdict.ts';

/** What a Subscription's status follows from. Without a verdict, the last one stands. */
export interface StatusFacts {
  readonly view: NamespaceView;
  readonly verdict: Verdict | undefined;
  readonly deployments: readonly Deployment[];
}

/** The `Ready` condition that goes with the rest of a new `status`. */
function readyCondition(
  { subscription, plan, csv, installed }: Progress,
  { view, verdict, deployments }: StatusFacts,
  status: SubscriptionStatus,
): SubscriptionCondition {
  const { metadata, spec } = subscription;
  const aside = view.setAside.get(metadata.name);
  if (aside) return { type: 'Ready', status: 'False', ...aside };
  const { source, catalog } = findCatalog(view.catalogs, spec.sourceNamespace, spec.source) ?? {};
  const observed = {
    subscription: { ...subscription, status },
    operatorGroups: view.groups,
    catalogSource: source,
    installPlan: plan,
    refusedPlans: view.refusedPlans,
    csv,
    deployments,
  };
  const isUnedited = subscription.status?.observedGeneration === metadata.generation;
  const before = isUnedited ? readyOf(subscription) : undefined;
  const mayBeReady = !verdict?.provisional || before?.status === 'True';
  const diagnosis = diagnose(observed) ?? (mayBeReady ? undefined : diagnoseUnplanned(observed));
  if (!diagnosis) {
    const stopped = updatesStopped(observed.subscription);
    const message = `${installed} has Succeeded.${stopped ? ` ${stopped.message}` : ''}`;
    return { type: 'Ready', status: 'True', reason: 'InstallSucceeded', message };
  }
  const { stage, reason } = diagnosis;
  const notReady = (message: string) => ({ type: 'Ready', status: 'False', reason, message });
  if (stage !== 'resolution') return notReady(describeDiagnosis(diagnosis));

  const isResolved = verdict && !verdict.provisional;
  if (!isResolved && before?.reason === reason) return before;
  // To the resolver, a package that its catalog could not load is merely absent.
  const problem = catalog?.problems.find((each) => each.package === spec.name);
  const broken =
    problem &&
    `CatalogSource ${spec.sourceNamespace}/${spec.source} is broken at ${describeProblem(problem)}. Correct the catalog.`;
  return notReady(broken ?? verdict?.explanation ?? describeDiagnosis(diagnosis));
}

function resolutionConditions(progress: Progress, { view, verdict }: StatusFacts) {
  const resolved = verdict?.conditions ?? keptConditions(progress, RESOLUTION_TYPES);
  const conditions = withPolicyConditions(resolved, progress, { view, verdict });
  if (!isHeldByNeighbour(progress.subscription, view.subscriptions)) return conditions;
  return [...conditions.filter(({ type }) => type !== 'UpgradeHeld'), heldByNeighbour(progress)];
}

function planFields(plan: InstallPlan) {
  const { apiVersion, kind, metadata, spec } = plan;
  return {
    installPlanRef: referenceTo(plan),
    installplan: { apiVersion, kind, name: metadata.name, uuid: metadata.uid ?? '' },
    installPlanGeneration: spec.generation,
  };
}

function stateOf({ installed, plan, pending }: Progress, failForward: boolean): string | undefined {
  if (pending) return failForward && plan && hasFailed(plan) ? 'UpgradeFailed' : 'UpgradePending';
  return installed && 'AtLatestKnown';
}

/** A Subscription's whole status. If nothing has changed, it equals the old one, times included. */
export function subscriptionStatus(
  progress: Progress,
  facts: StatusFacts,
  now: Date,
): SubscriptionStatus {
  const { subscription, csv, installed, plan, pending } = progress;
  const { spec, status: before } = subscription;
  const { catalogs, failForward } = facts.view;
  const catalogHealth = catalogHealthOf(subscription, catalogs, now);
  const { catalog } = findCatalog(catalogs, spec.sourceNamespace, spec.source) ?? {};
  const aboutPlan = planConditions(progress);
  const { failedVersions = [] } = facts.view.standings.get(subscription.metadata.name) ?? {};
  const conditions = [
    catalogCondition(subscription, catalogHealth),
    ...aboutPlan,
    ...resolutionConditions(progress, facts),
    ...addOnConditions(progress, facts.view.plans),
    ...deprecationConditions(progress, catalog),
  ];
  const keepsReference = aboutPlan.some(({ type }) => type === 'InstallPlanMissing');
  const status = {
    ...(keepsReference && {
      installPlanRef: before?.installPlanRef,
      installplan: before?.installplan,
    }),
    installPlanGeneration: before?.installPlanGeneration,
    ...(plan && planFields(plan)),
    currentCSV: pending ?? installed,
    // It outlives a deleted CSV, so that the same version is restored.
    installedCSV: installed ?? before?.installedCSV,
    // The outgoing version runs until the incoming one has Succeeded.
    runningVersion:
      csv?.status?.phase === 'Succeeded' ? csv.spec.version : installed && before?.runningVersion,
    ...(failedVersions.length > 0 && { failedVersions: [...failedVersions] }),
    state: stateOf(progress, failForward),
    catalogHealth,
    conditions,
    observedGeneration: subscription.metadata.generation,
    lastUpdated: before?.lastUpdated ?? timestamp(now),
  };
  conditions.push(readyCondition(progress, facts, status));
  const dated = { ...status, conditions: datedConditions(conditions, before?.conditions, now) };
  // An older CRD drops the running version, and a new time for that would make each write a change.
  const { runningVersion } = dated;
  if (!before || contentHash(dated) !== contentHash({ ...before, runningVersion }))
    return { ...dated, lastUpdated: timestamp(now) };
  return before.runningVersion === runningVersion ? before : dated;
}

const STAGE_CONDITIONS = ['Ready', 'InstallPlanPending'];

/**
 * How long a new status may wait. A sound install passes several stages within a second, so a
 * change of stage alone is written only if it lasts, and so is a first plan that is about to create
 * its CSV. Obstacles, results and other fields never wait.
 */
export function reportDelayMs(
  { subscription, installed, plan, pending }: Progress,
  next: SubscriptionStatus,
  now: Date,
): number {
  const { status: before } = subscription;
  const isInStages = (each: Subscription) => readyOf(each)?.status === 'False' && !obstacleOf(each);
  if (before === next || !isInStages({ ...subscription, status: next })) return 0;
  if (before && !isInStages(subscription)) return 0;
  const isFirst = !installed && !before?.installedCSV && !before?.installPlanRef;
  if (isFirst && pending && plan && isUnderWay(plan))
    return stageDelayMs(plan.metadata.creationTimestamp, now);
  const rest = ({ conditions, lastUpdated, ...fields }: SubscriptionStatus) =>
    contentHash([fields, conditions?.filter(({ type }) => !STAGE_CONDITIONS.includes(type))]);
  return before && rest(before) === rest(next) ? stageDelayMs(before.lastUpdated, now) : 0;
}
