import { newestVersionFirst, type CatalogEntry } from '@olm-ts/api';
import { describeProblem, type Catalog } from '../catalog.ts';
import { CatalogError } from '../errors.ts';
import { listNames, quote } from '../wording.ts';

export interface GraphNode extends Pick<
  CatalogEntry,
  'name' | 'version' | 'replaces' | 'skips' | 'skipRange'
> {
  /** Upgrades pass over a skipped entry. It can be installed only by name. */
  readonly isSkipped: boolean;
  readonly deprecation?: string;
}

export interface UpgradeGraph {
  readonly package: string;
  readonly channel: string;
  readonly isDefault: boolean;
  readonly head: string;
  readonly deprecation?: string;
  /** The head and the chain that it replaces, in order. Then the other entries, newest first. */
  readonly nodes: readonly GraphNode[];
}

/** The upgrade graph of a channel, or of the package's default channel. */
export function upgradeGraph(catalog: Catalog, packageName: string, name?: string): UpgradeGraph {
  const pkg = catalog.packages.get(packageName);
  if (!pkg) throw missingPackage(catalog, packageName);
  name ??= pkg.defaultChannel;
  const channel = pkg.channels.find((each) => each.name === name);
  if (!channel) {
    const names = listNames(pkg.channels.map((each) => each.name));
    const message = `Package ${quote(pkg.name)} has no channel ${quote(name)}. Choose from: ${names}.`;
    throw new CatalogError('CATALOG_NO_MATCH', message);
  }

  const rest = new Map(channel.entries.map((entry) => [entry.name, entry]));
  const chain: CatalogEntry[] = [];
  for (let entry = rest.get(channel.head); entry; entry = rest.get(entry.replaces ?? '')) {
    chain.push(entry);
    rest.delete(entry.name);
  }
  const skipped = new Set(channel.entries.flatMap(({ skips = [] }) => skips));
  const others = [...rest.values()].sort((a, b) => newestVersionFirst(a.version, b.version));
  const nodes = [...chain, ...others].map((entry) => {
    const { name, version, replaces, skips, skipRange, deprecations } = entry;
    const deprecation = deprecations?.bundle;
    return { name, version, replaces, skips, skipRange, isSkipped: skipped.has(name), deprecation };
  });
  return {
    package: pkg.name,
    channel: name,
    isDefault: name === pkg.defaultChannel,
    head: channel.head,
    deprecation: channel.deprecation ?? pkg.deprecation,
    nodes,
  };
}

function missingPackage({ packages, problems }: Catalog, name: string): CatalogError {
  const problem = problems.find((each) => each.package === name);
  if (problem) return new CatalogError('CATALOG_INVALID', describeProblem(problem));
  const similar = [...packages.keys()].filter((each) => each.includes(name.toLowerCase()));
  const remedy =
    similar.length > 0 ? `Did you mean ${listNames(similar)}?` : 'Search it for the name.';
  return new CatalogError(
    'CATALOG_NO_MATCH',
    `The catalog has no package ${quote(name)}. ${remedy}`,
  );
}
