import {
  isConditionTrue,
  keyOf,
  kinds,
  parseKey,
  type CustomResourceDefinition,
  type InstallPlan,
} from '@olm-ts/api';
import { WHILE_OVER_SHARE, writeStatus } from '@olm-ts/controller-kit';
import {
  bypassedPlans,
  groupToInstallUnder,
  hasFailed,
  hasStepsLeft,
  isComplete,
  isRunning,
  isWaitingForApproval,
  recordOf,
  statusAfter,
  type Attempt,
} from '@olm-ts/v0-rules';
import {
  crdCache,
  csvCache,
  installPlanCache,
  namespaceCache,
  operatorConditionCache,
  operatorGroupCache,
  roleBindingCache,
  subscriptionCache,
} from '../runtime/caches.ts';
import type { Context, Controller } from '../runtime/context.ts';
import { servesSubscription } from '../runtime/scope.ts';
import { attemptPlan } from './attempt.ts';
import { withPlans } from './plan-lock.ts';

const QUICKEST_RETRY_MS = 1000;
const SLOWEST_RETRY_MS = 60_000;

/** A plan that failed, or that was drafted here and has stalled, is tried again for as long as a Subscription waits for it. */
function isDue(context: Context, plan: InstallPlan): boolean {
  const { name, namespace, ownerReferences = [], deletionTimestamp } = plan.metadata;
  if (
    deletionTimestamp ||
    context.cache(namespaceCache).get({ name: namespace })?.metadata.deletionTimestamp
  )
    return false;
  const served = context
    .cache(subscriptionCache)
    .list(namespace)
    .filter((each) => servesSubscription(context, each));
  const { content, bypasses } = recordOf(plan);
  const hasStalled = isRunning(plan) && content !== undefined && plan.status?.message !== undefined;
  // While it waits for approval, the plans that it stands in for still get their turns.
  const standsIn = bypasses.length > 0 && isWaitingForApproval(plan);
  if (hasFailed(plan) || hasStalled || standsIn) {
    return hasStepsLeft(plan) && served.some(({ status }) => status?.installPlanRef?.name === name);
  }
  const isOwned = served.some(({ metadata }) =>
    ownerReferences.some(({ uid }) => uid === metadata.uid),
  );
  return isRunning(plan) && (isOwned || !context.settings.only);
}

/** Custom resources and other people's roles are not watched, so a stuck plan is also tried by the clock. */
function retryDelayMs({ status }: InstallPlan): number {
  const age = Date.now() - Date.parse(status?.startTime ?? '');
  return Math.min(Math.max(age / 4 || 0, QUICKEST_RETRY_MS), SLOWEST_RETRY_MS);
}

const servedBy = (crd: CustomResourceDefinition | undefined) =>
  crd && isConditionTrue(crd.status?.conditions, 'Established')
    ? crd.spec.versions.filter(({ served }) => served).map(({ name }) => name)
    : [];

/** Undefined if an uninstall removed the plan while it waited for its turn. */
async function attempt(context: Context, plan: InstallPlan): Promise<Attempt | undefined> {
  const groups = context.cache(operatorGroupCache).list(plan.metadata.namespace);
  const { group, cause } = groupToInstallUnder(groups);
  if (!group) return { outcome: 'held', cause };
  return withPlans(
    [plan],
    async () =>
      context.cache(installPlanCache).get(plan.metadata) && attemptPlan(context, plan, group),
  );
}

function record(context: Context, plan: InstallPlan, result: Attempt): Promise<InstallPlan> {
  const groups = context.cache(operatorGroupCache).list(plan.metadata.namespace);
  const { installPlanRetryMs } = context.settings;
  const attenuatedServiceAccountRef = groupToInstallUnder(groups).group?.status?.serviceAccountRef;
  const before = plan.status ?? { phase: '', catalogSources: [] };
  const status = statusAfter(before, result, installPlanRetryMs, new Date());
  return writeStatus(context, plan, { ...status, attenuatedServiceAccountRef });
}

