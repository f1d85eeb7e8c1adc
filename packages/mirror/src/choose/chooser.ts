import { getOrCreate, groupBy, type CatalogEntry } from '@olm-ts/api';
import { isInVersionRange, resolve, type SubscriptionRequest } from '@olm-ts/resolver';
import { connectChannel, skippersIn } from './connect-channel.ts';

export interface PackageRequest {
  readonly package: string;
  /** `*` is every channel. Unset, it is the default one, or with `version` every one in range. */
  readonly channel?: string | undefined;
  /** A range, all of whose versions are taken. Unset, it is the one that an install would get. */
  readonly version?: string | undefined;
  /** A warning, not an error, if it cannot be installed. */
  readonly optional?: boolean | undefined;
}

const channelKey = ({ package: name, channel }: CatalogEntry) => `${name}/${channel}`;

export const catalogsOf = (entries: readonly CatalogEntry[]) => [{ name: 'catalog', entries }];

/** The Subscription that installs this very entry. */
export function exactly({ package: name, channel, name: startingCSV }: CatalogEntry) {
  return { package: name, channel, startingCSV };
}

/** The bundles that have been chosen from one catalog, and what each has been proven to need. */
export class Chooser {
  readonly warnings = new Set<string>();
  readonly #entries: readonly CatalogEntry[];
  readonly #packages: Map<string, CatalogEntry[]>;
  readonly #channels: Map<string, CatalogEntry[]>;
  readonly #signal: AbortSignal | undefined;
  readonly #chosen = new Map<string, Set<string>>();
  /** Why each entry that was tried cannot be installed, or undefined if it can. */
  readonly #tried = new Map<string, string | undefined>();

  constructor(entries: readonly CatalogEntry[], signal: AbortSignal | undefined) {
    this.#entries = entries;
    this.#packages = groupBy(entries, (entry) => entry.package);
    this.#channels = groupBy(entries, channelKey);
    this.#signal = signal;
  }

  has(packageName: string): boolean {
    return this.#packages.get(packageName)?.some((e) => this.#chosen.has(channelKey(e))) ?? false;
  }

  add(entry: CatalogEntry): void {
    getOrCreate(this.#chosen, channelKey(entry), () => new Set<string>()).add(entry.name);
  }

  /** Adds what some Subscriptions would install, or says why they cannot. */
  async install(...subscriptions: SubscriptionRequest[]): Promise<string | undefined> {
    const request = { catalogs: catalogsOf(this.#entries), subscriptions };
    const result = await resolve(request, { signal: this.#signal });
    if (!result.ok) return result.message;
    for (const { entry } of result.install) this.add(entry);
    return undefined;
  }

  async #installExactly(entry: CatalogEntry): Promise<string | undefined> {
    const key = `${channelKey(entry)} ${entry.name}`;
    if (!this.#tried.has(key)) this.#tried.set(key, await this.install(exactly(entry)));
    return this.#tried.get(key);
  }

  /** Adds a package, and resolves to why none of it can be installed. */
  async addPackage(request: PackageRequest): Promise<string | undefined> {
    const { package: name, channel, version } = request;
    const own = this.#packages.get(name) ?? [];
    const isAsked = (entry: CatalogEntry) =>
      (channel === '*' ||
        entry.channel === (channel ?? (version ? entry.channel : entry.defaultChannel))) &&
      (!version || isInVersionRange(entry.version, version));
    const asked = groupBy(own.filter(isAsked), (entry) => entry.channel);
    // The resolver has the words for a package, a channel or a version that is not there.
    if (asked.size === 0) {
      return this.install({ package: name, version, ...(channel !== '*' && { channel }) });
    }

    const failures = [];
    for (const [channelName, entries] of asked) {
      const failure = await this.install({ package: name, channel: channelName, version });
      if (failure) failures.push(failure);
      else if (version) await this.#addRange(entries);
    }
    if (failures.length === asked.size) return failures[0];
    for (const failure of failures)
      this.warnings.add(`A channel of ${name} is left out: ${failure}`);
    return undefined;
  }

  /** A skipped version is taken only with one that skips it, since nothing else leads away from it. */
  async #addRange(inRange: readonly CatalogEntry[]): Promise<void> {
    const key = inRange[0] ? channelKey(inRange[0]) : '';
    const skippers = skippersIn(this.#channels.get(key) ?? []);
    const taken = new Set(inRange.filter(({ name }) => !skippers.has(name)));
    for (const { skips } of taken) {
      if (skips) for (const entry of inRange) if (skips.includes(entry.name)) taken.add(entry);
    }
    for (const entry of inRange) {
      if (!taken.has(entry) && this.#chosen.get(key)?.has(entry.name)) continue;
      const failure = taken.has(entry)
        ? await this.#installExactly(entry)
        : 'only a version outside the range upgrades it.';
      if (failure) this.warnings.add(`${entry.name} is left out of ${key}: ${failure}`);
    }
  }

  /** Connects each channel. A version that this adds may need more dependencies, and so on. */
  async finish(): Promise<{ entries: CatalogEntry[]; installable: CatalogEntry[] }> {
    for (;;) {
      const tried = this.#tried.size;
      const entries = [...this.#chosen].flatMap(([key, names]) =>
        connectChannel(this.#channels.get(key) ?? [], names),
      );
      const installable = [];
      for (const entry of entries)
        if (!(await this.#installExactly(entry))) installable.push(entry);
      if (this.#tried.size === tried) return { entries, installable };
    }
  }
}
