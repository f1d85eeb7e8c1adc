import { kinds } from '@olm-ts/api';
import { together } from '@olm-ts/controller-kit';
import { plansToCollect, spentPlans } from '@olm-ts/v0-rules';
import pLimit from 'p-limit';
import {
  catalogSourceCache,
  crdCache,
  csvCache,
  deploymentCache,
  installPlanCache,
  namespaceCache,
  operatorGroupCache,
  subscriptionCache,
} from '../runtime/caches.ts';
import type { Context, Controller } from '../runtime/context.ts';
import { adoptRestored } from './adopt-restored.ts';
import { observeNamespace, type NamespaceView } from './observe.ts';
import { report } from './report.ts';
import { resolveNamespace, subscriptionTime, type Verdict } from './resolve-namespace.ts';
import { followDeletionPolicies, setFinalizer } from './uninstall.ts';

/** Hundreds of writes at once would take every connection to the API server. */
const REPORTS_AT_ONCE = 4;

async function collectPlans(context: Context, view: NamespaceView): Promise<void> {
  const { client, signal } = context;
  const latest = [...view.progress.values()].map(({ plan }) => plan);
  const inUse = new Set([...latest, ...view.refusedPlans].map((plan) => plan?.metadata.name));
  const spent = spentPlans([...view.progress.values()], view.plans);
  // The restored plans are the only sign that there is something to adopt, so they go last.
  if (spent.length > 0) await adoptRestored(context, view);
  for (const { metadata } of new Set([...plansToCollect(view.plans, inUse), ...spent])) {
    await client.delete(kinds.InstallPlan, metadata, { uid: metadata.uid, signal });
  }
}

async function reconcileNamespace(context: Context, namespace: string) {
  const before = observeNamespace(context, namespace);
  if (context.cache(namespaceCache).get({ name: namespace })?.metadata.deletionTimestamp) {
    for (const subscription of before.subscriptions)
      await setFinalizer(context, subscription, false);
    return;
  }
  // The finalizer is in place before there is anything to uninstall.
  const delays = await followDeletionPolicies(context, before);
  const mayResolve = before.subscriptions.length > 0 && before.groups.length === 1;
  const verdicts = mayResolve
    ? await resolveNamespace(context, before)
    : new Map<string, Verdict>();
  for (const [name, { verdict }] of delays) if (verdict) verdicts.set(name, verdict);

  // Planning has changed what there is to say.
  const view = observeNamespace(context, namespace);
  // One that is new or edited since was not resolved as it is now, and is already queued again.
  const current = [...view.progress].filter(
    ([name, { subscription }]) =>
      before.progress.get(name)?.subscription.metadata.generation ===
      subscription.metadata.generation,
  );
  const limit = pLimit(REPORTS_AT_ONCE);
  await together(
    current.map(([name, progress]) =>
      limit(async () => {
        await subscriptionTime.pace(namespace, context.signal);
        await report(context, view, progress, verdicts.get(name));
      }),
    ),
  );
  if (!context.settings.only) await collectPlans(context, view);
  for (const verdict of verdicts.values()) if (verdict?.error) throw verdict.error;
  const waits = [...delays.values()].flatMap(({ waitMs }) => waitMs ?? []);
  if (before.recheckAt) waits.push(Math.max(before.recheckAt - Date.now(), 1));
  return waits.length > 0 ? { requeueAfterMs: Math.min(...waits) } : undefined;
}

/** The key is a namespace: its Subscriptions are resolved together, and planned group by group. */
export const subscriptionController: Controller = {
  name: 'subscription',
  concurrency: 4,
  setUp(context, enqueue) {
    const subscriptions = context.cache(subscriptionCache);
    const enqueueIfSubscribed = (namespace: string | undefined) => {
      if (namespace && subscriptions.list(namespace).length > 0) enqueue(namespace);
    };
    const enqueueViewers = ({ namespace }: { namespace?: string | undefined }) => {
      if (namespace !== context.settings.globalCatalogNamespace) enqueueIfSubscribed(namespace);
      else for (const { metadata } of subscriptions.list()) enqueue(metadata.namespace);
    };

    for (const cache of [subscriptions, context.cache(installPlanCache)]) {
      cache.onChange((current, previous) =>
        enqueue((current ?? previous)?.metadata.namespace ?? ''),
      );
    }
    for (const cache of [
      context.cache(csvCache),
      context.cache(operatorGroupCache),
      context.cache(deploymentCache),
    ]) {
      cache.onChange((current, previous) =>
        enqueueIfSubscribed((current ?? previous)?.metadata.namespace),
      );
    }
    context.cache(namespaceCache).onChange((current) => {
      if (current?.metadata.deletionTimestamp) enqueueIfSubscribed(current.metadata.name);
    });
    context
      .cache(catalogSourceCache)
      .onChange((current) => current && enqueueViewers(current.metadata));
    // A CSV's status tells when one of its CRDs has gone.
    context.cache(crdCache);
    context.catalogs.onChange(enqueueViewers);
    context.bundles.onChange(enqueue);
    context.shares.onChange(enqueueIfSubscribed);

    return (namespace) => reconcileNamespace(context, namespace);
  },
};
