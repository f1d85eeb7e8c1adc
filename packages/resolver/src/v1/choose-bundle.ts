import {
  compareText,
  compareVersions,
  getOrCreate,
  groupBy,
  parseVersion,
  type CatalogEntry,
  type Version,
} from '@olm-ts/api';
import { succeeds } from '../catalogs/channel.ts';
import { traitsOf } from '../properties.ts';
import { parseVersionConstraint } from './version-constraint.ts';

/** A ClusterCatalog that an extension's selector matches. */
export interface ExtensionCatalog {
  readonly name: string;
  /** Defaults to 0. */
  readonly priority?: number | undefined;
  /** Indexed once per array: pass the same one again, and a new one when the content changes. */
  readonly entries: readonly CatalogEntry[];
}

/** A ClusterExtension's `spec.source.catalog`, and what it has installed. */
export interface ExtensionRequest {
  readonly packageName: string;
  readonly version?: string | undefined;
  /** Unset or empty means all. */
  readonly channels?: readonly string[] | undefined;
  readonly upgradeConstraintPolicy?: 'CatalogProvided' | 'SelfCertified' | undefined;
  readonly installed?: { readonly name: string; readonly version: string } | undefined;
  /** Leaves out the bundles for which it is false. */
  readonly admits?: ((entry: CatalogEntry) => boolean) | undefined;
}

/** The bundle to run. A failure's `message` has OLM v1's words and no more, since tools match it. */
export type BundleChoice<C extends ExtensionCatalog = ExtensionCatalog> =
  | { readonly ok: true; readonly catalog: C; readonly entry: CatalogEntry }
  | {
      readonly ok: false;
      readonly reason: 'InvalidRange' | 'NotFound' | 'Ambiguous';
      readonly message: string;
    };

const packages = new WeakMap<readonly CatalogEntry[], Map<string, CatalogEntry[]>>();

/** A catalog's entries of one package. */
export function entriesOf({ entries }: ExtensionCatalog, packageName: string): CatalogEntry[] {
  const index = getOrCreate(packages, entries, () => groupBy(entries, (entry) => entry.package));
  return index.get(packageName) ?? [];
}

/** Build metadata orders the releases of one version as pre-releases are ordered. None is lowest. */
function compareReleases(a: Version, b: Version): number {
  const [left, right] = [a, b].map(({ build }) => parseVersion(`0.0.0-${build.join('.')}`));
  return left && right ? compareVersions(left, right) : Number(!!left) - Number(!!right);
}

const isDeprecated = ({ deprecations }: CatalogEntry) => Number(deprecations?.bundle !== undefined);

function bestIn(
  catalog: ExtensionCatalog,
  request: ExtensionRequest,
  isInRange: (version: Version) => boolean,
): CatalogEntry | undefined {
  const { channels = [], installed, admits = () => true } = request;
  const entries = entriesOf(catalog, request.packageName);
  const current = request.upgradeConstraintPolicy !== 'SelfCertified' &&
    installed && { ...installed, properties: [] };
  // An edge counts in whichever channel it is.
  const successors = new Set(
    entries.filter((entry) => current && succeeds(entry, current)).map(({ name }) => name),
  );
  const candidates = entries.flatMap((entry) => {
    const { version } = traitsOf(entry);
    const isWanted =
      version &&
      (channels.length === 0 || channels.includes(entry.channel)) &&
      (!current || entry.version === current.version || successors.has(entry.name)) &&
      isInRange(version) &&
      admits(entry);
    return isWanted ? { entry, version } : [];
  });
  return candidates.sort(
    (a, b) =>
      isDeprecated(a.entry) - isDeprecated(b.entry) ||
      compareVersions(b.version, a.version) ||
      compareReleases(b.version, a.version) ||
      compareText(a.entry.name, b.entry.name),
  )[0]?.entry;
}

function failureMessage(request: ExtensionRequest, tied: readonly string[]): string {
  const { installed, packageName, version, channels = [] } = request;
  return [
    installed && `error upgrading from currently installed version "${installed.version}":`,
    `${tied.length > 0 ? 'found bundles' : 'no bundles found'} for package "${packageName}"`,
    version && `matching version "${version}"`,
    channels.length > 0 && `in channels [${channels.join(' ')}]`,
    tied.length > 0 && `in multiple catalogs with the same priority [${tied.join(' ')}]`,
  ]
    .filter(Boolean)
    .join(' ');
}

/**
 * Chooses an extension's bundle: the highest version that one catalog offers, undeprecated first.
 * An installed extension moves by at most one edge of the upgrade graph, unless it is SelfCertified.
 */
export function chooseBundle<C extends ExtensionCatalog>(
  request: ExtensionRequest,
  catalogs: readonly C[],
): BundleChoice<C> {
  const { version } = request;
  const range = version ? parseVersionConstraint(version) : { includes: () => true };
  if (!range) {
    const message = `desired version range "${version}" is invalid`;
    return { ok: false, reason: 'InvalidRange', message };
  }
  const offers = catalogs.flatMap((catalog) => {
    const entry = bestIn(catalog, request, (each) => range.includes(each));
    return entry ? { catalog, priority: catalog.priority ?? 0, entry } : [];
  });
  type Offer = (typeof offers)[number];
  // Versions are not compared between catalogs.
  const order = (a: Offer, b: Offer) =>
    isDeprecated(a.entry) - isDeprecated(b.entry) || b.priority - a.priority;
  const [best] = offers.sort(order);
  if (!best) return { ok: false, reason: 'NotFound', message: failureMessage(request, []) };
  const tied = offers.filter((each) => order(each, best) === 0).map(({ catalog }) => catalog.name);
  if (tied.length === 1) return { ok: true, catalog: best.catalog, entry: best.entry };
  return { ok: false, reason: 'Ambiguous', message: failureMessage(request, tied.sort()) };
}
