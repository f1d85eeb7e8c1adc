import { byName, compareText, getOrCreate, groupBy, type CatalogEntry } from '@olm-ts/api';
import type { Budget } from '../budget.ts';
import type { Constraint } from '../conflict.ts';
import type { Requirement } from '../constraints/requirement.ts';
import { textOf, traitsOf } from '../properties.ts';
import { orderChannel, type Channel } from './channel.ts';

/** The entries of one channel that meet a requirement, best first. */
export interface ChannelMatches {
  readonly channel: Channel;
  readonly entries: readonly CatalogEntry[];
}

const MAX_REMEMBERED_REQUIREMENTS = 5000;
/** The field of each property type that providers are looked up by. */
const INDEXED_FIELDS = new Map([
  ['olm.gvk', 'kind'],
  ['olm.label', 'label'],
]);

const indexes = new WeakMap<readonly CatalogEntry[], CatalogIndex>();

export function indexOf(entries: readonly CatalogEntry[]): CatalogIndex {
  return getOrCreate(indexes, entries, () => new CatalogIndex(entries));
}

/** Look-ups in one catalog. Each part is built when it is first asked for. */
export class CatalogIndex {
  readonly #packages: Map<string, CatalogEntry[]>;
  readonly #channels = new Map<string, Channel[]>();
  readonly #matches = new Map<string, ChannelMatches[]>();
  #providers: Map<string, Set<string>> | undefined;

  constructor(entries: readonly CatalogEntry[]) {
    this.#packages = groupBy(entries, (entry) => entry.package);
  }

  get packages(): string[] {
    return [...this.#packages.keys()];
  }

  /** The default channel first, the rest by name. */
  channelsOf(packageName: string): readonly Channel[] {
    const all = this.#packages.get(packageName);
    if (!all) return [];
    return getOrCreate(this.#channels, packageName, () =>
      [...groupBy(all, (entry) => entry.channel)]
        .map(([name, entries]) => ({
          package: packageName,
          name,
          isDefault: entries.some((entry) => entry.defaultChannel === name),
          entries: entries.sort(byName),
          ...orderChannel(entries),
        }))
        .sort(byPreference),
    );
  }

  /** What meets a requirement, best first. A broken channel counts if any of its entries does. */
  async matching(requirement: Requirement, budget: Budget): Promise<readonly ChannelMatches[]> {
    const known = this.#matches.get(requirement.key);
    if (known) return known;

    const matches: ChannelMatches[] = [];
    for (const name of this.#shortlist(requirement.constraint) ?? this.packages) {
      for (const channel of this.channelsOf(name)) {
        const entries = [];
        for (const entry of channel.defect ? channel.entries : channel.ordered) {
          budget.spend(1);
          if (budget.mayBeDue) await budget.pauseIfDue();
          if (requirement.matches(traitsOf(entry), budget)) entries.push(entry);
        }
        if (entries.length > 0) matches.push({ channel, entries });
      }
    }
    matches.sort((a, b) => byPreference(a.channel, b.channel));
    if (this.#matches.size >= MAX_REMEMBERED_REQUIREMENTS) this.#matches.clear();
    this.#matches.set(requirement.key, matches);
    return matches;
  }

  /** The only packages that could meet a constraint, or undefined if any could. */
  #shortlist(constraint: Constraint): Iterable<string> | undefined {
    switch (constraint.kind) {
      case 'package':
        return [constraint.package];
      case 'api':
        return this.#providersOf(constraint.api.kind);
      case 'label':
        return this.#providersOf(constraint.label);
      case 'all':
        return constraint.constraints.map((child) => this.#shortlist(child)).find(Boolean);
      case 'any': {
        const lists = constraint.constraints.map((child) => this.#shortlist(child));
        if (!lists.every((list) => list !== undefined)) return undefined;
        return new Set(lists.flatMap((list) => [...list]));
      }
      default:
        return undefined;
    }
  }

  #providersOf(kindOrLabel: string): Iterable<string> {
    this.#providers ??= indexProviders(this.#packages);
    return this.#providers.get(kindOrLabel) ?? [];
  }
}

function indexProviders(packages: ReadonlyMap<string, readonly CatalogEntry[]>) {
  const providers = new Map<string, Set<string>>();
  for (const [name, entries] of packages) {
    for (const { properties } of entries) {
      for (const { type, value } of properties) {
        const field = INDEXED_FIELDS.get(type);
        if (field) getOrCreate(providers, textOf(value, field), () => new Set<string>()).add(name);
      }
    }
  }
  return providers;
}

function byPreference(a: Channel, b: Channel): number {
  return (
    Number(b.isDefault) - Number(a.isDefault) || compareText(a.package, b.package) || byName(a, b)
  );
}
