import { keyOf, kinds, type ConfigMap, type ObjectName } from '@olm-ts/api';
import { BundleError, type Bundle } from '@olm-ts/bundle';
import {
  CHUNK_SET_LABEL,
  chunkChecksum,
  chunkNames,
  isChunk,
  type ChunkPlace,
} from '@olm-ts/bundle/chunks';
import { defineCache, deleteEach } from '@olm-ts/controller-kit';
import { isAlreadyExists } from '@olm-ts/kube';
import { boundedName } from '@olm-ts/naming';
import { bundleBytes, bundleChunks, parseBundle, readChunks } from '../chunks.ts';
import { isOwnedBySource, ownedMetadata } from '../pods/helper-pod.ts';
import type { ContentSource, StoreRuntime } from '../source.ts';

/** The first chunk of a stored bundle. */
export type StoredBundle = Required<ObjectName>;

const STORED_BUNDLE_LABEL = 'olm.stored-bundle';

type ChunkAccess = Pick<StoreRuntime, 'client' | 'signal' | 'cache' | 'log'>;

export const chunkCache = defineCache(kinds.ConfigMap, {
  labelSelector: STORED_BUNDLE_LABEL,
  metadataOnly: true,
  indexes: { set: (chunk) => [keyOf(setOf(chunk))] },
});

/**
 * What this process has just stored, by its first chunk as cached. An install reads it back twice
 * within moments, and the next full garbage collection takes it.
 */
const justStored = new WeakMap<object, WeakRef<Buffer>>();

export function setOf({ metadata }: Pick<ConfigMap, 'metadata'>): StoredBundle {
  return {
    namespace: metadata.namespace,
    name: metadata.labels?.[CHUNK_SET_LABEL] ?? metadata.name,
  };
}

/** Where a bundle is kept. `version` tells its content from any other under that CSV name. */
export function placeFor(source: ContentSource, csvName: string, version: string): ChunkPlace {
  const name = boundedName([csvName, source.owner.metadata.uid ?? '', version]);
  return ownedMetadata(source, name, { [STORED_BUNDLE_LABEL]: 'true' });
}

/** Whether every chunk is there, and belongs to the source. */
export function isStored(
  runtime: StoreRuntime,
  source: ContentSource,
  stored: StoredBundle,
): boolean {
  const cache = runtime.cache(chunkCache);
  const first = cache.get(stored);
  if (!first || !isChunk(first) || !isOwnedBySource(first, source)) return false;
  return chunkNames(first)
    .map((name) => cache.get({ name, namespace: stored.namespace }))
    .every((chunk) => chunk && chunkChecksum(chunk) === chunkChecksum(first));
}

/** Deletes a set, first chunk first, so that what is left never looks whole. */
export async function discardChunks(runtime: ChunkAccess, stored: StoredBundle): Promise<void> {
  const chunks = runtime.cache(chunkCache).byIndex('set', keyOf(stored));
  chunks.sort((a, b) => a.metadata.name.length - b.metadata.name.length);
  await deleteEach(runtime, kinds.ConfigMap, chunks);
}

/** Resolves with the checksum of what it wrote. */
export async function storeBundle(
  runtime: StoreRuntime,
  bundle: Bundle,
  place: ChunkPlace,
): Promise<string | undefined> {
  const { client, signal } = runtime;
  await discardChunks(runtime, place);
  const bytes = bundleBytes(bundle);
  const chunks = await bundleChunks(bytes, place);
  for (const chunk of chunks) {
    await client.create(chunk, { signal }).catch(async (error: unknown) => {
      if (!isAlreadyExists(error)) throw error;
      // Whatever has taken the name cannot be trusted to hold this content.
      await client.delete(kinds.ConfigMap, chunk.metadata, { signal });
      await client.create(chunk, { signal });
    });
  }
  const [checksum] = chunks.map(chunkChecksum);
  const first = runtime.cache(chunkCache).get(place);
  if (first && chunkChecksum(first) === checksum) justStored.set(first, new WeakRef(bytes));
  return checksum;
}

/** The stored bundle. Chunks that are damaged or not genuine are deleted, to be stored anew. */
export async function readStoredBundle(
  runtime: ChunkAccess,
  stored: StoredBundle,
  isGenuine: (checksum: string | undefined) => boolean = () => true,
): Promise<Bundle | undefined> {
  const { client, signal } = runtime;
  const cached = runtime.cache(chunkCache).get(stored);
  const bytes = cached && isGenuine(chunkChecksum(cached)) && justStored.get(cached)?.deref();
  if (bytes) return parseBundle(bytes);
  const first = await client.get(kinds.ConfigMap, stored, { signal });
  if (!first || !isChunk(first)) return undefined;
  if (!isGenuine(chunkChecksum(first))) {
    await client.delete(kinds.ConfigMap, stored, { uid: first.metadata.uid, signal });
    return undefined;
  }
  try {
    return parseBundle(await readChunks(client, first, signal));
  } catch (error) {
    if (!(error instanceof BundleError && error.code === 'CHUNKS_DAMAGED')) throw error;
    runtime.log.warn({ err: error }, 'discarding a stored bundle');
    await discardChunks(runtime, stored);
    return undefined;
  }
}
