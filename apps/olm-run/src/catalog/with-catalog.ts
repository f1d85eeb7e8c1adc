import { describeProblem, loadCatalog, type CacheOptions, type Catalog } from '@olm-ts/catalog';
import { pullOptionsOf, type RegistryFlags } from '../flags.ts';
import { interruptSignal } from '../interruption.ts';
import { printWarning } from '../terminal/output.ts';
import { safeLine } from '../terminal/text.ts';
import { withCatalogCache } from './catalog-cache.ts';

/** Loads a catalog for the length of `use`, and warns of the packages that were left out. */
export function withCatalog(
  source: string,
  flags: RegistryFlags & { cache?: boolean },
  use: (catalog: Catalog, signal: AbortSignal, options: CacheOptions) => Promise<void> | void,
): Promise<void> {
  const signal = interruptSignal();
  return withCatalogCache(flags, async (options) => {
    const catalog = await loadCatalog(source, { ...pullOptionsOf(flags), ...options, signal });
    try {
      for (const problem of catalog.problems) printWarning(safeLine(describeProblem(problem)));
      await use(catalog, signal, options);
    } finally {
      await catalog.close();
    }
  });
}
