import type { CacheOptions } from '@olm-ts/catalog';
import { cacheDirectory, DigestCache } from '@olm-ts/oci';
import manifest from '../../package.json' with { type: 'json' };

/** Runs `work` with the user's cache of catalogs, unless `--no-cache` was given. */
export async function withCatalogCache<T>(
  flags: { cache?: boolean },
  work: (options: CacheOptions) => Promise<T>,
): Promise<T> {
  const options = { version: manifest.version, maxBytes: 2 ** 31 };
  const cache = flags.cache ? new DigestCache(cacheDirectory('catalogs'), options) : undefined;
  try {
    return await work({ cache });
  } finally {
    await cache?.trim();
  }
}
