import { OVER_SHARE_REASON } from '@olm-ts/controller-kit';
import { catalogNamespaces, viewNamespace, type NamespaceView } from '@olm-ts/v0-rules';
import {
  crdCache,
  csvCache,
  installPlanCache,
  operatorGroupCache,
  subscriptionCache,
} from '../runtime/caches.ts';
import type { Context } from '../runtime/context.ts';
import { servesSubscription } from '../runtime/scope.ts';

/** What the caches say about one namespace. */
export function observeNamespace(context: Context, namespace: string): NamespaceView {
  const { settings, catalogs, shares } = context;
  const groups = context.cache(operatorGroupCache).list(namespace);
  const visible = catalogNamespaces(namespace, settings.globalCatalogNamespace, groups);
  const subscriptions = context.cache(subscriptionCache).list(namespace);
  const excess = shares.excessIn(namespace);
  return viewNamespace({
    namespace,
    groups,
    catalogs: visible.flatMap((each) => catalogs.list(each)),
    subscriptions: subscriptions.filter((each) => servesSubscription(context, each)),
    csvs: context.cache(csvCache).list(namespace),
    plans: context.cache(installPlanCache).list(namespace),
    hasCrd: (name) => context.cache(crdCache).get({ name }) !== undefined,
    overShare: excess ? { reason: OVER_SHARE_REASON, message: excess } : undefined,
    planRetryMs: settings.installPlanRetryMs,
    now: new Date(),
  });
}
