// Where each Subscription stands under its upgrade policy, and what that makes of its request.
import {
  newestVersionFirst,
  type CatalogEntry,
  type ClusterServiceVersion,
  type InstallPlan,
  type OLMConfig,
} from '@olm-ts/api';
import {
  effectivePolicy,
  failedVersionsAfter,
  type EffectivePolicy,
  type Timing,
} from '@olm-ts/policy';
import { brokenFrom, hasRun, successionOf, type SubscriptionRequest } from '@olm-ts/resolver';
import { recordOf } from '../plan/draft-plan.ts';
import { predecessorIn } from '../plan/steps.ts';
import type { Progress } from './progress.ts';

/** An upgrade that never ran, under `onFailure: Rollback`. */
interface FailedUpgrade {
  readonly version: string;
  /** The name of the last CSV that was healthy. */
  readonly healthy: string;
  /** That CSV in the catalog. Without it there is nothing to plan from. */
  readonly entry: CatalogEntry | undefined;
  /** Whether the plan that goes back has been refused. */
  readonly isRefused: boolean;
}

export interface PolicyStanding extends Timing {
  readonly policy: EffectivePolicy;
  readonly failedVersions: readonly string[];
  readonly failure?: FailedUpgrade | undefined;
}

interface PolicyFacts {
  readonly config: OLMConfig | undefined;
  readonly timing: Timing | undefined;
  readonly csvs: readonly ClusterServiceVersion[];
  readonly failingPlans: readonly InstallPlan[];
  /** The entries of the Subscription's package in its catalog, if that is loaded. */
  readonly offered: () => readonly CatalogEntry[] | undefined;
  /** Whether its CSV waits for a plan that keeps failing. */
  readonly cannotStart: boolean;
  readonly now: Date;
}

function failureOf({ subscription, csv }: Progress, facts: PolicyFacts): FailedUpgrade | undefined {
  if (!csv || hasRun(csv)) return undefined;
  if (!facts.cannotStart && (brokenFrom(csv) ?? Infinity) > +facts.now) return undefined;
  const version = csv.spec.version ?? '';
  const healthy = successionOf(facts.csvs)
    .find(([head]) => head === csv)
    ?.find(hasRun);
  // A rollback that fails is not undone by an upgrade.
  if (!healthy || newestVersionFirst(version, healthy.spec.version ?? '') >= 0) return undefined;
  const { name } = healthy.metadata;
  const entries = facts.offered()?.filter((each) => each.name === name) ?? [];
  const goesBack = (plan: InstallPlan) =>
    recordOf(plan).rollbacks.includes(name) &&
    predecessorIn(plan.status?.plan ?? [], name) === csv.metadata.name;
  return {
    version,
    healthy: name,
    entry: entries.find(({ channel }) => channel === subscription.spec.channel) ?? entries[0],
    isRefused: facts.failingPlans.some(goesBack),
  };
}

export function policyStandingOf(progress: Progress, facts: PolicyFacts): PolicyStanding {
  const { subscription, csv } = progress;
  const policy = effectivePolicy(subscription.spec.upgradePolicy, facts.config);
  const failure = policy.onFailure === 'Rollback' ? failureOf(progress, facts) : undefined;
  const failedVersions = failedVersionsAfter(policy, {
    recorded: subscription.status?.failedVersions,
    failing: failure?.entry && failure.version,
    healthy: csv?.status?.phase === 'Succeeded' ? csv.spec.version : undefined,
  });
  return { ...facts.timing, policy, failure, failedVersions };
}

/** A request that stays at its installed version, unless it is pinned to an older one. */
export const stayingPut = (request: SubscriptionRequest): SubscriptionRequest => ({
  ...request,
  hold: true,
  takingOverFrom: undefined,
});

/** A request that passes over the versions that have failed. */
export function avoidingFailed(
  request: SubscriptionRequest,
  { failedVersions }: PolicyStanding,
  offered: PolicyFacts['offered'],
): SubscriptionRequest {
  if (failedVersions.length === 0) return request;
  const failed = (offered() ?? []).filter(({ version }) =>
    failedVersions.some((each) => newestVersionFirst(each, version) === 0),
  );
  return { ...request, excluded: [...new Set(failed.map(({ name }) => name))] };
}

/** The request that goes back from a failed upgrade, if there is one. */
export function rollbackRequest(
  request: SubscriptionRequest,
  { subscription: { status } }: Progress,
  { failure }: PolicyStanding,
): SubscriptionRequest | undefined {
  if (!failure?.entry) return undefined;
  // The failure is recorded first. Otherwise a crash could lose it, and the version would come again.
  if (!status?.failedVersions?.includes(failure.version)) return stayingPut(request);
  return { ...request, channel: failure.entry.channel, version: failure.entry.version };
}
