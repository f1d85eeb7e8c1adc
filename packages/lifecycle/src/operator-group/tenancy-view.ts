import { isCopiedCsv, parseKey, type ClusterServiceVersion } from '@olm-ts/api';
import { watch, type Runtime, type Watch } from '@olm-ts/controller-kit';
import type { TenancyView } from '@olm-ts/tenancy';
import { csvCache, namespaceCache, operatorGroupCache } from '../runtime/caches.ts';
import type { Context } from '../runtime/context.ts';
import { servesCsv } from '../runtime/scope.ts';

/** The real CSVs of a namespace. A copy that lost its label is in the same cache. */
export function originalsIn(runtime: Runtime, namespace: string): ClusterServiceVersion[] {
  const csvs = runtime.cache(csvCache).list(namespace);
  return csvs.filter((csv) => !isCopiedCsv(csv));
}

/** The real CSV with that key, unless it is being deleted. */
export function liveOriginal(runtime: Runtime, key: string): ClusterServiceVersion | undefined {
  const csv = runtime.cache(csvCache).get(parseKey(key));
  return csv && !csv.metadata.deletionTimestamp && !isCopiedCsv(csv) ? csv : undefined;
}

/** The cluster as `admit` reads it, from the caches. */
export function tenancyView(runtime: Runtime): TenancyView {
  return {
    groups: runtime.cache(operatorGroupCache).list(),
    listNamespaces: () => runtime.cache(namespaceCache).list(),
    listCsvs: (namespace) => originalsIn(runtime, namespace),
  };
}

/** Queues the groups beside each CSV that appears, goes or gets a new spec. */
export function watchMembers(runtime: Runtime): Watch {
  return watch(
    csvCache,
    ({ metadata }) => runtime.cache(operatorGroupCache).list(metadata.namespace),
    (current, previous) =>
      current?.metadata.uid !== previous?.metadata.uid ||
      current?.metadata.generation !== previous?.metadata.generation,
  );
}

/** Whether a namespace exists and is not terminating, so that objects can be created in it. */
export function isOpen(runtime: Runtime, name: string): boolean {
  const namespace = runtime.cache(namespaceCache).get({ name });
  return !!namespace && !namespace.metadata.deletionTimestamp;
}

/** The part of a fan-out that makes this engine's operators its sources. */
export function operatorSources<Plan>(
  runtime: Context,
  planOf: (csv: ClusterServiceVersion, previous: Plan | undefined) => Plan | Promise<Plan>,
) {
  return {
    for: csvCache,
    namespaces: runtime.cache(namespaceCache),
    plan(key: string, previous: Plan | undefined) {
      const csv = liveOriginal(runtime, key);
      return csv && (previous || servesCsv(runtime, csv)) ? planOf(csv, previous) : undefined;
    },
    isGone: (key: string) =>
      !liveOriginal(runtime, key) && runtime.scope.watchesNamespace(parseKey(key).namespace),
  };
}
