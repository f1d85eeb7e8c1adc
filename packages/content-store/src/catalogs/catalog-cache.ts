import { keyOf } from '@olm-ts/api';
import type { Catalog } from '@olm-ts/catalog';
import {
  limitCatalogDisk,
  loadImageCatalog,
  type ImageCatalogOptions,
} from '@olm-ts/catalog/image';
import { pause } from '@olm-ts/kube';
import { DigestCache } from '@olm-ts/oci';
import type { StoreRuntime } from '../source.ts';
import type { Follower } from './follower.ts';

/** By then each source that still exists has opened its file. */
const SWEEP_AFTER_MS = 10 * 60_000;

/** The catalog that each key was last loaded for. An earlier one may have the same file open. */
const latest = new Map<string, Catalog>();

/** Its limit is that of all catalogs' files, which `keepCatalogFiles` sets. */
function cacheOf({ settings: { catalogCacheDirectory: directory } }: StoreRuntime) {
  return directory ? new DigestCache(directory, { maxBytes: Infinity }) : undefined;
}

/** Limits the disk that catalogs take, and removes what an earlier process left for sources that are gone. */
export async function keepCatalogFiles(runtime: StoreRuntime): Promise<void> {
  const { catalogDiskMiB, catalogCacheDirectory: cacheDirectory } = runtime.settings;
  const remedy =
    "Make it smaller, delete another catalog, or raise the controller's diskLimit and any limit " +
    'on its ephemeral-storage.';
  if (catalogDiskMiB) limitCatalogDisk({ bytes: catalogDiskMiB * 2 ** 20, cacheDirectory, remedy });
  const cache = cacheOf(runtime);
  if (!cache) return;
  await pause(SWEEP_AFTER_MS, runtime.signal);
  if (!runtime.signal.aborted) await cache.trim(performance.timeOrigin);
}

/** Loads an image's catalog. Each source has its own file, so none sees what another pulled. */
export async function loadCached(
  { runtime, source, previous }: Follower,
  image: string,
  options: ImageCatalogOptions,
): Promise<Catalog> {
  const cacheKey = `${runtime.ownerType.kind} ${keyOf(source.owner.metadata)}`;
  const catalog = await loadImageCatalog(image, {
    ...options,
    cache: cacheOf(runtime),
    cacheKey,
    previous: previous(),
  });
  latest.set(cacheKey, catalog);
  function close(): Promise<void> {
    const isLatest = latest.get(cacheKey) === catalog && latest.delete(cacheKey);
    // What is open when the process stops is left for the next one.
    return catalog.close({ evict: isLatest && !runtime.signal.aborted });
  }
  return { ...catalog, close };
}
