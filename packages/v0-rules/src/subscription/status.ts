import {
  datedConditions,
  referenceTo,
  timestamp,
  type ClusterServiceVersion,
  type InstallPlan,
  type SubscriptionCondition,
  type SubscriptionStatus,
} from '@olm-ts/api';
import { contentHash } from '@olm-ts/naming';
import { hasFailed } from '../plan/plan-state.ts';
import { catalogCondition, catalogHealthOf, type ObservedCatalog } from './catalog-health.ts';
import { planConditions } from './conditions.ts';
import type { Progress } from './progress.ts';

export interface StatusFacts {
  readonly catalogs: readonly ObservedCatalog[];
  /** From resolution, unpacking and deprecation. */
  readonly conditions: readonly SubscriptionCondition[];
  /** The installed CSV. */
  readonly csv?: ClusterServiceVersion | undefined;
  readonly failForward: boolean;
  /** The `Ready` condition, which depends on the rest of the status. */
  readonly readiness: (status: SubscriptionStatus) => SubscriptionCondition;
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
  const { subscription, installed, plan, pending } = progress;
  const before = subscription.status;
  const catalogHealth = catalogHealthOf(subscription, facts.catalogs, now);
  const aboutPlan = planConditions(progress);
  const conditions = [
    catalogCondition(subscription, catalogHealth),
    ...aboutPlan,
    ...facts.conditions,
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
      facts.csv?.status?.phase === 'Succeeded'
        ? facts.csv.spec.version
        : installed && before?.runningVersion,
    state: stateOf(progress, facts.failForward),
    catalogHealth,
    conditions,
    observedGeneration: subscription.metadata.generation,
    lastUpdated: before?.lastUpdated ?? timestamp(now),
  };
  const dated = {
    ...status,
    conditions: datedConditions([...conditions, facts.readiness(status)], before?.conditions, now),
  };
  return contentHash(dated) === contentHash(before ?? null)
    ? dated
    : { ...dated, lastUpdated: timestamp(now) };
}
