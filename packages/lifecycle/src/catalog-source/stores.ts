import { kinds, type CatalogSource } from '@olm-ts/api';
import { ensureObject } from '@olm-ts/applier';
import {
  createBundleStore,
  createCatalogStore,
  type BundleStore,
  type ContentSource,
  type StoreRuntime,
} from '@olm-ts/content-store';
import {
  catalogLocationOf,
  pollingOf,
  setsScheduling,
  skippedSteps,
  storedBundleOf,
  unpackTimingOf,
} from '@olm-ts/v0-rules';
import {
  catalogSourceCache,
  installPlanCache,
  operatorGroupCache,
  serviceAccountCache,
  serviceCache,
} from '../runtime/caches.ts';
import type { CatalogStore, Runtime } from '../runtime/context.ts';

function locationOf(source: CatalogSource): ContentSource['location'] {
  const location = catalogLocationOf(source);
  if (location.type === 'configMap') return { ...location, field: 'spec.configMap' };
  // With an image as well, its pod runs but the address is what is read.
  return location.type === 'address' && location.image
    ? { ...location, path: { way: 'node', because: 'spec.address is set too' } }
    : location;
}

/** A CatalogSource in the content store's terms. */
export function sourceOf(owner: CatalogSource): ContentSource {
  const { name, namespace } = owner.metadata;
  const { secrets = [], grpcPodConfig: { extractContent, ...pod } = {} } = owner.spec;
  return {
    owner,
    name,
    namespace,
    location: locationOf(owner),
    directory: extractContent?.catalogDir,
    pullSecrets: secrets.filter(Boolean),
    pollIntervalMs: pollingOf(owner).intervalMs,
    needsNode: setsScheduling(owner) ? 'spec.grpcPodConfig sets scheduling fields' : undefined,
    pod,
  };
}

export function storeRuntimeOf(runtime: Runtime): StoreRuntime {
  return {
    ...runtime,
    ownerType: kinds.CatalogSource,
    limitsTenants: runtime.scope.limitsTenants,
    serviceCache,
    serviceAccountCache,
    ensureObject,
  };
}

/** Reads the catalog of each CatalogSource that is in scope. */
export function startCatalogStore(runtime: Runtime): CatalogStore {
  return createCatalogStore(storeRuntimeOf(runtime), runtime.cache(catalogSourceCache), (source) =>
    runtime.scope.servesCatalog(source.metadata) ? sourceOf(source) : undefined,
  );
}

/** Keeps a bundle while a Subscription asks for it, or a plan has yet to write one of its objects. */
export function startBundleStore(
  runtime: Runtime,
  catalogs: CatalogStore,
): BundleStore<CatalogSource> {
  const groups = runtime.cache(operatorGroupCache);
  const bundles = createBundleStore(storeRuntimeOf(runtime), {
    catalogs,
    sourceOf,
    timingFor: (namespace) =>
      unpackTimingOf(groups.list(namespace), runtime.settings.bundleUnpackTimeoutMs),
  });
  runtime.cache(installPlanCache).onChange((current, previous) => {
    const plan = current ?? previous;
    const steps =
      plan?.status?.phase === 'Complete' ? skippedSteps(plan) : (plan?.status?.plan ?? []);
    if (plan)
      bundles.retain(plan.metadata, current && steps.flatMap((step) => storedBundleOf(step) ?? []));
  });
  return bundles;
}
