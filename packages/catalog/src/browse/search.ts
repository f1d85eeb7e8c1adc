import { textOf } from '@olm-ts/api';
import type { Catalog, CatalogPackage, ReadOptions } from '../catalog.ts';
import { CatalogError } from '../errors.ts';
import type { CacheOptions } from '../fbc/cached-load.ts';
import { valuesOf } from '../fbc/properties.ts';
import { createPacer } from '../pacer.ts';
import { defaultHeadOf } from '../store/create-catalog.ts';

/** A package, as the head of its default channel describes it. */
export interface SearchResult {
  readonly package: string;
  readonly version: string;
  readonly defaultChannel: string;
  readonly channels: readonly string[];
  readonly displayName: string;
  readonly provider: string;
  readonly summary: string;
  readonly keywords: readonly string[];
  /** Each is `Kind.group`. */
  readonly apis: readonly string[];
  readonly deprecation?: string;
}

type SearchOptions = ReadOptions & Pick<CacheOptions, 'cache'>;

/**
 * The packages that have every word of `query`, in any letter case, in their name, display name,
 * keywords, APIs, provider or summary. The best matches come first. An empty query lists them all.
 * With `cache`, the descriptions of a catalog that was loaded with a cache are read only once.
 */
export async function searchCatalog(
  catalog: Catalog,
  query: string,
  options: SearchOptions = {},
): Promise<SearchResult[]> {
  const words = query.toLowerCase().split(/\s+/).filter(Boolean);
  return (await summariesOf(catalog, options))
    .map((result) => ({ result, distance: distanceOf(result, words) }))
    .filter(({ distance }) => distance < Infinity)
    .sort((a, b) => a.distance - b.distance)
    .map(({ result }) => result);
}

async function summariesOf(catalog: Catalog, { signal, cache }: SearchOptions) {
  const key = catalog.contentKey && `search ${catalog.contentKey}`;
  const kept = key && (await cache?.get(key));
  if (kept) return JSON.parse(kept.toString()) as SearchResult[];
  const pace = createPacer({ signal });
  const summaries: SearchResult[] = [];
  for (const pkg of catalog.packages.values()) {
    await pace();
    summaries.push(await summarise(catalog, pkg, signal));
  }
  if (key) await cache?.put(key, Buffer.from(JSON.stringify(summaries)));
  return summaries;
}

async function summarise(catalog: Catalog, pkg: CatalogPackage, signal?: AbortSignal) {
  const head = defaultHeadOf(pkg);
  const csv =
    head && (await catalog.csvOf(head, { signal, withoutIcon: true }).catch(unlessMalformed));
  const apis = valuesOf(head?.properties ?? [], 'olm.gvk').map((api) => `${api.kind}.${api.group}`);
  // Metadata is free-form, whatever its type says.
  const { displayName, provider, keywords } = csv?.spec ?? {};
  return {
    package: pkg.name,
    version: head?.version ?? '',
    defaultChannel: pkg.defaultChannel,
    channels: pkg.channels.map(({ name }) => name),
    displayName: textOf(displayName),
    provider: textOf(provider?.name),
    summary: textOf(csv?.metadata.annotations?.description),
    keywords: Array.isArray(keywords) ? keywords.map(textOf) : [],
    apis: [...new Set(apis)],
    deprecation: pkg.deprecation,
  };
}

function unlessMalformed(error: unknown): undefined {
  if (!(error instanceof CatalogError && error.code === 'CATALOG_INVALID')) throw error;
}

function distanceOf(result: SearchResult, words: readonly string[]): number {
  const { package: name, displayName, keywords, apis, provider, summary } = result;
  const fields = [name, displayName, keywords.join(' '), apis.join(' '), provider, summary];
  const folded = fields.map((field) => field.toLowerCase());
  let distance = 0;
  for (const word of words) {
    const index = folded.findIndex((field) => field.includes(word));
    if (index < 0) return Infinity;
    if (word !== name) distance += index + 1;
  }
  return distance;
}
