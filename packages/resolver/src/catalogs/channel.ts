import {
  byName,
  getOrCreate,
  InvalidRangeError,
  parseRange,
  type CatalogEntry,
  type VersionRange,
} from '@olm-ts/api';
import { listSome } from '../explain/wording.ts';
import { traitsOf } from '../properties.ts';
import type { InstalledOperator } from '../request.ts';

export interface Channel {
  readonly package: string;
  readonly name: string;
  readonly isDefault: boolean;
  readonly entries: readonly CatalogEntry[];
  /** From the head backwards, without skipped entries. Empty if the channel is broken. */
  readonly ordered: readonly CatalogEntry[];
  /** Why the entries have no order. */
  readonly defect?: string;
}

/** Orders a channel by its edges. Version numbers play no part. */
export function orderChannel(
  entries: readonly CatalogEntry[],
): Pick<Channel, 'ordered' | 'defect'> {
  const skipped = new Set(entries.flatMap(({ skips }) => skips ?? []));
  const replaced = new Set(entries.map(({ replaces }) => replaces));
  const heads = entries.filter(({ name }) => !skipped.has(name) && !replaced.has(name));
  if (heads.length !== 1) {
    const names = heads.sort(byName).map(({ name }) => name);
    const defect = names.length > 0 ? `it has several heads, ${listSome(names)}` : 'it has no head';
    return { ordered: [], defect };
  }

  const named = new Map(entries.map((entry) => [entry.name, entry]));
  const chain = new Set<CatalogEntry>();
  for (let entry = heads[0]; entry; entry = named.get(entry.replaces ?? '')) {
    if (chain.has(entry)) return { ordered: [], defect: `it has a cycle through ${entry.name}` };
    chain.add(entry);
  }
  return { ordered: [...chain].filter(({ name }) => !skipped.has(name)) };
}

const skipRanges = new WeakMap<CatalogEntry, Pick<VersionRange, 'includes'>>();
const NO_VERSIONS = { includes: () => false };

/** Whether `entry` has an upgrade edge from `current`. */
export function succeeds(entry: CatalogEntry, current: InstalledOperator): boolean {
  return entry.replaces === current.name || skipsOver(entry, current);
}

/** Whether the `skips` or the `skipRange` of `entry` covers `current`. */
export function skipsOver(entry: CatalogEntry, current: InstalledOperator): boolean {
  if (entry.skips?.includes(current.name)) return true;
  const { skipRange } = entry;
  const { version } = traitsOf(current);
  if (!skipRange || !version) return false;
  return getOrCreate(skipRanges, entry, () => parseSkipRange(skipRange)).includes(version);
}

function parseSkipRange(text: string) {
  try {
    return parseRange(text);
  } catch (error) {
    // Published catalogs have invalid ones, which OLM treats as absent.
    if (error instanceof InvalidRangeError) return NO_VERSIONS;
    throw error;
  }
}
