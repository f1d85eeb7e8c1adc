import { keyOf, kinds, parseKey, type InstallPlan } from '@olm-ts/api';
import {
  deleteEach,
  watch,
  watchChanges,
  watchSource,
  WHILE_OVER_SHARE,
  writeStatus,
} from '@olm-ts/controller-kit';
import { awaitsApproval } from '@olm-ts/diagnosis';
import * as rules from '@olm-ts/v0-rules';
import { policyHoldOn, watchPolicies } from '../policy/cluster-policy.ts';
import * as caches from '../runtime/caches.ts';
import type { Context, Controller } from '../runtime/context.ts';
import { isInTransit } from '../runtime/other-api.ts';
import { servesSubscription } from '../runtime/scope.ts';
import { attemptPlan } from './attempt.ts';
import { withPlans } from './plan-lock.ts';

function isDue(context: Context, plan: InstallPlan): boolean {
  const { namespace: name } = plan.metadata;
  if (context.cache(caches.namespaceCache).get({ name })?.metadata.deletionTimestamp) return false;
  const csvs = plan.spec.clusterServiceVersionNames;
  if (csvs.some((csv) => isInTransit(context.otherApi, { name: csv, namespace: name })))
    return false;
  const subscriptions = context.cache(caches.subscriptionCache).list(name);
  const served = subscriptions.filter((each) => servesSubscription(context, each));
  return rules.isPlanDue(plan, served, context.scope.servesUnsubscribed);
}

const groupOf = (context: Context, { metadata }: InstallPlan) =>
  rules.groupToInstallUnder(context.cache(caches.operatorGroupCache).list(metadata.namespace));

/** Undefined if there is nothing to record, as when an uninstall removed the plan before its turn. */
async function attempt(context: Context, plan: InstallPlan): Promise<rules.Attempt | undefined> {
  const { group, cause } = groupOf(context, plan);
  if (!group) return { outcome: 'held', cause };
  const hold = await policyHoldOn(context, plan);
  // A failed plan goes on saying why it failed.
  if (hold) return rules.hasFailed(plan) ? undefined : { outcome: 'held', ...hold };
  const plans = context.cache(caches.installPlanCache);
  return withPlans(
    [plan],
    async () => plans.get(plan.metadata) && attemptPlan(context, plan, group),
  );
}

function record(context: Context, plan: InstallPlan, result: rules.Attempt): Promise<InstallPlan> {
  const attenuatedServiceAccountRef = groupOf(context, plan).group?.status?.serviceAccountRef;
  const before = plan.status ?? { phase: '', catalogSources: [] };
  const status = rules.statusAfter(before, result, context.settings.installPlanRetryMs, new Date());
  return writeStatus(context, plan, { ...status, attenuatedServiceAccountRef });
}

/**
 * Tries the plans that `plan` stands in for, so that a version is passed over only while it cannot be
 * installed. Returns why each is refused, or undefined once one has gone ahead in place of the later ones.
 */
async function retryBypassed(context: Context, plan: InstallPlan): Promise<string[] | undefined> {
  const plans = context.cache(caches.installPlanCache).list(plan.metadata.namespace);
  const turns = rules.bypassedPlans(plan, plans);
  const causes = [];
  for (const [index, earlier] of turns.entries()) {
    const result = await attempt(context, earlier);
    if (!result) continue;
    await record(context, earlier, result);
    if (result.outcome !== 'progressed') {
      causes.push(`${earlier.spec.clusterServiceVersionNames.join(', ')}: ${result.cause}`);
      continue;
    }
    await deleteEach(context, kinds.InstallPlan, [...turns.slice(index + 1), plan]);
    return undefined;
  }
  return causes;
}

export const installPlanController: Controller = {
  name: 'installplan',
  // Each holds a whole bundle, and the API server compiles CRDs slowly.
  concurrency: 3,
  setUp(context) {
    const { crdCache, csvCache, operatorConditionCache, operatorGroupCache } = caches;
    const plans = context.cache(caches.installPlanCache);
    const lastFailures = new Map<string, number>();
    const unfinished = (namespace?: string) =>
      plans.list(namespace).filter((plan) => !rules.isComplete(plan));

    async function reconcile(key: string) {
      const plan = plans.get(parseKey(key));
      if (!plan?.status || !isDue(context, plan)) return;
      if (context.shares.excessIn(plan.metadata.namespace)) return WHILE_OVER_SHARE;
      const restMs = (lastFailures.get(key) ?? 0) + rules.PLAN_REST_MS - Date.now();
      if (restMs > 0) return { requeueAfterMs: restMs };

      const earlierCauses = await retryBypassed(context, plan);
      if (!earlierCauses) return;
      if (awaitsApproval(plan)) {
        lastFailures.set(key, Date.now());
        return { requeueAfterMs: rules.planRetryMs(plan, Date.now()) };
      }
      let result = await attempt(context, plan);
      if (!result) return;
      // Mending the first refusal is the way out that skips nothing.
      if (earlierCauses[0] && result.outcome !== 'progressed' && result.outcome !== 'held')
        result = { ...result, cause: `${result.cause} It stands in for ${earlierCauses[0]}` };
      const written = await record(context, plan, result);
      if (result.outcome === 'held')
        return result.waitMs ? { requeueAfterMs: result.waitMs } : undefined;
      if (rules.isComplete(written)) return;
      if (result.outcome !== 'progressed') lastFailures.set(key, Date.now());
      return { requeueAfterMs: rules.planRetryMs(written, Date.now()) };
    }

    const watches = [
      watchChanges(plans, (current, previous) => {
        if (current && !rules.isComplete(current)) return current;
        if (previous) lastFailures.delete(keyOf(previous.metadata));
      }),
      watchChanges(crdCache, (now, before) => rules.plansWokenByCrd(unfinished(), now, before)),
      watchChanges(csvCache, (current) => !current && unfinished()),
      watch(
        [
          operatorGroupCache,
          operatorConditionCache,
          caches.subscriptionCache,
          caches.roleBindingCache,
        ],
        ({ metadata }) => unfinished(metadata.namespace),
      ),
      watchSource(context.bundles, unfinished),
      watchSource(context.otherApi, () => unfinished()),
      watchSource(context.catalogs, ({ namespace }) =>
        unfinished(namespace === context.settings.globalCatalogNamespace ? undefined : namespace),
      ),
      watchSource(context.peek(caches.olmConfigCache), () => unfinished()),
      ...watchPolicies(context, unfinished),
    ];
    return { watches, reads: [caches.namespaceCache], reconcile };
  },
};
