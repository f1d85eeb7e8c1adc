import {
  findCondition,
  type Subscription,
  type SubscriptionCondition,
  type SubscriptionStatus,
} from '@olm-ts/api';
import { describeProblem } from '@olm-ts/catalog';
import { writeStatus } from '@olm-ts/controller-kit';
import { describeDiagnosis, diagnose, diagnoseUnplanned } from '@olm-ts/diagnosis';
import {
  DEPRECATION_TYPES,
  deprecationConditions,
  heldByNeighbour,
  isHeldByNeighbour,
  keptConditions,
  RESOLUTION_TYPES,
  subscriptionStatus,
  updatesStopped,
  type Progress,
} from '@olm-ts/v0-rules';
import { csvCache, deploymentCache } from '../runtime/caches.ts';
import type { Context } from '../runtime/context.ts';
import { findCatalog, isLoading, type NamespaceView } from './observe.ts';
import type { Verdict } from './resolve-namespace.ts';

const catalogOf = (view: NamespaceView, { spec }: Subscription) =>
  findCatalog(view, spec.sourceNamespace, spec.source);

const csvOf = (context: Context, { subscription, installed }: Progress) =>
  installed
    ? context.cache(csvCache).get({ namespace: subscription.metadata.namespace, name: installed })
    : undefined;

function deprecations(view: NamespaceView, progress: Progress): SubscriptionCondition[] {
  const { subscription, installed } = progress;
  const catalog = catalogOf(view, subscription)?.catalog;
  if (!catalog) return keptConditions(progress, DEPRECATION_TYPES);
  const { channel } = subscription.spec;
  const channels = catalog.packages.get(subscription.spec.name)?.channels ?? [];
  const entries = channels.flatMap((each) => each.entries);
  return deprecationConditions(
    progress,
    entries.find((entry) => entry.name === installed && (!channel || entry.channel === channel)),
  );
}

/** To the resolver, a package that its catalog could not load is merely absent. */
function brokenPackage(view: NamespaceView, subscription: Subscription): string | undefined {
  const { name, source, sourceNamespace } = subscription.spec;
  const problem = catalogOf(view, subscription)?.catalog?.problems.find(
    (each) => each.package === name,
  );
  return (
    problem &&
    `CatalogSource ${sourceNamespace}/${source} is broken at ${describeProblem(problem)}. Correct the catalog.`
  );
}

function readiness(
  context: Context,
  view: NamespaceView,
  progress: Progress,
  verdict: Verdict | undefined,
  status: SubscriptionStatus,
): SubscriptionCondition {
  const { subscription, plan, installed } = progress;
  const { namespace } = view;
  const overLimit = view.overLimit.get(subscription.metadata.name);
  if (overLimit) return { type: 'Ready', status: 'False', ...overLimit };
  const observed = {
    subscription: { ...subscription, status },
    operatorGroups: view.groups,
    catalogSource: catalogOf(view, subscription)?.source,
    installPlan: plan,
    refusedPlans: view.refusedPlans,
    csv: csvOf(context, progress),
    deployments: context.cache(deploymentCache).list(namespace),
  };
  const before = findCondition(subscription.status?.conditions, 'Ready');
  const isUnedited = subscription.status?.observedGeneration === subscription.metadata.generation;
  const mayBeReady = !verdict?.provisional || (isUnedited && before?.status === 'True');
  const diagnosis = diagnose(observed) ?? (mayBeReady ? undefined : diagnoseUnplanned(observed));
  if (!diagnosis) {
    const stopped = updatesStopped(observed.subscription);
    return {
      type: 'Ready',
      status: 'True',
      reason: 'InstallSucceeded',
      message: `${installed} has Succeeded.${stopped ? ` ${stopped.message}` : ''}`,
    };
  }
  const isResolved = verdict && !verdict.provisional;
  if (
    diagnosis.stage === 'resolution' &&
    !isResolved &&
    isUnedited &&
    before?.reason === diagnosis.reason
  )
    return before;
  const explanation =
    diagnosis.stage === 'resolution'
      ? (brokenPackage(view, subscription) ?? verdict?.explanation)
      : undefined;
  return {
    type: 'Ready',
    status: 'False',
    reason: diagnosis.reason,
    message: explanation ?? describeDiagnosis(diagnosis),
  };
}

/** Writes a Subscription's status, if it has changed. */
export async function report(
  context: Context,
  view: NamespaceView,
  progress: Progress,
  verdict: Verdict | undefined,
): Promise<void> {
  const { subscription } = progress;
  const resolved = verdict?.conditions ?? keptConditions(progress, RESOLUTION_TYPES);
  const held = isHeldByNeighbour(subscription, view.subscriptions)
    ? [heldByNeighbour(progress)]
    : [];
  const conditions = [
    ...resolved.filter(({ type }) => type !== held[0]?.type),
    ...held,
    ...deprecations(view, progress),
  ];
  const status = subscriptionStatus(
    progress,
    {
      catalogs: view.catalogs.map((state) => ({
        source: state.source,
        healthy: isLoading(state) ? undefined : !state.problem,
      })),
      conditions,
      csv: csvOf(context, progress),
      failForward: view.failForward,
      readiness: (draft) => readiness(context, view, progress, verdict, draft),
    },
    new Date(),
  );
  await writeStatus(context, subscription, status);
}
