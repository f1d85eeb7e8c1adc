import { isCopiedCsv, type ClusterServiceVersion } from '@olm-ts/api';
import type { TenancyView } from '@olm-ts/tenancy';
import { csvCache, namespaceCache, operatorGroupCache } from '../runtime/caches.ts';
import type { Runtime } from '../runtime/context.ts';

/** The real CSVs of a namespace. A copy that lost its label is in the same cache. */
export function originalsIn(runtime: Runtime, namespace: string): ClusterServiceVersion[] {
  return runtime
    .cache(csvCache)
    .list(namespace)
    .filter((csv) => !isCopiedCsv(csv));
}

/** The cluster as `admit` reads it, from the caches. */
export function tenancyView(runtime: Runtime): TenancyView {
  return {
    groups: runtime.cache(operatorGroupCache).list(),
    listNamespaces: () => runtime.cache(namespaceCache).list(),
    listCsvs: (namespace) => originalsIn(runtime, namespace),
  };
}

/** Calls `listener` with the namespace of each CSV that appears, goes or gets a new spec. */
export function onMembersChange(runtime: Runtime, listener: (namespace: string) => void): void {
  runtime.cache(csvCache).onChange((current, previous) => {
    const [is, was] = [current, previous].map((csv) => csv && specVersion(csv));
    const csv = current ?? previous;
    if (csv && is !== was) listener(csv.metadata.namespace);
  });
}

/** Changes whenever a CSV's spec does. */
export function specVersion({ metadata }: ClusterServiceVersion): string {
  return `${metadata.uid}/${metadata.generation}`;
}

/** Whether this engine is in charge of a namespace's groups: see `Settings.only`. */
export function servesGroupsIn({ settings: { only } }: Runtime, namespace: string): boolean {
  return !only || only.namespace === namespace;
}

/** Whether a namespace exists and is not terminating, so that objects can be created in it. */
export function isOpen(runtime: Runtime, name: string): boolean {
  const namespace = runtime.cache(namespaceCache).get({ name });
  return !!namespace && !namespace.metadata.deletionTimestamp;
}
