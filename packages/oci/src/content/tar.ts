import { posix } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { OciError, quoted } from '../errors.ts';
import { limited, tooMany, type ByteStream } from './bytes.ts';
import { decompress } from './decompress.ts';

const MAX_UNPACKED_BYTES = 4 * 2 ** 30;
const MAX_ENTRIES = 500_000;
const MAX_PATH_LENGTH = 4096;

export interface TarEntry {
  /** Relative to the archive's root, which is `''`. */
  readonly path: string;
  readonly type: 'file' | 'directory' | 'link' | 'other';
  readonly size: number;
  readonly linkTarget: string;
  readonly content: ByteStream;
}

const TYPES: Partial<Record<string, TarEntry['type']>> = {
  file: 'file',
  'contiguous-file': 'file',
  directory: 'directory',
  link: 'link',
  symlink: 'link',
};

/** A name as a path inside the archive, or undefined if it leads outside. */
export function pathInside(name: string): string | undefined {
  if (name.length > MAX_PATH_LENGTH) return undefined;
  const path = posix.normalize(`./${name}`).replace(/\/$/, '');
  if (/(^|[/\\])\.\.([/\\]|$)/.test(path)) return undefined;
  return path === '.' ? '' : path;
}

function archiveError(name: string, cause: unknown): unknown {
  if (cause instanceof OciError || /^(Abort|Timeout)Error$/.test((cause as Error).name)) {
    return cause;
  }
  return new OciError(
    'INVALID_IMAGE',
    `Cannot unpack ${name}: ${(cause as Error).message}. It must be a whole tar, tar.gz or tar.zst.`,
    { cause },
  );
}

/** Reads a tar, compressed or not, to its very end. Content that is not read is skipped. */
export async function* tarEntries(stream: ByteStream, name: string): AsyncGenerator<TarEntry> {
  const extract = (await import('tar-stream')).default.extract();
  const entries = extract[Symbol.asyncIterator]();
  let sourceFailure: { error: unknown } | undefined;
  async function* source(): ByteStream {
    try {
      yield* stream;
    } catch (error) {
      sourceFailure = { error };
      throw error;
    }
  }
  const failure = (error: unknown) => sourceFailure?.error ?? archiveError(name, error);
  const unpacked = limited(decompress(source()), MAX_UNPACKED_BYTES, `Unpacked, ${name}`);
  const fed = pipeline(unpacked, extract);
  fed.catch(() => undefined);

  async function* contentOf(pieces: AsyncIterator<Uint8Array>): ByteStream {
    try {
      // No for-await: a reader that stops early would destroy the whole archive's stream.
      for (let next = await pieces.next(); !next.done; next = await pieces.next()) yield next.value;
    } catch (error) {
      throw failure(error);
    }
  }

  try {
    let count = 0;
    for await (const entry of { [Symbol.asyncIterator]: () => entries }) {
      const { name: entryName, type, size, linkname } = entry.header;
      const path = pathInside(entryName);
      if (path === undefined) {
        throw new OciError(
          'UNSAFE_PATH',
          `${name} holds ${quoted(entryName)}, which leads outside it. Rebuild it without that file.`,
        );
      }
      if (++count > MAX_ENTRIES) throw tooMany(name, MAX_ENTRIES, 'entries');
      const pieces = (entry as ByteStream)[Symbol.asyncIterator]();
      yield {
        path,
        type: TYPES[type ?? 'file'] ?? 'other',
        size: size ?? 0,
        linkTarget: linkname ?? '',
        content: contentOf(pieces),
      };
      while (!(await pieces.next()).done);
    }
    await fed;
  } catch (error) {
    throw failure(error);
  } finally {
    extract.destroy();
  }
}
