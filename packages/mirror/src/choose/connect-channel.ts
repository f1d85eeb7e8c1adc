import type { CatalogEntry } from '@olm-ts/api';
import { orderChannel, succeeds } from '@olm-ts/resolver';

/** The entries that skip each name. */
export function skippersIn(channel: readonly CatalogEntry[]): Map<string, CatalogEntry[]> {
  const skippers = new Map<string, CatalogEntry[]>();
  for (const entry of channel) {
    for (const name of entry.skips ?? [])
      skippers.set(name, [...(skippers.get(name) ?? []), entry]);
  }
  return skippers;
}

/**
 * A valid channel of the `wanted` entries and the fewest others that lead from each to the newest.
 * No upgrade is invented: `replaces` is only pointed at a version that the entry had an edge from.
 */
export function connectChannel(
  channel: readonly CatalogEntry[],
  wanted: ReadonlySet<string>,
): CatalogEntry[] {
  const kept = new Set(channel.filter(({ name }) => wanted.has(name)));
  if (kept.size < 2) return [...kept];

  // A skipped entry is off the chain, and hangs on one that skips it.
  const skippers = skippersIn(channel);
  for (const { name } of kept) {
    const candidates = skippers.get(name) ?? [];
    if (candidates[0] && !candidates.some((entry) => kept.has(entry))) kept.add(candidates[0]);
  }

  const chain = orderChannel(channel).ordered.toReversed();
  const stops = chain.flatMap((entry, index) => (kept.has(entry) ? [index] : []));
  const connected: CatalogEntry[] = [];
  let reached = -1;
  for (const stop of stops) {
    while (reached < stop) {
      const from = chain[reached];
      let next = stop;
      while (from && next > reached + 1 && !leadsTo(from, chain[next])) next--;
      const entry = chain[next];
      if (entry) connected.push(from ? replacing(entry, from) : entry);
      reached = next;
    }
  }
  return [...[...kept].filter(({ name }) => skippers.has(name)), ...connected];
}

function leadsTo(from: CatalogEntry, to: CatalogEntry | undefined): boolean {
  return to !== undefined && succeeds(to, from);
}

/** The version that it replaced becomes one that it skips, so a cluster that runs it still upgrades. */
function replacing(entry: CatalogEntry, { name }: CatalogEntry): CatalogEntry {
  const { replaces, skips = [] } = entry;
  if (replaces === name) return entry;
  return { ...entry, replaces: name, skips: replaces ? [...new Set([...skips, replaces])] : skips };
}
