import { OVER_SHARE_REASON } from '@olm-ts/controller-kit';
import type { Timing } from '@olm-ts/policy';
import { catalogNamespaces, viewNamespace, type NamespaceView } from '@olm-ts/v0-rules';
import { allowanceOf, configOf } from '../policy/cluster-policy.ts';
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
export function observeNamespace(
  context: Context,
  namespace: string,
  timings?: ReadonlyMap<string, Timing>,
): NamespaceView {
  const { settings, catalogs, shares } = context;
  const groups = context.cache(operatorGroupCache).list(namespace);
  const visible = catalogNamespaces(namespace, settings.globalCatalogNamespace, groups);
  const subscriptions = context.cache(subscriptionCache).list(namespace);
  const csvs = context.cache(csvCache);
  const passing = context.otherApi.inTransit(namespace);
  const excess = shares.excessIn(namespace);
  return viewNamespace({
    namespace,
    groups,
    catalogs: visible.flatMap((each) => catalogs.list(each)),
    subscriptions: subscriptions
      .filter((each) => servesSubscription(context, each))
      .filter(({ spec }) => !passing.some((each) => each.package === spec.name)),
    csvs: csvs.list(namespace),
    plans: context.cache(installPlanCache).list(namespace),
    outsiders: context.otherApi
      .installs()
      // An operator that is passing between the APIs counts once.
      .filter(
        ({ claim }) =>
          !passing.some(
            (it) => it.package === claim.package && csvs.get({ namespace, name: it.csv }),
          ),
      )
      .flatMap(
        ({ operator, watchNamespace = namespace }) =>
          (watchNamespace === namespace && operator) || [],
      ),
    hasCrd: (name) => context.cache(crdCache).get({ name }) !== undefined,
    overShare: excess ? { reason: OVER_SHARE_REASON, message: excess } : undefined,
    config: configOf(context),
    allowance: allowanceOf(context, namespace),
    timings,
    planRetryMs: settings.installPlanRetryMs,
    now: new Date(),
  });
}
