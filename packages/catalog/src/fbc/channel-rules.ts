import { parseRange } from '@olm-ts/api';
import { listNames, quote } from '../wording.ts';
import type { ChannelEntry } from './documents.ts';
import { headsOf } from './package-draft.ts';

/** Which rules a package must keep. */
export interface Rules {
  /** An image is served by the `opm` that it was built with, so its later rules apply only then. */
  readonly strict: boolean;
  /** Asks for neither one head in each channel nor a default channel. OLM v1 uses neither. */
  readonly ignoresHeads?: boolean | undefined;
}

/** What is wrong with a channel's entries and its upgrade graph. */
export function* checkChannel(
  entries: readonly ChannelEntry[],
  bundles: ReadonlySet<string>,
  { strict, ignoresHeads }: Rules,
): Generator<string, void, void> {
  if (entries.length === 0) return yield 'has no entries. Add one, or remove the channel.';
  const byName = new Map<string, ChannelEntry>();
  for (const entry of entries) {
    const name = () => quote(entry.name);
    if (byName.has(entry.name)) yield `lists ${name()} twice. Remove one.`;
    byName.set(entry.name, entry);
    if (!bundles.has(entry.name)) yield `lists ${name()}, which has no olm.bundle. Add the bundle.`;
    if (entry.skips?.includes('')) yield `has an empty name in the skips of ${name()}. Remove it.`;
    const rangeProblem = strict && entry.skipRange && problemOfRange(entry.skipRange);
    if (rangeProblem) yield `has a bad skipRange for ${name()}. ${rangeProblem}`;
  }
  if (!ignoresHeads && byName.size === entries.length) yield* checkGraph(entries, byName, strict);
}

function problemOfRange(range: string): string | undefined {
  try {
    parseRange(range);
    return undefined;
  } catch (error) {
    return (error as Error).message;
  }
}

function* checkGraph(
  entries: readonly ChannelEntry[],
  byName: ReadonlyMap<string, ChannelEntry>,
  strict: boolean,
): Generator<string, void, void> {
  const heads = headsOf(entries);
  if (heads.length === 0) {
    return yield 'has no head: every entry is replaced or skipped by another. Break the cycle.';
  }
  if (heads.length > 1) {
    return yield `has several heads: ${listNames(heads)}. Make one replace or skip the others.`;
  }
  const skipped = new Set(entries.flatMap(({ skips = [] }) => skips));
  const chain = new Set<string>();
  for (let name = heads[0]; name && !skipped.has(name); name = byName.get(name)?.replaces) {
    if (chain.has(name)) {
      const cycle = [...chain].slice([...chain].indexOf(name));
      return yield `has entries that replace each other: ${listNames(cycle)}. Break the cycle.`;
    }
    chain.add(name);
  }
  const stranded = [...byName.keys()].filter((name) => !chain.has(name) && !skipped.has(name));
  if (strict && stranded.length > 0) {
    yield (
      `has stranded entries, with no upgrade path to the head: ${listNames(stranded)}. ` +
      'Make an entry on the path replace or skip them.'
    );
  }
}
