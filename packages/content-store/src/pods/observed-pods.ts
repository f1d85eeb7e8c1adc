import { kinds, MANAGED_SELECTOR, type Pod } from '@olm-ts/api';
import { defineCache } from '@olm-ts/controller-kit';
import { diagnosePods } from '@olm-ts/diagnosis';
import type { ContentSource, StoreRuntime } from '../source.ts';
import { CATALOG_POD_LABEL } from './catalog-server.ts';
import { isOlmsOwn, isSealedBy } from './evidence.ts';

/** The pods that serve catalogs. Whoever calls `runCatalogPod` must watch it. */
export const catalogPodCache = defineCache(kinds.Pod, {
  labelSelector: `${MANAGED_SELECTOR},${CATALOG_POD_LABEL}`,
  indexes: { owner: ({ metadata }) => (metadata.ownerReferences ?? []).map(({ uid }) => uid) },
});

/** The pods that a source owns. One elsewhere that only claims so does not count. */
export function catalogPodsOf(runtime: StoreRuntime, { owner, namespace }: ContentSource): Pod[] {
  return runtime
    .cache(catalogPodCache)
    .byIndex('owner', owner.metadata.uid ?? '')
    .filter((pod) => pod.metadata.namespace === namespace);
}

/** Whether a pod is one that OLM created for the source, and still runs the same images. */
export function isGenuinePod({ settings }: StoreRuntime, source: ContentSource, pod: Pod): boolean {
  return isOlmsOwn(source, settings) || isSealedBy(source.owner, pod);
}

/** What is going wrong while an attempt goes on. */
export interface Trouble {
  readonly cause: string;
  /** Nothing has failed: a cluster that adds nodes on demand always starts like this. */
  readonly awaitsNode?: boolean;
}

/** What keeps these pods from working. Merely starting up does not count. */
export function podTrouble(pods: readonly Pod[]): Trouble | undefined {
  const found = diagnosePods('catalog', pods);
  if (!found || found.reason === 'PodNotReady') return undefined;
  const cause = `${found.cause.replace(/\.$/, '')}. ${found.remedy}`;
  return { cause, awaitsNode: found.reason === 'Unschedulable' };
}
