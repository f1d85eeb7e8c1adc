import { digestOf, readAll, verified } from '../content/bytes.ts';
import { assembleImage, type Image } from '../content/image.ts';
import {
  MANIFEST_TYPES,
  resolveManifest,
  type ContentStore,
  type Descriptor,
} from '../content/manifest.ts';
import type { FoundImage, PullOptions } from '../options.ts';
import { isDigest } from '../reference.ts';
import { connectionError } from './failures.ts';
import { atFirstLocation } from './mirrors.ts';
import type { Repository } from './repository.ts';
import { waitToRetry } from './retry.ts';

const ACCEPT = { accept: MANIFEST_TYPES.join(', ') };

/** Streams a manifest or a blob. If the connection breaks, it carries on where it was. */
export async function* download(
  repository: Repository,
  path: string,
  offset = 0,
): AsyncGenerator<Uint8Array> {
  let received = offset;
  for (let retries = 0; ; retries++) {
    const headers = { ...ACCEPT, ...(received > 0 && { range: `bytes=${received}-` }) };
    const { message, status, url } = await repository.request({ method: 'GET', path, headers });
    // A registry that ignores the range starts from the beginning.
    let position = status === 206 ? received : 0;
    try {
      for await (const bytes of message as AsyncIterable<Buffer>) {
        const fresh = bytes.subarray(received - position);
        position += bytes.length;
        received += fresh.length;
        if (fresh.length > 0) yield fresh;
      }
      return;
    } catch (error) {
      await waitToRetry(connectionError(url, error), retries, repository.options);
    }
  }
}

/** The blobs and manifests of a repository. */
export function storeOf(repository: Repository): ContentStore {
  const read = (folder: string) => (descriptor: Descriptor) =>
    verified(download(repository, `${folder}/${descriptor.digest}`), descriptor, repository.name);
  return { name: repository.name, manifest: read('manifests'), blob: read('blobs') };
}

function manifestPath({ reference }: Repository): string {
  return `manifests/${reference.digest ?? reference.tag}`;
}

/** The manifest or index that the reference names, or another tag of its repository. */
export async function fetchRoot(repository: Repository, tag?: string) {
  const digest = tag ? undefined : repository.reference.digest;
  const stream = download(repository, tag ? `manifests/${tag}` : manifestPath(repository));
  const bytes = await readAll(
    digest ? verified(stream, { digest }, repository.name) : stream,
    `The manifest of ${repository.name}`,
  );
  return { bytes, digest: digest ?? digestOf(bytes) };
}

export function foundAt({ name, options }: Repository, image: string, digest: string): FoundImage {
  return { image, digest, location: name, options };
}

/** The manifest of an image that has passed `checkImage`, and where its parts come from. */
export function openManifest(reference: string, options: PullOptions) {
  return atFirstLocation(reference, options, async (repository) => {
    const store = storeOf(repository);
    const { bytes, digest } = await fetchRoot(repository);
    await options.checkImage?.(foundAt(repository, reference, digest));
    return { digest, store, root: bytes, manifest: await resolveManifest(bytes, store) };
  });
}

/** Fetches an image's manifest and config. Layers are fetched when its files are read. */
export async function openImage(reference: string, options: PullOptions = {}): Promise<Image> {
  const { digest, manifest, store } = await openManifest(reference, options);
  return assembleImage(digest, manifest, store);
}

/**
 * Where an image is and the digest that it has now, by one HEAD request. The registry is asked even
 * if the reference holds a digest, so success also proves that these credentials may pull the image.
 */
export function findImage(reference: string, options: PullOptions = {}): Promise<FoundImage> {
  return atFirstLocation(reference, options, async (repository) => {
    const path = manifestPath(repository);
    const { message } = await repository.request({ method: 'HEAD', path, headers: ACCEPT });
    message.resume();
    const told = repository.reference.digest ?? message.headers['docker-content-digest'];
    const digest = isDigest(told) ? told : (await fetchRoot(repository)).digest;
    return foundAt(repository, reference, digest);
  });
}

/** The digest that `findImage` finds, once it has passed `checkImage`: it may be the key to a cache. */
export async function resolveDigest(reference: string, options: PullOptions = {}): Promise<string> {
  const found = await findImage(reference, options);
  await options.checkImage?.(found);
  return found.digest;
}
