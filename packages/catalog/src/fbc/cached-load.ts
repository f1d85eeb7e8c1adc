import type { DigestCache } from '@olm-ts/oci';
import type { Catalog, CatalogProblem } from '../catalog.ts';
import { CatalogError } from '../errors.ts';
import { Budget, type Cost } from '../limits.ts';
import { Spool } from '../store/spool.ts';
import { assembleCatalog } from './assemble-catalog.ts';
import type { IndexedFile } from './file-indexer.ts';
import { loadFiles, loadOnto, type CatalogFiles, type LoadFilesOptions } from './load-files.ts';

export interface CacheOptions {
  /**
   * Keeps what was parsed, so that the same content is not read again, and changed content only
   * where it differs. An image's registry is still asked, and `checkImage` still runs.
   */
  readonly cache?: DigestCache | undefined;
  /** Each key holds the latest catalog that was loaded under it. The default is the source. */
  readonly cacheKey?: string | undefined;
  /** With `cache`: the catalog that this one replaces, whose unchanged packages it shares. */
  readonly previous?: Catalog | undefined;
}

/** Raise it when the same files would give another spool or other problems. */
const FORMAT = 1;

/** Ends a spool in the cache, and says what is on it. */
interface Summary {
  readonly digest: string;
  readonly files: readonly IndexedFile[];
  readonly problems: readonly CatalogProblem[];
  readonly cost: Cost;
}

export interface Source {
  readonly key: string;
  /** Stands for the content as it is now. */
  currentDigest(): Promise<string> | string;
  /** Stands for the content that was read. */
  digestOf(files: readonly IndexedFile[]): string;
  files(): CatalogFiles;
}

function keyFor(subject: string, { ignoresHeads }: LoadFilesOptions): string {
  return `catalog ${FORMAT} ${subject}${ignoresHeads ? ' without heads' : ''}`;
}

/** Loads a catalog, with as little reading as the cache allows. A cache that fails only misses. */
export async function loadThroughCache(
  source: Source,
  { cache, cacheKey = source.key, ...options }: CacheOptions & LoadFilesOptions,
): Promise<Catalog> {
  const { signal, meter } = options;
  if (!cache || options.inspect) return loadFiles(source.files(), options);
  const key = keyFor(cacheKey, options);
  // A metered catalog is charged for all that it holds, so it shares nothing with another.
  const previous = meter ? undefined : options.previous;
  const found = await Spool.reopen(cache, key, meter);
  const summary = found?.summary as Summary | undefined;
  let isInUse = false;
  try {
    if (found && summary?.digest === (await source.currentDigest())) {
      const budget = new Budget(meter);
      budget.repeat(summary.cost);
      const indexing = { spool: found.spool, budget };
      const assembly = { signal, previous, check: summary.problems };
      const catalog = await assembleCatalog(summary.files, indexing, assembly);
      isInUse = true;
      return { ...catalog, contentKey: keyFor(summary.digest, options) };
    }
    if (meter) await found?.spool.close();
    const earlier = found && summary && !meter ? { ...found, files: summary.files } : undefined;
    const spool = await Spool.draft(cache, key, meter);
    return await loadAndKeep(spool, source, { ...options, earlier, previous }).catch(
      (error: unknown) => {
        const isFull = error instanceof CatalogError && error.code === 'CATALOG_NO_SPACE';
        if (!isFull || !spool.isCached) throw error;
        return loadFiles(source.files(), options);
      },
    );
  } finally {
    if (!isInUse) await found?.spool.close();
  }
}

async function loadAndKeep(spool: Spool, source: Source, options: LoadFilesOptions) {
  try {
    const { catalog, files, cost } = await loadOnto(spool, source.files(), options);
    for (const part of files.flatMap(({ parts }) => parts)) part.draft = undefined;
    const { problems } = catalog;
    const digest = source.digestOf(files);
    await spool.commit({ digest, files, problems, cost } satisfies Summary);
    return { ...catalog, contentKey: keyFor(digest, options) };
  } catch (error) {
    await spool.close();
    throw error;
  }
}
