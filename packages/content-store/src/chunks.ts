import { kinds, type ConfigMap, type KubeObject, type ObjectName } from '@olm-ts/api';
import { BundleError, countValues, MAX_VALUES, splitIntoChunks, type Bundle } from '@olm-ts/bundle';
import { chunkChecksum, chunkNames, joinChunks, type ChunkPlace } from '@olm-ts/bundle/chunks';
import type { KubeClient } from '@olm-ts/kube';
import type { StoreRuntime } from './source.ts';

/** On an owner: `<first chunk>=<checksum>` of the catalog that it names. */
const CHUNK_PIN_ANNOTATION = 'olm.catalog-checksum';

/** Fetches the other chunks of a set. `onChunk` sees each, and may throw to stop. */
export async function fetchChunks(
  client: KubeClient,
  first: ConfigMap,
  signal: AbortSignal,
  onChunk?: (chunk: ConfigMap) => void,
): Promise<ConfigMap[]> {
  const { namespace } = first.metadata;
  const chunks = [first];
  for (const name of chunkNames(first).slice(1)) {
    const chunk = await client.get(kinds.ConfigMap, { name, namespace }, { signal });
    if (!chunk) continue;
    onChunk?.(chunk);
    chunks.push(chunk);
  }
  return chunks;
}

/** The bytes of the set that starts with this chunk. */
export async function readChunks(
  client: KubeClient,
  first: ConfigMap,
  signal: AbortSignal,
): Promise<Buffer> {
  return joinChunks(await fetchChunks(client, first, signal));
}

/** A bundle's chunks in the order to write them: the first, which shows that all are there, last. */
export async function bundleChunks(
  bundle: Bundle | Buffer,
  place: ChunkPlace,
): Promise<ConfigMap[]> {
  const bytes = Buffer.isBuffer(bundle) ? bundle : bundleBytes(bundle);
  return (await splitIntoChunks(bytes, place)).reverse();
}

/** What a bundle's chunks hold. */
export function bundleBytes(bundle: Bundle): Buffer {
  return Buffer.from(JSON.stringify(bundle));
}

/** The bundle in the bytes of its chunks. */
export function parseBundle(bytes: Buffer): Bundle {
  try {
    const text = bytes.toString();
    // Others may write ConfigMaps too. The margin is for JSON's brackets and a bundle's properties.
    const bundle = countValues(text) <= 4 * MAX_VALUES && (JSON.parse(text) as Bundle);
    if (bundle && bundle.csv.metadata.name && Array.isArray(bundle.manifests)) return bundle;
  } catch {
    // Reported below, like JSON of another shape.
  }
  throw new BundleError('CHUNKS_DAMAGED', 'The chunks hold no bundle. Store it again.');
}

/** A stored bundle, or undefined if it is gone. This writes nothing, even if it is damaged. */
export async function readBundleChunks(
  { client, signal }: Pick<StoreRuntime, 'client' | 'signal'>,
  stored: ObjectName,
): Promise<Bundle | undefined> {
  const first = await client.get(kinds.ConfigMap, stored, { signal });
  return first && parseBundle(await readChunks(client, first, signal));
}

/** The annotation by which an owner accepts these chunks and no others of their name. */
export function pinOf(first: Pick<KubeObject, 'metadata'>): Record<string, string> {
  return { [CHUNK_PIN_ANNOTATION]: `${first.metadata.name}=${chunkChecksum(first)}` };
}

/** What an owner says of the catalog that starts with this chunk. */
export function checkPin(
  { metadata }: KubeObject,
  first: Pick<KubeObject, 'metadata'>,
): 'unpinned' | 'genuine' | 'replaced' {
  const pin = metadata.annotations?.[CHUNK_PIN_ANNOTATION];
  if (!pin?.startsWith(`${first.metadata.name}=`)) return 'unpinned';
  return pin === pinOf(first)[CHUNK_PIN_ANNOTATION] ? 'genuine' : 'replaced';
}
