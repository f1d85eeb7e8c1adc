import {
  kinds,
  LABELS,
  type ClusterServiceVersion,
  type InstallPlan,
  type ObjectName,
  type ResourceType,
  type Subscription,
} from '@olm-ts/api';
import type { Observed } from '@olm-ts/diagnosis';
import { isForbidden, isNotFound } from '@olm-ts/kube';
import { fromLiveObjects, packageOf, type InstalledOperator } from '@olm-ts/resolver';
import { seesSource } from '@olm-ts/v0-rules';
import type { Connection } from './cluster-task.ts';

/** What an install involves. A user may lack the right to read the `optional` kinds. */
export const SOURCES = {
  subscriptions: { type: kinds.Subscription },
  operatorGroups: { type: kinds.OperatorGroup },
  catalogSources: { type: kinds.CatalogSource },
  installPlans: { type: kinds.InstallPlan },
  csvs: { type: kinds.ClusterServiceVersion, labelSelector: `!${LABELS.copiedFrom}` },
  deployments: { type: kinds.Deployment, optional: true },
  pods: { type: kinds.Pod, optional: true },
  events: { type: kinds.Event, fieldSelector: 'involvedObject.kind=Pod', optional: true },
} as const;

/** Those of OLM's own API. */
export const OLM_SOURCES = [
  'subscriptions',
  'operatorGroups',
  'catalogSources',
  'installPlans',
  'csvs',
] as const;

export interface Source {
  readonly type: ResourceType;
  readonly labelSelector?: string;
  readonly fieldSelector?: string;
  readonly optional?: boolean;
}

export type Snapshot = {
  readonly [K in keyof typeof SOURCES]: readonly NonNullable<
    (typeof SOURCES)[K]['type']['objectType']
  >[];
};

/** Reads one namespace, or all. A cluster without OLM's API has none of its objects. */
export async function readSnapshot(
  { client, signal }: Connection,
  namespace: string | undefined,
  only: readonly (keyof Snapshot)[] = Object.keys(SOURCES) as (keyof Snapshot)[],
): Promise<Snapshot> {
  const read = ({ type, optional, ...selectors }: Source) =>
    client.list(type, { ...selectors, namespace, signal }).catch((error: unknown) => {
      if (isNotFound(error) || (optional && isForbidden(error))) return [];
      throw error;
    });
  const lists = Object.entries(SOURCES).map(async ([key, source]) => [
    key,
    only.includes(key as keyof Snapshot) ? await read(source) : [],
  ]);
  return Object.fromEntries(await Promise.all(lists)) as Snapshot;
}

export function named<T extends { metadata: { name: string; namespace?: string } }>(
  objects: readonly T[],
  namespace: string,
  name: string | undefined,
): T | undefined {
  return objects.find(({ metadata }) => metadata.name === name && metadata.namespace === namespace);
}

/** An object that was just written, as the watch has it by now. */
export function latest<T extends { metadata: Required<ObjectName> }>(
  seen: readonly T[],
  written: T,
): T {
  return named(seen, written.metadata.namespace, written.metadata.name) ?? written;
}

export function planOf(snapshot: Snapshot, subscription: Subscription): InstallPlan | undefined {
  const { metadata, status } = subscription;
  return named(snapshot.installPlans, metadata.namespace, status?.installPlanRef?.name);
}

export function csvOf(
  { csvs }: Snapshot,
  { metadata, status }: Subscription,
): ClusterServiceVersion | undefined {
  const { namespace } = metadata;
  return named(csvs, namespace, status?.currentCSV) ?? named(csvs, namespace, status?.installedCSV);
}

/** Picks out what `diagnose` needs for one Subscription. */
export function observe(snapshot: Snapshot, subscription: Subscription): Observed {
  const { metadata, spec } = subscription;
  const { deployments, pods, events } = snapshot;
  const operatorGroups = snapshot.operatorGroups.filter(
    (group) => group.metadata.namespace === metadata.namespace,
  );
  const visible = seesSource(subscription, operatorGroups) ? snapshot.catalogSources : [];
  return {
    subscription,
    operatorGroups,
    catalogSource: named(visible, spec.sourceNamespace, spec.source),
    installPlan: planOf(snapshot, subscription),
    csv: csvOf(snapshot, subscription),
    deployments,
    pods,
    events,
  };
}

/** The operators that these CSVs are, as the resolver sees them. */
export function asInstalled(csvs: readonly ClusterServiceVersion[]): InstalledOperator[] {
  return fromLiveObjects({ subscriptions: [], csvs }).installed;
}

/** A package's CSVs in one namespace, with or without a Subscription. An upgrade has two. */
export function csvsOfPackage(
  { subscriptions, csvs }: Snapshot,
  name: string,
): ClusterServiceVersion[] {
  const subscribed = subscriptions
    .filter(({ spec }) => spec.name === name)
    .flatMap(({ status }) => [status?.currentCSV, status?.installedCSV]);
  return csvs.filter((csv) => subscribed.includes(csv.metadata.name) || packageOf(csv) === name);
}
