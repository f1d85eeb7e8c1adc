import { compareVersions, parseVersion, type Version } from '@olm-ts/api';
import type { ChannelEntry } from '@olm-ts/catalog';
import { headsOf } from '@olm-ts/catalog/fbc';

export type Rank = Version & { readonly release: string };

/** Orders by version, and then by release, whose parts compare like those of a prerelease. */
export function compareRanks(a: Rank, b: Rank): number {
  const [left, right] = [a, b].map(({ release }) => parseVersion(`0.0.0-${release}`));
  const byRelease = left && right ? compareVersions(left, right) : Number(!right) - Number(!left);
  return compareVersions(a, b) || byRelease;
}

/**
 * Puts a bundle in a channel. One that names nothing to replace goes where its version belongs: a
 * newer one replaces the head, and an older one joins the chain below, so no edge is a downgrade.
 */
export function addEntry(
  entries: readonly ChannelEntry[],
  entry: ChannelEntry,
  ranks: ReadonlyMap<string, Rank>,
): ChannelEntry[] {
  const byName = new Map(entries.map((each) => [each.name, each]));
  const rank = ranks.get(entry.name);
  const isNewer = ({ name }: ChannelEntry) => {
    const other = ranks.get(name);
    return rank && other && compareRanks(other, rank) > 0;
  };

  // The oldest entry of the chain that is still newer, and what that one replaces.
  let above: ChannelEntry | undefined;
  let below = headsOf(entries)[0];
  for (let next = byName.get(below ?? ''); next && isNewer(next); next = byName.get(below ?? '')) {
    byName.delete(next.name);
    [above, below] = [next, next.replaces];
  }
  const isSkipped = entries.some(({ skips }) => skips?.includes(entry.name));
  if (isSkipped || below === entry.name) return [...entries, entry];

  // OLM follows no edge out of a skipped entry, so the chain goes on from the first that is not.
  const skipped = new Set(entry.skips);
  while (below && skipped.delete(below)) below = byName.get(below)?.replaces;
  const { name, replaces = below, ...edges } = entry;
  return [
    ...entries.map((each) => (each === above ? { ...each, replaces: name } : each)),
    { name, ...(replaces && { replaces }), ...edges },
  ];
}
