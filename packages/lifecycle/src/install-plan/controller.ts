import { keyOf, parseKey, type InstallPlan } from '@olm-ts/api';
import {
  groupToInstallUnder,
  hasFailed,
  hasStepsLeft,
  isComplete,
  isRunning,
  statusAfter,
} from '@olm-ts/installer/internal';
import {
  crdCache,
  csvCache,
  installPlanCache,
  namespaceCache,
  operatorGroupCache,
  roleBindingCache,
  servesSubscription,
  subscriptionCache,
  writeStatus,
  type Context,
  type Controller,
} from '../runtime/index.ts';
import { attemptPlan } from './attempt.ts';
import { withPlans } from './plan-lock.ts';

const QUICKEST_RETRY_MS = 1000;
const SLOWEST_RETRY_MS = 60_000;

/** A failed plan is tried again for as long as a Subscription waits for it. */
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
  if (hasFailed(plan)) {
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
    context.cache(crdCache).onChange(() => enqueueUnfinished());
    context.cache(csvCache).onChange((current) => current ?? enqueueUnfinished());
    context.bundles.onChange(enqueueUnfinished);
    for (const cache of [
      groups,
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
      const restMs = (lastFailures.get(key) ?? 0) + QUICKEST_RETRY_MS - Date.now();
      if (restMs > 0) return { requeueAfterMs: restMs };

      const { group, cause } = groupToInstallUnder(groups.list(plan.metadata.namespace));
      const attempt = group
        ? await withPlans(
            [plan],
            async () =>
              // An uninstall may have removed it while this waited for its turn.
              plans.get(plan.metadata) && attemptPlan(context, plan, group),
          )
        : ({ outcome: 'held', cause } as const);
      if (!attempt) return;
      const status = statusAfter(
        plan.status,
        attempt,
        context.settings.installPlanRetryMs,
        new Date(),
      );
      const attenuatedServiceAccountRef = group?.status?.serviceAccountRef;
      const written = await writeStatus(context, plan, { ...status, attenuatedServiceAccountRef });
      if (attempt.outcome === 'held' || isComplete(written)) return;
      if (attempt.outcome !== 'progressed') lastFailures.set(key, Date.now());
      return { requeueAfterMs: retryDelayMs(written) };
    };
  },
};
