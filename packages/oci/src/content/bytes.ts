import { createHash } from 'node:crypto';
import { buffer } from 'node:stream/consumers';
import { OciError } from '../errors.ts';

export type ByteStream = AsyncIterable<Uint8Array>;

/** The size of manifest that the OCI distribution spec asks registries to accept. */
const MAX_DOCUMENT_BYTES = 4 * 2 ** 20;

export function digestOf(bytes: Uint8Array): string {
  return `sha256:${createHash('sha256').update(bytes).digest('hex')}`;
}

export function tooLarge(what: string, maxBytes: number): OciError {
  const limit = maxBytes < 2 ** 20 ? `${maxBytes} bytes` : `${Math.round(maxBytes / 2 ** 20)} MiB`;
  return new OciError('TOO_LARGE', `${what} is over the limit of ${limit}. Make it smaller.`);
}

export function tooMany(name: string, limit: number, what: string): OciError {
  return new OciError('TOO_LARGE', `${name} has over ${limit} ${what}. Remove some.`);
}

export async function* limited(stream: ByteStream, maxBytes: number, what: string): ByteStream {
  let size = 0;
  for await (const bytes of stream) {
    size += bytes.length;
    if (size > maxBytes) throw tooLarge(what, maxBytes);
    yield bytes;
  }
}

export function readAll(stream: ByteStream, what: string): Promise<Buffer> {
  return buffer(limited(stream, MAX_DOCUMENT_BYTES, what));
}

/** Parses a JSON object or array. Its text may hold a token, so no error repeats it. */
export function parseJson<T>(bytes: Buffer, what: string): Partial<T> {
  try {
    return Object(JSON.parse(bytes.toString())) as Partial<T>;
  } catch {
    throw new OciError('INVALID_IMAGE', `${what} is not JSON. Check where it comes from.`);
  }
}

export async function readJson<T>(stream: ByteStream, what: string): Promise<Partial<T>> {
  return parseJson<T>(await readAll(stream, what), what);
}

/** Passes bytes on, and throws instead of ending unless they have this digest and size. */
export async function* verified(
  stream: ByteStream | Iterable<Uint8Array>,
  { digest, size = Infinity }: { digest: string; size?: number },
  image: string,
): ByteStream {
  const [algorithm = '', expected] = digest.split(':');
  const hash = createHash(algorithm);
  let left = size;
  for await (const bytes of stream) {
    hash.update(bytes);
    left -= bytes.length;
    if (left < 0) break;
    yield bytes;
  }
  if (left < 0 || hash.digest('hex') !== expected) {
    throw new OciError(
      'DIGEST_MISMATCH',
      `Part of ${image} does not match its digest ${digest}: it was damaged or altered. ` +
        'Try again, or push or save the image anew.',
    );
  }
}
