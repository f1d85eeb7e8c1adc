import {
  exceededLimit,
  isCopiedCsv,
  kinds,
  LABELS,
  ownedCrdNamesOf,
  parseKey,
  type KubeObject,
  type ResourceType,
} from '@olm-ts/api';
import { watch, watchChanges, watchSource } from '@olm-ts/controller-kit';
import { componentLabels, componentLabelsOf } from '@olm-ts/installer';
import { hasStatus, ignoring } from '@olm-ts/kube';
import { isOwnedBy, owningCsvs } from '@olm-ts/v0-rules';
import { crdCache, csvCache, installPlanCache, subscriptionCache } from '../runtime/caches.ts';
import type { Controller, Runtime } from '../runtime/context.ts';
import { isInTransit } from '../runtime/other-api.ts';
import { COMPONENT_CACHES, findComponents } from './components.ts';

/** Sets labels, or removes those that are null, unless the object is that way already. */
async function relabel(
  { client, signal }: Runtime,
  type: ResourceType,
  object: KubeObject | undefined,
  labels: Record<string, string | null>,
): Promise<void> {
  const has = ([name, value]: [string, string | null]) =>
    (object?.metadata.labels?.[name] === undefined) === (value === null);
  if (!object || Object.entries(labels).every(has)) return;
  // A package's name need not be fit for a label, and must not keep the others from theirs.
  const unlessUnfit = ignoring((error) => hasStatus(error, 404, 422));
  await client
    .patch(type, object.metadata, { metadata: { labels } }, { signal })
    .catch(unlessUnfit);
}

async function labelSubscriptions(runtime: Runtime, namespace: string): Promise<void> {
  const { cache, shares } = runtime;
  // Nothing is installed there, and each label would wake the whole namespace again.
  if (shares.excessIn(namespace)) return;
  const all = cache(subscriptionCache)
    .list(namespace)
    .filter((each) => !exceededLimit(each));
  for (const subscription of all) {
    const { spec, status } = subscription;
    const { installedCSV = '', installPlanRef, installPlanGeneration = 0 } = status ?? {};
    const labels = componentLabels(spec.name, namespace);
    await relabel(runtime, kinds.Subscription, subscription, labels);
    const csv = cache(csvCache).get({ name: installedCSV, namespace });
    await relabel(runtime, kinds.ClusterServiceVersion, csv, labels);

    // Two Subscriptions to one package must not take the label from each other's plan.
    const latest = all
      .filter((each) => each.spec.name === spec.name)
      .map((each) => each.status?.installPlanRef?.name);
    const removal = Object.fromEntries(Object.keys(labels).map((name) => [name, null]));
    for (const plan of installPlanRef ? cache(installPlanCache).list(namespace) : []) {
      const isLatest = latest.includes(plan.metadata.name);
      // A new plan is made with its labels, before any status names it.
      if (!isLatest && (plan.spec.generation ?? 0) > installPlanGeneration) continue;
      await relabel(runtime, kinds.InstallPlan, plan, isLatest ? labels : removal);
    }
  }
}

/** Marks each Subscription, its CSV and its latest InstallPlan as parts of one Operator. */
export const subscriptionLabelController: Controller = {
  name: 'subscription-labels',
  concurrency: 4,
  setUp: (runtime) => ({
    watches: [
      watchChanges(
        [subscriptionCache, installPlanCache, csvCache],
        (current) => current?.metadata.namespace,
      ),
      watchSource(runtime.shares, (namespace) => namespace),
    ],
    reconcile: (namespace) => labelSubscriptions(runtime, namespace),
  }),
};

/** Copies own RBAC in every target namespace, none of which is a component. */
const isOfCopy = ({ metadata }: KubeObject) => Boolean(metadata.labels?.[LABELS.copiedFrom]);

/** Passes each CSV's component labels on to its CRDs and to whatever it owns. */
export const componentLabelController: Controller = {
  name: 'component-labels',
  concurrency: 4,
  setUp(runtime) {
    const csvs = runtime.cache(csvCache);
    const crds = runtime.cache(crdCache);
    return {
      for: csvs,
      watches: [
        watch(
          COMPONENT_CACHES,
          (object) =>
            !isOfCopy(object) && owningCsvs(object.metadata).map((owner) => csvs.get(owner)),
        ),
        watch(crds, ({ metadata }) => csvs.byIndex('apiServer', metadata.name)),
      ],
      async reconcile(key) {
        const csv = csvs.get(parseKey(key));
        if (!csv || isCopiedCsv(csv) || csv.metadata.deletionTimestamp) return;
        if (isInTransit(runtime.otherApi, csv.metadata)) return;
        const labels = componentLabelsOf(csv.metadata);
        for (const name of ownedCrdNamesOf(csv))
          await relabel(runtime, crds.type, crds.get({ name }), labels);
        const isOwned = (object: KubeObject) =>
          isOwnedBy(object, csv.metadata) && !isOfCopy(object);
        // What names it as its owner from another namespace is not believed.
        const owned = findComponents(runtime, [csv.metadata.namespace], isOwned, csv.metadata);
        for (const { type, object } of owned) await relabel(runtime, type, object, labels);
      },
    };
  },
};
