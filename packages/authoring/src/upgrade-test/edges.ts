import { ANNOTATIONS, parseRange, parseVersion, type CatalogEntry } from '@olm-ts/api';
import type { Bundle } from '@olm-ts/bundle';
import type { Catalog, ChannelEntry } from '@olm-ts/catalog';
import { addEntry } from '../catalog/add-entry.ts';

function leadsFrom({ replaces, skips, skipRange }: ChannelEntry, old: CatalogEntry): boolean {
  if (replaces === old.name || skips?.includes(old.name)) return true;
  const version = parseVersion(old.version);
  return Boolean(skipRange && version && parseRange(skipRange).includes(version));
}

/**
 * The entries from which a cluster can upgrade straight to a bundle. If the catalog lists the bundle,
 * its edges count. If not, those that `addBundle` would write do.
 */
export function predecessorsOf(catalog: Pick<Catalog, 'packages'>, bundle: Bundle): CatalogEntry[] {
  const { metadata, spec } = bundle.csv;
  const channels = catalog.packages.get(bundle.package)?.channels ?? [];
  const all = channels.flatMap(({ entries }) => entries);
  const ranks = new Map(
    [...all, { name: metadata.name, version: spec.version ?? '' }].flatMap(({ name, version }) => {
      const parsed = parseVersion(version);
      return parsed ? [[name, { ...parsed, release: '' }] as const] : [];
    }),
  );
  const declared = {
    name: metadata.name,
    replaces: spec.replaces || undefined,
    skips: spec.skips,
    skipRange: metadata.annotations?.[ANNOTATIONS.skipRange],
  };
  const listed = all.filter(({ name }) => name === metadata.name);
  const own = channels.filter(({ name }) => bundle.channels.includes(name));
  const edges: ChannelEntry[] =
    listed.length > 0
      ? listed
      : (own.length > 0 ? own : channels).flatMap(({ entries }) =>
          addEntry(entries, declared, ranks).slice(-1),
        );
  // A Subscription may change channel, so an edge counts from an entry of any of them.
  const found = all.filter(
    (old) => old.name !== metadata.name && edges.some((edge) => leadsFrom(edge, old)),
  );
  return [...new Map(found.map((entry) => [entry.name, entry])).values()];
}
