import { createReadStream, createWriteStream } from 'node:fs';
import { mkdir, readFile, rename, rm, stat, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import pLimit from 'p-limit';
import { parseJson, verified, type ByteStream } from '../content/bytes.ts';
import { OCI_INDEX } from '../content/manifest.ts';
import { OciError } from '../errors.ts';
import { formatReference, isDigest } from '../reference.ts';
import {
  allFinished,
  createTurns,
  DEFAULT_PARALLEL,
  type CopyTarget,
  type TransferOptions,
} from './target.ts';
import {
  blobOf,
  descriptorOf,
  readManifest,
  readTree,
  type Annotated,
  type ImageBlob,
  type ImageTree,
  type ManifestDocument,
} from './tree.ts';

const REF_NAME = 'org.opencontainers.image.ref.name';
const CHUNK_BYTES = 128 * 1024;

function blobPath(directory: string, digest: string): string {
  if (isDigest(digest)) return join(directory, 'blobs', ...digest.split(':'));
  throw new OciError('INVALID_IMAGE', `${directory} lists a malformed digest. Write it anew.`);
}

async function* readFrom(path: string, start = 0): ByteStream {
  try {
    yield* createReadStream(path, { start, highWaterMark: CHUNK_BYTES });
  } catch (cause) {
    if ((cause as NodeJS.ErrnoException).code !== 'ENOENT') throw cause;
    const message = `${path} is missing. Copy the whole directory again.`;
    throw new OciError('IMAGE_NOT_FOUND', message, { cause });
  }
}

/** An image in an OCI layout. What is read of it is checked against `digest`. */
export async function readLayoutTree(directory: string, digest: string): Promise<ImageTree> {
  const source = {
    name: directory,
    read: (_: string, part: string, offset: number) => readFrom(blobPath(directory, part), offset),
  };
  return readTree(source, { digest, bytes: await readManifest(source, { digest }) });
}

/** Writes a file so that a kill leaves either the old content or the new. */
export async function replaceFile(path: string, content: string): Promise<void> {
  await mkdir(dirname(path), { recursive: true });
  await writeFile(`${path}.partial`, content, { flush: true });
  await rename(`${path}.partial`, path);
}

async function readIndex(directory: string): Promise<readonly Annotated[]> {
  const path = join(directory, 'index.json');
  if (!(await stat(path).catch(() => undefined))) return [];
  const { manifests } = parseJson<ManifestDocument>(await readFile(path), path);
  if (Array.isArray(manifests)) return manifests as Annotated[];
  throw new OciError('INVALID_IMAGE', `${path} is no image index. Choose another directory.`);
}

async function isWhole(path: string, blob: ImageBlob): Promise<boolean> {
  if ((await stat(path).catch(() => undefined))?.size !== blob.size) return false;
  try {
    for await (const bytes of verified(readFrom(path), blob, path)) void bytes;
    return true;
  } catch (error) {
    if (error instanceof OciError) return false;
    throw error;
  }
}

/** Fetches what `path` lacks of a blob, and checks the whole. */
async function complete(path: string, blob: ImageBlob, options: TransferOptions): Promise<void> {
  const offset = (await stat(path).catch(() => undefined))?.size ?? 0;
  async function* whole(): ByteStream {
    if (offset > 0) yield* readFrom(path);
    if (offset < blob.size) yield* blob.read(offset);
  }
  async function* fresh(): ByteStream {
    let position = 0;
    for await (const bytes of verified(whole(), blob, blob.origin)) {
      if ((position += bytes.length) <= offset) continue;
      options.onBytes?.(bytes.length);
      yield bytes;
    }
  }
  try {
    const file = createWriteStream(path, { flags: 'a', highWaterMark: CHUNK_BYTES });
    await pipeline(fresh(), file, { signal: options.signal });
  } catch (error) {
    if (!(error instanceof OciError) || error.code !== 'DIGEST_MISMATCH') throw error;
    await rm(path, { force: true });
    // The damage may lie in what an earlier run left.
    if (offset === 0) throw error;
    await complete(path, blob, options);
  }
}

/**
 * Adds images to an OCI layout, which is created if need be. A layer that was cut short is carried
 * on, and a damaged one is fetched again. `close` writes `index.json`.
 */
export async function layoutTarget(
  directory: string,
  options: TransferOptions = {},
): Promise<CopyTarget & { close(): Promise<void> }> {
  const listed = await readIndex(directory);
  const index = new Map(listed.map((each) => [each.annotations?.[REF_NAME] ?? each.digest, each]));
  await replaceFile(join(directory, 'oci-layout'), '{"imageLayoutVersion":"1.0.0"}');
  const limit = pLimit(options.parallel ?? DEFAULT_PARALLEL);
  const inTurn = createTurns();
  const stored = new Set<string>();

  async function store(blob: ImageBlob, transfer: TransferOptions): Promise<void> {
    options.signal?.throwIfAborted();
    const path = blobPath(directory, blob.digest);
    if (!stored.has(path) && !(await isWhole(path, blob))) {
      const partial = join(directory, 'partial', blob.digest.replace(':', '-'));
      for (const file of [path, partial]) await mkdir(dirname(file), { recursive: true });
      await complete(partial, blob, transfer);
      await rename(partial, path);
    }
    stored.add(path);
  }

  const putBlob = (blob: ImageBlob, transfer = options) =>
    inTurn(blob.digest, () => limit(store, blob, transfer));

  async function putTree(tree: ImageTree): Promise<void> {
    await allFinished([...tree.children.map(putTree), ...tree.blobs.map((blob) => putBlob(blob))]);
    await putBlob({ ...blobOf(tree.mediaType, tree.bytes), digest: tree.digest }, {});
  }

  return {
    async put(reference, tree) {
      await putTree(tree);
      const name = formatReference(reference);
      index.set(name, { ...descriptorOf(tree), annotations: { [REF_NAME]: name } });
    },
    close() {
      const manifests = [...index.keys()].sort().map((name) => index.get(name));
      const document = { schemaVersion: 2, mediaType: OCI_INDEX, manifests };
      return replaceFile(join(directory, 'index.json'), JSON.stringify(document));
    },
  };
}