/**
 * Tries the plans that `plan` stands in for, so that a version is passed over only while it cannot be
 * installed. Returns why each is refused, or undefined once one has gone ahead in place of the later ones.
 */
async function retryBypassed(context: Context, plan: InstallPlan): Promise<string[] | undefined> {
  const { client, signal } = context;
  const turns = bypassedPlans(plan, context.cache(installPlanCache).list(plan.metadata.namespace));
  const causes = [];
  for (const [index, earlier] of turns.entries()) {
    const result = await attempt(context, earlier);
    if (!result) continue;
    await record(context, earlier, result);
    if (result.outcome !== 'progressed') {
      causes.push(`${earlier.spec.clusterServiceVersionNames.join(', ')}: ${result.cause}`);
      continue;
    }
    for (const { metadata } of [...turns.slice(index + 1), plan])
      await client.delete(kinds.InstallPlan, metadata, { uid: metadata.uid, signal });
    return undefined;
  }
  return causes;
}

export const installPlanController: Controller = {
  name: 'installplan',
  // Each holds a whole bundle, and the API server compiles CRDs slowly.
  concurrency: 3,
  setUp(context, enqueue) {
    const plans = context.cache(installPlanCache);
    const groups = context.cache(operatorGroupCache);
    const lastFailures = new Map<string, number>();
    const unfinished = new Set<string>();
    const enqueueUnfinished = (namespace?: string) => {
      for (const key of unfinished)
        if (!namespace || parseKey(key).namespace === namespace) enqueue(key);
    };

    plans.onChange((current, previous) => {
      const key = keyOf((current ?? previous)?.metadata ?? { name: '' });
      if (current && !isComplete(current)) {
        unfinished.add(key);
        enqueue(key);
      } else {
        unfinished.delete(key);
        lastFailures.delete(key);
      }
    });
    context.cache(crdCache).onChange((current, previous) => {
      // Any plan may have waited for a new API, or for the names of a CRD that has gone.
      if (!current || servedBy(current).some((api) => !servedBy(previous).includes(api)))
        return enqueueUnfinished();
      for (const name of [...unfinished].map(parseKey)) {
        const steps = plans.get(name)?.status?.plan;
        if (steps?.some(({ resource }) => resource.name === current.metadata.name))
          enqueueUnfinished(name.namespace);
      }
    });
    context.cache(csvCache).onChange((current) => current ?? enqueueUnfinished());
    context.bundles.onChange(enqueueUnfinished);
    context.catalogs.onChange(({ namespace }) => enqueueUnfinished(namespace));
    for (const cache of [
      groups,
      context.cache(operatorConditionCache),
      context.cache(subscriptionCache),
      context.cache(roleBindingCache),
    ]) {
      cache.onChange((current, previous) =>
        enqueueUnfinished((current ?? previous)?.metadata.namespace),
      );
    }
    context.cache(namespaceCache);

    return async (key) => {
      const plan = plans.get(parseKey(key));
      if (!plan?.status || !isDue(context, plan)) return;
      if (context.shares.excessIn(plan.metadata.namespace)) return WHILE_OVER_SHARE;
      const restMs = (lastFailures.get(key) ?? 0) + QUICKEST_RETRY_MS - Date.now();
      if (restMs > 0) return { requeueAfterMs: restMs };

      const earlierCauses = await retryBypassed(context, plan);
      if (!earlierCauses) return;
      if (isWaitingForApproval(plan)) {
        lastFailures.set(key, Date.now());
        return { requeueAfterMs: SLOWEST_RETRY_MS };
      }
      let result = await attempt(context, plan);
      if (!result) return;
      // Mending the first refusal is the way out that skips nothing.
      if (earlierCauses[0] && result.outcome !== 'progressed' && result.outcome !== 'held')
        result = { ...result, cause: `${result.cause} It stands in for ${earlierCauses[0]}` };
      const written = await record(context, plan, result);
      if (result.outcome === 'held' || isComplete(written)) return;
      if (result.outcome !== 'progressed') lastFailures.set(key, Date.now());
      return { requeueAfterMs: retryDelayMs(written) };
    };
  },
};
