import { v1Kinds, type ClusterCatalog, type KubeObject, type ResourceType } from '@olm-ts/api';
import {
  createCatalogStore,
  type CatalogState,
  type ContentSource,
  type StoreRuntime,
} from '@olm-ts/content-store';
import { storeRuntimeOf } from '@olm-ts/lifecycle/shared';
import { boundedName } from '@olm-ts/naming';
import { clusterCatalogCache } from './caches.ts';
import type { Context } from './context.ts';

type Setting = Omit<Context, 'catalogs' | 'records' | 'claims'>;

/** Only an administrator writes these kinds, so their content is a global catalog's. */
export function storeRuntimeFor(runtime: Setting, ownerType: ResourceType): StoreRuntime {
  const base = storeRuntimeOf(runtime);
  const settings = { ...base.settings, globalCatalogNamespace: base.settings.namespace };
  return { ...base, settings, ownerType };
}

/** What is fetched for `owner` is kept in OLM's namespace, and goes with it. */
export function sourceFor({ settings, options }: Setting, owner: KubeObject, image = '') {
  return {
    owner,
    name: boundedName([owner.kind.toLowerCase(), owner.metadata.name]),
    namespace: settings.namespace,
    location: { type: 'image', image },
    pullSecrets: options.pullSecrets ?? [],
    pod: {},
  } satisfies ContentSource;
}

/** A ClusterCatalog in the content store's terms. */
export function catalogSourceOf(runtime: Setting, catalog: ClusterCatalog): ContentSource {
  const { ref, pollIntervalMinutes: minutes } = catalog.spec.source.image ?? {};
  // A timer reaches 24 days at most.
  const pollIntervalMs = minutes && Math.min(minutes * 60_000, 2 ** 31 - 1);
  return { ...sourceFor(runtime, catalog, ref), pollIntervalMs, ignoresHeads: true };
}

/** Reads each ClusterCatalog that is available. */
export function startCatalogStore(runtime: Setting): Context['catalogs'] {
  const store = storeRuntimeFor(runtime, v1Kinds.ClusterCatalog);
  const sourceOf = (catalog: ClusterCatalog) =>
    catalog.spec.availabilityMode === 'Unavailable' || catalog.metadata.deletionTimestamp
      ? undefined
      : catalogSourceOf(runtime, catalog);
  const catalogs = runtime.cache(clusterCatalogCache);
  return createCatalogStore(store, catalogs, sourceOf, { keepsFormer: true });
}

/** What extensions install from. They wait for a new image, and use the last if it cannot be read. */
export function inEffect(state: CatalogState<ClusterCatalog>): CatalogState<ClusterCatalog> {
  return state.former && state.problem ? { ...state, catalog: state.former.catalog } : state;
}
