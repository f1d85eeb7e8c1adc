import { groupBy, type CatalogEntry } from '@olm-ts/api';
import { resolve } from '@olm-ts/resolver';
import { unresolvable } from '../errors.ts';
import { catalogsOf, Chooser, exactly, type PackageRequest } from './chooser.ts';
import { followUpgrades, runningEntry, type Installation } from './upgrades.ts';

export interface Wanted {
  /** With none, every package of `installations` is taken. */
  readonly packages: readonly PackageRequest[];
  readonly installations?: readonly Installation[];
}

export interface Choice {
  /** The smaller catalog. Each channel has one head, and each package a default channel. */
  readonly entries: readonly CatalogEntry[];
  readonly warnings: readonly string[];
}

/** A package whose default channel was left out gets the first that it still has. */
function withDefaultChannels(entries: readonly CatalogEntry[]): CatalogEntry[] {
  return [...groupBy(entries, (entry) => entry.package).values()].flatMap((own) => {
    const { channel = '' } =
      own.find((each) => each.channel === each.defaultChannel) ?? own[0] ?? {};
    return own.map((entry) => ({ ...entry, defaultChannel: channel }));
  });
}

/**
 * Chooses the bundles that some packages need: their versions, their dependencies, and the upgrades
 * from what is installed. It then resolves all of that again on the result alone.
 * @throws MirrorError `NOT_RESOLVABLE`
 */
export async function chooseBundles(
  source: readonly CatalogEntry[],
  { packages, installations = [] }: Wanted,
  signal?: AbortSignal,
): Promise<Choice> {
  const chooser = new Chooser(source, signal);
  for (const request of packages) {
    const failure = await chooser.addPackage(request);
    if (failure && !request.optional) throw unresolvable(failure);
    if (failure) chooser.warnings.add(`${request.package} is left out: ${failure}`);
  }
  // In one namespace they may have to agree on another version of a dependency. They need not share one.
  const named = packages.filter(({ optional, channel }) => !optional && channel !== '*');
  const together = named.map((each) => ({ ...each, ...defaultChannelOf(source, each) }));
  if (together.length > 1) await chooser.install(...together);

  const matters = (name: string) => packages.length === 0 || chooser.has(name);
  const ends = new Map<Installation, string[]>();
  for (const given of installations) {
    const subscriptions = given.subscriptions.map((each) => {
      const { version = each.version } = named.find((r) => r.package === each.package) ?? {};
      return { ...each, version };
    });
    const installation = { ...given, subscriptions };
    const { running, path, outcomes } = await followUpgrades(source, installation, matters, signal);
    for (const entry of [...running.map((each) => runningEntry(source, each)), ...path]) {
      if (entry) chooser.add(entry);
    }
    for (const { unreachable, outOfRange } of outcomes) {
      const stuck = unreachable ?? outOfRange;
      if (stuck) chooser.warnings.add(`In ${given.namespace}: ${stuck}`);
    }
    const reached = outcomes.filter(({ operator }) => path.some((e) => e.name === operator.name));
    ends.set(
      { ...given, subscriptions: running },
      reached.map(({ operator }) => operator.name),
    );
  }

  const finished = await chooser.finish();
  const entries = withDefaultChannels(finished.entries);
  if (entries.length === 0) {
    throw unresolvable('Nothing in the catalog was chosen. Name a package that it has.');
  }
  await prove(entries, finished.installable, ends, signal);
  return { entries, warnings: [...chooser.warnings] };
}

function defaultChannelOf(source: readonly CatalogEntry[], request: PackageRequest) {
  if (request.channel ?? request.version) return {};
  return { channel: source.find((entry) => entry.package === request.package)?.defaultChannel };
}

async function prove(
  entries: readonly CatalogEntry[],
  installable: readonly CatalogEntry[],
  ends: ReadonlyMap<Installation, readonly string[]>,
  signal: AbortSignal | undefined,
): Promise<void> {
  const remedy = 'Widen the range of the package that it names.';
  for (const entry of installable) {
    const request = { catalogs: catalogsOf(entries), subscriptions: [exactly(entry)] };
    const result = await resolve(request, { signal });
    if (result.ok) continue;
    throw unresolvable(
      `The smaller catalog cannot install ${entry.name}: ${result.message} ${remedy}`,
    );
  }
  for (const [installation, names] of ends) {
    const { path } = await followUpgrades(entries, installation, () => true, signal);
    const lost = names.find((name) => !path.some((entry) => entry.name === name));
    if (!lost) continue;
    throw unresolvable(
      `The smaller catalog does not take ${installation.namespace} to ${lost}. ${remedy}`,
    );
  }
}
