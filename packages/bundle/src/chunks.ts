import { createHash } from 'node:crypto';
import { promisify } from 'node:util';
import { createGunzip, gzip } from 'node:zlib';
import type { ConfigMap, KubeObject, OwnerReference } from '@olm-ts/api';
import { BundleError } from './errors.ts';

/** The label on every chunk. Its value is the name of the first. */
export const CHUNK_SET_LABEL = 'olm.chunk.set';
export const MAX_CHUNKS = 128;

const ANNOTATION = {
  format: 'olm.chunk.format',
  count: 'olm.chunk.count',
  checksum: 'olm.chunk.sha256',
} as const;
const FORMAT = '1';
// Even as base64, with its metadata, a chunk stays under 1 MiB.
const CHUNK_BYTES = 750 * 1024;
const MAX_CONTENT_BYTES = 256 * 2 ** 20;

export interface ChunkPlace {
  /** The first chunk's name, of 63 characters at most. Other content needs another name. */
  readonly name: string;
  readonly namespace: string;
  readonly labels?: Readonly<Record<string, string>>;
  readonly annotations?: Readonly<Record<string, string>>;
  readonly ownerReferences?: OwnerReference[];
}

type Chunk = Pick<KubeObject, 'metadata'>;

const checksumOf = (bytes: Uint8Array) => createHash('sha256').update(bytes).digest('hex');

export function chunkName(setName: string, index: number): string {
  return index === 0 ? setName : `${setName}.${index}`;
}

export function isChunk({ metadata }: Chunk): boolean {
  return metadata.annotations?.[ANNOTATION.format] !== undefined;
}

function damaged({ metadata }: Chunk, problem: string): BundleError {
  return new BundleError(
    'CHUNKS_DAMAGED',
    `The content stored in ConfigMap ${metadata.namespace}/${metadata.name} ${problem}. ` +
      'Delete its chunks and store it again.',
  );
}

/** The names of all the chunks of a set, in order, from the metadata of any one. */
export function chunkNames(chunk: Chunk): string[] {
  const { name, namespace, labels = {}, annotations = {} } = chunk.metadata;
  const format = annotations[ANNOTATION.format];
  if (format !== FORMAT) {
    throw new BundleError(
      'CHUNK_FORMAT_UNKNOWN',
      `ConfigMap ${namespace}/${name} has chunk format "${format ?? ''}", and this release reads ` +
        `"${FORMAT}". Use the same release of olm-ts to write and to read it.`,
    );
  }
  const length = Number(annotations[ANNOTATION.count]);
  if (!(length >= 1 && length <= MAX_CHUNKS)) throw damaged(chunk, 'has no valid chunk count');
  return Array.from({ length }, (_, index) => chunkName(labels[CHUNK_SET_LABEL] ?? name, index));
}

/**
 * Gzips any bytes and cuts them into immutable ConfigMaps. Create them last to first: then whoever
 * sees the first chunk finds the others too.
 */
export async function splitIntoChunks(bytes: Uint8Array, place: ChunkPlace): Promise<ConfigMap[]> {
  const packed = await promisify(gzip)(bytes);
  const count = Math.ceil(packed.length / CHUNK_BYTES);
  if (count > MAX_CHUNKS || bytes.length > MAX_CONTENT_BYTES) {
    throw new BundleError(
      'BUNDLE_TOO_LARGE',
      `The content for ${place.name} is over the limit of ${MAX_CHUNKS} chunks, or of ` +
        `${MAX_CONTENT_BYTES / 2 ** 20} MiB before compression. Make it smaller.`,
    );
  }
  const labels = { ...place.labels, [CHUNK_SET_LABEL]: place.name };
  const annotations = {
    ...place.annotations,
    [ANNOTATION.format]: FORMAT,
    [ANNOTATION.count]: String(count),
    [ANNOTATION.checksum]: checksumOf(packed),
  };
  return Array.from({ length: count }, (_, index) => ({
    apiVersion: 'v1',
    kind: 'ConfigMap',
    metadata: { ...place, name: chunkName(place.name, index), labels, annotations },
    immutable: true,
    binaryData: {
      chunk: packed.toString('base64', index * CHUNK_BYTES, (index + 1) * CHUNK_BYTES),
    },
  }));
}

/** The checksum of the whole set that a chunk belongs to. */
export function chunkChecksum({ metadata }: Chunk): string | undefined {
  return metadata.annotations?.[ANNOTATION.checksum];
}

/** The bytes that were split. The chunks may come in any order, but must be whole and unaltered. */
export async function joinChunks(chunks: readonly ConfigMap[]): Promise<Buffer> {
  const pieces = [];
  for await (const piece of streamChunks(chunks)) pieces.push(piece);
  return Buffer.concat(pieces);
}

/** As `joinChunks`, a piece at a time. */
export async function* streamChunks(chunks: readonly ConfigMap[]): AsyncGenerator<Buffer> {
  const [first] = chunks;
  if (!first) throw new BundleError('CHUNKS_DAMAGED', 'There are no chunks. Store them again.');
  const byName = new Map(chunks.map((chunk) => [chunk.metadata.name, chunk]));
  const packed = Buffer.concat(
    chunkNames(first).map((name) => {
      const piece = byName.get(name)?.binaryData?.chunk;
      if (piece === undefined) throw damaged(first, `lacks the chunk ${name}`);
      return Buffer.from(piece, 'base64');
    }),
  );
  if (checksumOf(packed) !== chunkChecksum(first)) throw damaged(first, 'fails its checksum');
  const gunzip: AsyncIterable<Buffer> = createGunzip({ chunkSize: 256 * 1024 }).end(packed);
  let length = 0;
  try {
    for await (const piece of gunzip) {
      length += piece.length;
      if (length > MAX_CONTENT_BYTES) throw new RangeError('too large');
      yield piece;
    }
  } catch {
    throw damaged(first, `is not gzip, or unpacks to over ${MAX_CONTENT_BYTES / 2 ** 20} MiB`);
  }
}
