import { createHash } from 'node:crypto';
import { resolve } from 'node:path';
import type { Catalog, ReadOptions } from '../catalog.ts';
import { loadThroughCache, type CacheOptions } from '../fbc/cached-load.ts';
import type { Fingerprint } from '../fbc/file-indexer.ts';
import { fingerprintOf, type LoadFilesOptions } from '../fbc/load-files.ts';
import { createPacer } from '../pacer.ts';
import { directoryFiles } from './directory-files.ts';

function digestOf(files: readonly Fingerprint[]): string {
  const listing = JSON.stringify(files.map(({ path, hash }) => [path, hash]));
  return createHash('sha256').update(listing).digest('hex');
}

/** Loads the file-based catalog in a directory. Later edits to its files do not affect the result. */
export async function loadDirectoryCatalog(
  directory: string,
  options: ReadOptions & CacheOptions & Pick<LoadFilesOptions, 'inspect'> = {},
): Promise<Catalog> {
  const files = await directoryFiles(directory, options.signal);
  async function currentDigest(): Promise<string> {
    const pace = createPacer(options);
    const scratch = Buffer.allocUnsafe(256 * 1024);
    const fingerprints = [];
    for (const file of files) {
      fingerprints.push(await fingerprintOf(file, { scratch }));
      await pace();
    }
    return digestOf(fingerprints);
  }
  const key = resolve(directory);
  return loadThroughCache({ key, currentDigest, digestOf, files: () => files }, options);
}
