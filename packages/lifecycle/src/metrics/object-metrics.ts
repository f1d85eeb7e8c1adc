import { isDeepStrictEqual } from 'node:util';
import type { CatalogSource, ClusterServiceVersion, ObjectName, Subscription } from '@olm-ts/api';
import {
  addGauges,
  clipLabels,
  MOST_PER_NAMESPACE,
  withinShare,
  type GaugeDefinition,
  type Labels,
} from '@olm-ts/controller-kit/metrics';
import { Counter, type Registry } from 'prom-client';
import {
  catalogSourceCache,
  csvCache,
  installPlanCache,
  subscriptionCache,
} from '../runtime/caches.ts';
import type { Olm } from '../start-olm.ts';
import { isReady, subscriptionGauges } from './subscription-metrics.ts';

const CSV_LABELS = ['namespace', 'name', 'version'];

function csvLabels({ metadata: { namespace, name }, spec }: ClusterServiceVersion): Labels {
  return { namespace, name, version: spec.version ?? '' };
}

function subscriptionLabels({ metadata, spec, status }: Subscription): Labels {
  return clipLabels({
    name: metadata.name,
    installed: status?.installedCSV ?? '',
    channel: spec.channel ?? '',
    package: spec.name,
    approval: spec.installPlanApproval ?? '',
  });
}

const hasSucceeded = (csv: ClusterServiceVersion) => csv.status?.phase === 'Succeeded';
const isServing = ({ status }: CatalogSource) =>
  status?.connectionState?.lastObservedState === 'READY';

/** The metrics about OLM's objects. Those that upstream has keep its names. */
export function observeObjects(registry: Registry, olm: Olm) {
  const { runtime } = olm;
  const csvs = runtime.cache(csvCache);
  const sources = runtime.cache(catalogSourceCache);
  const subscriptions = runtime.cache(subscriptionCache);
  const plans = runtime.cache(installPlanCache);
  const reported = {
    csvs: () => withinShare(csvs.list(), hasSucceeded),
    sources: () => withinShare(sources.list(), isServing),
    subscriptions: () => withinShare(subscriptions.list(), isReady),
  };
  const gauges: GaugeDefinition[] = [
    ...subscriptionGauges(reported.subscriptions),
    {
      name: 'olm_unreported_objects',
      help: 'Objects without series of their own, because their namespace has too many.',
      labelNames: ['kind'],
      read: () => [
        [{ kind: csvs.type.kind }, csvs.size - reported.csvs().length],
        [{ kind: sources.type.kind }, sources.size - reported.sources().length],
        [{ kind: subscriptions.type.kind }, subscriptions.size - reported.subscriptions().length],
      ],
    },
    { name: 'csv_count', help: 'CSVs, without copies.', read: () => csvs.size },
    { name: 'catalog_source_count', help: 'CatalogSources.', read: () => sources.size },
    { name: 'install_plan_count', help: 'InstallPlans.', read: () => plans.size },
    { name: 'subscription_count', help: 'Subscriptions.', read: () => subscriptions.size },
    {
      name: 'csv_succeeded',
      help: '1 if the CSV has Succeeded.',
      labelNames: CSV_LABELS,
      read: () => reported.csvs().map((csv) => [csvLabels(csv), Number(hasSucceeded(csv))]),
    },
    {
      name: 'csv_abnormal',
      help: '1 for each CSV that has not Succeeded.',
      labelNames: [...CSV_LABELS, 'phase', 'reason'],
      read: () =>
        reported
          .csvs()
          .filter((csv) => !hasSucceeded(csv))
          .map((csv) => {
            const { phase = '', reason = '' } = csv.status ?? {};
            return [{ ...csvLabels(csv), phase, reason }, 1];
          }),
    },
    {
      name: 'catalogsource_ready',
      help: '1 if the CatalogSource is READY.',
      labelNames: ['namespace', 'name'],
      read: () =>
        reported.sources().map((source) => {
          const { namespace, name } = source.metadata;
          return [{ namespace, name }, Number(isServing(source))];
        }),
    },
  ];
  // A replica that stands by leaves the objects to the one that leads.
  addGauges(
    registry,
    gauges.map((gauge) => ({ ...gauge, read: () => (olm.isLeading() ? gauge.read() : []) })),
  );
  countUpgrades(registry, olm);
  countSnapshots(registry, olm);
  return { countSubscriptionSyncs: subscriptionSyncCounter(registry, olm) };
}

function countUpgrades(registry: Registry, olm: Olm): void {
  const upgrades = new Counter({
    name: 'csv_upgrade_count',
    help: 'CSVs that began to be replaced.',
    registers: [registry],
  });
  olm.runtime.cache(csvCache).onChange((current, previous) => {
    const begins =
      current?.status?.phase === 'Replacing' && previous?.status?.phase !== 'Replacing';
    if (previous && begins && olm.isLeading()) upgrades.inc();
  });
}

function countSnapshots(registry: Registry, { catalogs }: Olm): void {
  const snapshots = new Counter({
    name: 'catalog_source_snapshots_total',
    help: "Times that a CatalogSource's content was read.",
    labelNames: ['namespace', 'name'],
    registers: [registry],
  });
  const counted = new WeakSet<object>();
  const count = ({ namespace = '', name }: ObjectName) => {
    const state = catalogs.get({ namespace, name });
    if (!state) snapshots.remove({ namespace, name });
    else if (state.catalog && !counted.has(state.catalog)) {
      counted.add(state.catalog);
      if (catalogs.list(namespace).length <= MOST_PER_NAMESPACE) snapshots.inc({ namespace, name });
    }
  };
  for (const { source } of catalogs.list()) count(source.metadata);
  catalogs.onChange(count);
}

function subscriptionSyncCounter(registry: Registry, { runtime }: Olm) {
  const syncs = new Counter({
    name: 'subscription_sync_total',
    help: 'Times that a Subscription was reconciled.',
    labelNames: ['name', 'installed', 'channel', 'package', 'approval'] as string[],
    registers: [registry],
  });
  const subscriptions = runtime.cache(subscriptionCache);
  subscriptions.onChange((current, previous) => {
    if (!previous) return;
    const labels = subscriptionLabels(previous);
    if (!isDeepStrictEqual(labels, current && subscriptionLabels(current))) syncs.remove(labels);
  });
  return (namespace: string) => {
    const synced = subscriptions.list(namespace);
    if (synced.length > MOST_PER_NAMESPACE) return;
    for (const each of synced) syncs.inc(subscriptionLabels(each));
  };
}
