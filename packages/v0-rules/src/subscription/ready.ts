import type { Deployment, SubscriptionCondition, SubscriptionStatus } from '@olm-ts/api';
import { describeProblem } from '@olm-ts/catalog';
import { describeDiagnosis, diagnose, diagnoseUnplanned } from '@olm-ts/diagnosis';
import { findCatalog } from './catalog-health.ts';
import type { NamespaceView } from './namespace-view.ts';
import type { Progress } from './progress.ts';
import { readyOf, updatesStopped } from './standing.ts';
import type { Verdict } from './verdict.ts';

/** What a Subscription's status follows from. Without a verdict, the last one stands. */
export interface StatusFacts {
  readonly view: NamespaceView;
  readonly verdict: Verdict | undefined;
  readonly deployments: readonly Deployment[];
}

/** The `Ready` condition that goes with the rest of a new `status`. */
export function readyCondition(
  { subscription, plan, csv, installed }: Progress,
  { view, verdict, deployments }: StatusFacts,
  status: SubscriptionStatus,
): SubscriptionCondition {
  const { metadata, spec } = subscription;
  const overLimit = view.overLimit.get(metadata.name);
  if (overLimit) return { type: 'Ready', status: 'False', ...overLimit };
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
