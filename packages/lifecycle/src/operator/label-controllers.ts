import {
  exceededLimit,
  isCopiedCsv,
  keyOf,
  kinds,
  LABELS,
  ownedCrdNamesOf,
  parseKey,
  type KubeObject,
} from '@olm-ts/api';
import { componentLabels, componentLabelsOf } from '@olm-ts/installer';
import { hasStatus } from '@olm-ts/kube';
import { isOwnedBy, owningCsvs } from '@olm-ts/v0-rules';
import { crdCache, csvCache, installPlanCache, subscriptionCache } from '../runtime/caches.ts';
import type { Controller, Runtime } from '../runtime/context.ts';
import { watchComponents, type Typed } from './components.ts';

/** Sets labels, or removes those that are null, unless the object is that way already. */
async function relabel(
  { client, signal }: Runtime,
  { type, object }: Omit<Typed, 'object'> & { object: KubeObject | undefined },
  labels: Record<string, string | null>,
): Promise<void> {
  const has = ([name, value]: [string, string | null]) =>
    (object?.metadata.labels?.[name] === undefined) === (value === null);
  if (!object || Object.entries(labels).every(has)) return;
  try {
    await client.patch(type, object.metadata, { metadata: { labels } }, { signal });
  } catch (error) {
    // A package's name need not be fit for a label, and must not keep the others from theirs.
    if (!hasStatus(error, 404, 422)) throw error;
  }
}

/** Marks each Subscription, its CSV and its latest InstallPlan as parts of one Operator. */
export const subscriptionLabelController: Controller = {
  name: 'subscription-labels',
  concurrency: 4,
  setUp(runtime, enqueue) {
    if (runtime.settings.only) return () => Promise.resolve();
    const subscriptions = runtime.cache(subscriptionCache);
    const plans = runtime.cache(installPlanCache);
    const csvs = runtime.cache(csvCache);
    const wake = (current?: KubeObject) => current && enqueue(current.metadata.namespace ?? '');
    for (const cache of [subscriptions, plans, csvs]) cache.onChange(wake);

    return async (namespace) => {
      const all = subscriptions.list(namespace).filter((each) => !exceededLimit(each));
      for (const object of all) {
        const labels = componentLabels(object.spec.name, namespace);
        const {
          installedCSV = '',
          installPlanRef,
          installPlanGeneration = 0,
        } = object.status ?? {};
        await relabel(runtime, { type: kinds.Subscription, object }, labels);
        const csv = csvs.get({ name: installedCSV, namespace });
        await relabel(runtime, { type: kinds.ClusterServiceVersion, object: csv }, labels);

        // Two Subscriptions to one package must not take the label from each other's plan.
        const latest = all
          .filter(({ spec }) => spec.name === object.spec.name)
          .map(({ status }) => status?.installPlanRef?.name);
        const removal = Object.fromEntries(Object.keys(labels).map((name) => [name, null]));
        for (const plan of installPlanRef ? plans.list(namespace) : []) {
          const isLatest = latest.includes(plan.metadata.name);
          // A new plan is made with its labels, before any status names it.
          if (!isLatest && (plan.spec.generation ?? 0) > installPlanGeneration) continue;
          await relabel(
            runtime,
            { type: kinds.InstallPlan, object: plan },
            isLatest ? labels : removal,
          );
        }
      }
    };
  },
};

/** Passes each CSV's component labels on to its CRDs and to whatever it owns. */
export const componentLabelController: Controller = {
  name: 'component-labels',
  concurrency: 4,
  setUp(runtime, enqueue) {
    if (runtime.settings.only) return () => Promise.resolve();
    const csvs = runtime.cache(csvCache);
    const crds = runtime.cache(crdCache);
    // Copies own RBAC in every target namespace, none of which is a component.
    const isExtension = ({ metadata }: KubeObject) => Boolean(metadata.labels?.[LABELS.copiedFrom]);
    const search = watchComponents(runtime, (object) => {
      const owners = isExtension(object) ? [] : owningCsvs(object.metadata);
      for (const owner of owners) if (csvs.get(owner)) enqueue(keyOf(owner));
    });
    csvs.onChange((csv) => csv && enqueue(keyOf(csv.metadata)));
    crds.onChange((crd) => {
      for (const csv of crd ? csvs.byIndex('apiServer', crd.metadata.name) : []) {
        enqueue(keyOf(csv.metadata));
      }
    });

    return async (key) => {
      const csv = csvs.get(parseKey(key));
      if (!csv || isCopiedCsv(csv) || csv.metadata.deletionTimestamp) return;
      const owned = ownedCrdNamesOf(csv).map((name) => ({
        type: kinds.CustomResourceDefinition,
        object: crds.get({ name }),
      }));
      const labels = componentLabelsOf(csv.metadata);
      // What names it as its owner from another namespace is not believed.
      const others = search(
        [csv.metadata.namespace],
        (object) => isOwnedBy(object, csv.metadata) && !isExtension(object),
      );
      for (const component of [...owned, ...others]) await relabel(runtime, component, labels);
    };
  },
};
