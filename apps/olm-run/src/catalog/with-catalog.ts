import { describeProblem, loadCatalog, type Catalog } from '@olm-ts/catalog';
import { pullOptionsOf, type RegistryFlags } from '../flags.ts';
import { interruptSignal } from '../interruption.ts';
import { printWarning } from '../terminal/output.ts';
import { safeLine } from '../terminal/text.ts';
import { withCatalogCache } from './catalog-cache.ts';

/** Loads a catalog for the length of `use`, and warns of the packages that were left out. */
export async function withCatalog(
  source: string,
  flags: RegistryFlags & { cache?: boolean },
  use: (catalog: Catalog, signal: AbortSignal) => Promise<void> | void,
): Promise<void> {
  const signal = interruptSignal();
  const catalog = await withCatalogCache(flags, (options) =>
    loadCatalog(source, { ...pullOptionsOf(flags), ...options, signal }),
  );
  try {
    for (const problem of catalog.problems) printWarning(safeLine(describeProblem(problem)));
    await use(catalog, signal);
  } finally {
    await catalog.close();
  }
}
