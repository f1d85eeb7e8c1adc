import {
  compareVersions,
  FIELD_LIMITS,
  formatVersion,
  parseVersion,
  type CatalogEntry,
} from '@olm-ts/api';
import Range from 'semver/classes/range.js';
import { succeeds, type Channel } from '../catalogs/channel.ts';
import { traitsOf } from '../properties.ts';
import type { InstalledOperator } from '../request.ts';

/** A Subscription's `version`. People write it, so it follows npm's grammar and not OLM's. */
export class VersionPin {
  readonly text: string;
  readonly #range: Range;

  /** @throws TypeError if the text is neither a version nor a range, or is too long. */
  constructor(text: string) {
    // Every version is tested against every alternative.
    if (text.length > FIELD_LIMITS.version) throw new TypeError('The range is too long.');
    this.text = text;
    this.#range = new Range(text, { includePrerelease: true });
  }

  includes(operator: InstalledOperator): boolean {
    const { version } = traitsOf(operator);
    return version !== undefined && this.#range.test(formatVersion(version));
  }

  /** Whether this is one exact version, older than what runs. */
  rollsBack(current: InstalledOperator): boolean {
    return this.#compareExact(current) < 0;
  }

  isExactlyNewerThan(current: InstalledOperator): boolean {
    return this.#compareExact(current) > 0;
  }

  /** Zero also if this is a range. */
  #compareExact(current: InstalledOperator): number {
    const exact = parseVersion(this.text.trim().replace(/^=?\s*v?/, ''));
    const { version } = traitsOf(current);
    return exact && version ? compareVersions(exact, version) : 0;
  }

  /** The entries in range, newest first. Skipped ones, often withdrawn for a fault, come last. */
  select({ entries, ordered }: Channel): CatalogEntry[] {
    const newestIn = (list: readonly CatalogEntry[]) =>
      list.filter((entry) => this.includes(entry)).sort(newestFirst);
    return [...new Set([...newestIn(ordered), ...newestIn(entries)])];
  }

  /** The next hops that stay in the range or, from outside it, lead into it. */
  successors(channel: Channel, current: InstalledOperator): CatalogEntry[] {
    if (this.includes(current)) {
      return channel.ordered.filter((entry) => succeeds(entry, current) && this.includes(entry));
    }
    const useful = new Set(this.select(channel));
    for (const target of useful) {
      for (const entry of channel.ordered) {
        if (succeeds(target, entry) && newestFirst(target, entry) < 0) useful.add(entry);
      }
    }
    return [...useful].filter(
      (entry) => succeeds(entry, current) && newestFirst(entry, current) < 0,
    );
  }

  /** The newest entry that is out of range and newer than `operator`. */
  beyond(channels: readonly Channel[], operator: InstalledOperator): CatalogEntry | undefined {
    const entries = channels.flatMap(({ ordered }) => ordered).sort(newestFirst);
    const [newest] = entries;
    return newest && !this.includes(newest) && newestFirst(newest, operator) < 0
      ? newest
      : undefined;
  }
}

/** Whether a version meets a Subscription's `version`. None meets one that is malformed. */
export function isInVersionRange(version: string, range: string): boolean {
  try {
    return new VersionPin(range).includes({ name: '', version, properties: [] });
  } catch {
    return false;
  }
}

export function newestFirst(a: InstalledOperator, b: InstalledOperator): number {
  const [left, right] = [traitsOf(a).version, traitsOf(b).version];
  return left && right ? compareVersions(right, left) : Number(!left) - Number(!right);
}
