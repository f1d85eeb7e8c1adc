import { OciError, quoted } from '../errors.ts';
import { tooLarge, tooMany, type ByteStream } from './bytes.ts';
import { tarEntries, type TarEntry } from './tar.ts';

export interface ImageFile {
  /** With no leading slash, and never with `..` in it. */
  readonly path: string;
  readonly size: number;
  /** Read it before asking for the next file, or not at all. */
  readonly content: ByteStream;
}

export type PathFilter = (path: string) => boolean;

/** Limits on the files that a filter chooses, taken together. */
export interface FileLimits {
  /** The default is 2 GiB. */
  readonly maxBytes?: number;
  /** The default is 100,000. */
  readonly maxFiles?: number;
}

const WHITEOUT = '.wh.';
const OPAQUE = '.wh..wh..opq';

/** For all the layers of an image together, chosen or not. Their paths stay in memory. */
const IMAGE_LIMITS = { bytes: 8 * 2 ** 30, entries: 500_000, pathCharacters: 32 * 2 ** 20 };

function createTally(name: string): (entry: TarEntry) => void {
  const left = { ...IMAGE_LIMITS };
  return ({ path, size }) => {
    if ((left.bytes -= size) < 0) throw tooLarge(`Unpacked, ${name}`, IMAGE_LIMITS.bytes);
    if ((left.pathCharacters -= path.length) < 0)
      throw tooLarge(`The list of paths in ${name}`, IMAGE_LIMITS.pathCharacters);
    if (--left.entries < 0) throw tooMany(name, IMAGE_LIMITS.entries, 'entries');
  };
}

/** What the layers read so far hide in those below. */
class Shadow {
  /** Directories that are there already, and may gain files from below. */
  readonly directories = new Set<string>();
  /** Files and deleted paths: nothing at or under them shows. */
  readonly covered = new Set<string>();
  /** Directories that show nothing from below. */
  readonly opaque = new Set<string>();

  hides(path: string): boolean {
    if (this.covered.has(path) || this.directories.has(path) || this.opaque.has('')) return true;
    for (let end = path.indexOf('/'); end >= 0; end = path.indexOf('/', end + 1)) {
      const parent = path.slice(0, end);
      if (this.covered.has(parent) || this.opaque.has(parent)) return true;
    }
    return false;
  }
}

/**
 * The entries of the file system that the layers add up to. Reading from the top layer down lets
 * each file be streamed once, with no copy on disk.
 */
export async function* mergeLayers(
  layers: readonly (() => ByteStream)[],
  name: string,
): AsyncGenerator<TarEntry> {
  const shadow = new Shadow();
  const tally = createTally(name);
  for (const [index, open] of [...layers.entries()].reverse()) {
    // A layer's whiteouts apply only to the layers below it.
    const cast: [Set<string>, string][] = [];
    for await (const entry of tarEntries(open(), name)) {
      tally(entry);
      const cut = entry.path.lastIndexOf('/') + 1;
      const [folder, base] = [entry.path.slice(0, cut), entry.path.slice(cut)];
      if (base === OPAQUE) cast.push([shadow.opaque, folder.slice(0, -1)]);
      else if (base.startsWith(WHITEOUT)) {
        cast.push([shadow.covered, folder + base.slice(WHITEOUT.length)]);
      } else {
        if (!shadow.hides(entry.path)) yield entry;
        if (index === 0) continue;
        cast.push([entry.type === 'directory' ? shadow.directories : shadow.covered, entry.path]);
      }
    }
    for (const [set, path] of cast) set.add(path);
  }
}

/** The chosen files, within limits. A chosen link is refused: following it could lead anywhere. */
export async function* selectFiles(
  entries: AsyncIterable<TarEntry>,
  filter: PathFilter,
  { maxBytes = 2 * 2 ** 30, maxFiles = 100_000 }: FileLimits,
  name: string,
): AsyncGenerator<ImageFile> {
  let files = 0;
  let bytes = 0;
  for await (const { path, type, size, content } of entries) {
    if (type === 'directory' || !filter(path)) continue;
    if (type !== 'file') {
      throw new OciError(
        'UNSAFE_PATH',
        `${quoted(path)} in ${name} is a link or a device. Put a regular file in its place.`,
      );
    }
    if (++files > maxFiles) throw tooMany(name, maxFiles, 'files to read');
    bytes += size;
    if (bytes > maxBytes) throw tooLarge(`The content of ${name}`, maxBytes);
    yield { path, size, content };
  }
}
