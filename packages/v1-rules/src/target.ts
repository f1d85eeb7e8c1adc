// Which bundle an extension should run next.
import {
  formatSelector,
  InvalidSelectorError,
  matchesSelector,
  OLM_V1_GROUP,
  parseTolerantVersion,
  V1_LABELS,
  type CatalogEntry,
  type ClusterCatalog,
  type ClusterExtension,
} from '@olm-ts/api';
import { contentHash } from '@olm-ts/naming';
import { chooseBundle, parseVersionConstraint, type ExtensionRequest } from '@olm-ts/resolver/v1';
import { inlineOf } from './config.ts';
import type { ExtensionRecord, Release } from './record.ts';
import { Setback } from './setback.ts';

/** A ClusterCatalog, and what has been read of it. With neither content nor problem, it is loading. */
export interface ObservedCatalog {
  readonly source: ClusterCatalog;
  readonly catalog?: { readonly entries: readonly CatalogEntry[]; readonly digest?: string };
  readonly problem?: string;
}

/** A bundle of a catalog. */
export interface Offer {
  readonly from: ObservedCatalog;
  readonly entry: CatalogEntry;
}

export type Target =
  | ({ readonly kind: 'offer' } & Offer)
  /** No catalog is left, and the installed bundle is what the spec asks for. */
  | { readonly kind: 'stay' }
  /** A catalog that could change the choice has yet to be read. That is no news. */
  | { readonly kind: 'loading'; readonly setback: Setback }
  | { readonly kind: 'none'; readonly setback: Setback };

/** All that resolution needs of a record. */
interface Recorded {
  readonly current: Pick<Release, 'name' | 'version'>;
}

/** The longest label value. */
const MAX_NAME = 63;
/** How long one upgrade is given to run, before the next is taken all the same. */
const STEP_PATIENCE_MS = 10 * 60_000;

function selectorProblem({ spec }: ClusterExtension): string | undefined {
  try {
    return void formatSelector(spec.source.catalog?.selector ?? {});
  } catch (error) {
    if (error instanceof InvalidSelectorError) return error.message;
    throw error;
  }
}

/** The catalogs that an extension may install from, as the resolver takes them. */
export function selectedCatalogs(extension: ClusterExtension, all: readonly ObservedCatalog[]) {
  if (selectorProblem(extension)) return [];
  const { selector = {} } = extension.spec.source.catalog ?? {};
  return all.flatMap((from) => {
    const { name, labels } = from.source.metadata;
    const { priority = 0, availabilityMode } = from.source.spec;
    const isSelected =
      availabilityMode !== 'Unavailable' &&
      matchesSelector(selector, { ...labels, [V1_LABELS.catalogName]: name });
    return isSelected ? { name, priority, entries: from.catalog?.entries ?? [], from } : [];
  });
}

/** The bundle that upgrades start from. A restore from backup loses the status, but not the record. */
export function installedBundle({ status }: ClusterExtension, record: Recorded | undefined) {
  const bundle = status?.install?.bundle ?? (status?.conditions ? undefined : record?.current);
  return bundle && { name: bundle.name, version: bundle.version };
}

/** Whether the extension's `version` admits this one. */
export function isWantedVersion({ spec }: ClusterExtension, version: string): boolean {
  const range = spec.source.catalog?.version;
  const parsed = parseTolerantVersion(version);
  return !range || (!!parsed && !!parseVersionConstraint(range)?.includes(parsed));
}

function remedyFor(reason: string, request: ExtensionRequest, hasCatalogs: boolean): string {
  if (reason === 'InvalidRange') return 'Correct spec.source.catalog.version.';
  if (reason === 'Ambiguous')
    return 'Give one of them a higher spec.priority, or choose one with spec.source.catalog.selector.';
  if (!hasCatalogs) return 'Add a ClusterCatalog that spec.source.catalog.selector matches.';
  return request.installed && request.upgradeConstraintPolicy !== 'SelfCertified'
    ? 'Choose a version that the catalog upgrades to from the installed one, or set upgradeConstraintPolicy to SelfCertified.'
    : 'Check the packageName, version and channels against "olm-run catalog" for that image.';
}

/** Chooses among `all` the ClusterCatalogs. `admits` may leave bundles out. */
export function chooseTarget(
  extension: ClusterExtension,
  record: Recorded | undefined,
  all: readonly ObservedCatalog[],
  admits?: ExtensionRequest['admits'],
): Target {
  if (extension.metadata.name.length > MAX_NAME) {
    const message = `The name labels the extension's objects, so it may have at most ${MAX_NAME} characters. Create it under a shorter one.`;
    return { kind: 'none', setback: new Setback('InvalidName', message, { progress: 'Blocked' }) };
  }
  if (!record && extension.metadata.finalizers?.some((each) => each.startsWith(OLM_V1_GROUP))) {
    const message =
      "Upstream's OLM v1 installed this extension, and deleting it would delete its custom resources. Start upstream's controller again to manage it.";
    return { kind: 'none', setback: new Setback('Unmanaged', message, { progress: 'Blocked' }) };
  }
  const flaw = selectorProblem(extension);
  if (flaw) {
    const message = `desired catalog selector is invalid: ${flaw}`;
    return {
      kind: 'none',
      setback: new Setback('InvalidSelector', message, { progress: 'Blocked' }),
    };
  }
  const installed = installedBundle(extension, record);
  const request = { packageName: '', ...extension.spec.source.catalog, installed, admits };
  const catalogs = selectedCatalogs(extension, all);
  // One that has lost its record first takes back what runs, which an upgrade is then checked against.
  const isLost = !record && installed !== undefined;
  const running =
    isLost &&
    chooseBundle(
      { ...request, channels: [], admits: (it) => it.name === installed.name },
      catalogs,
    );
  const choice = running && running.ok ? running : chooseBundle(request, catalogs);
  const toBeat = choice.ok && (!isLost || choice === running) ? choice.catalog.priority : -Infinity;
  const unread = catalogs.filter(({ from, priority }) => !from.catalog && priority >= toBeat);
  const blocker = unread.find(({ from }) => from.problem) ?? unread[0];
  if (blocker) {
    const { problem } = blocker.from;
    const cause = problem ? `cannot be read: ${problem}` : 'is still loading.';
    const remedy = problem && 'Mend it, or leave it out with spec.source.catalog.selector.';
    const message = `ClusterCatalog ${blocker.name}, which may have package "${request.packageName}", ${cause}`;
    const setback = new Setback('CatalogUnavailable', message, { remedy });
    return { kind: problem ? 'none' : 'loading', setback };
  }
  if (choice.ok) return { kind: 'offer', from: choice.catalog.from, entry: choice.entry };
  if (catalogs.length === 0 && record && isWantedVersion(extension, record.current.version))
    return { kind: 'stay' };
  const remedy = remedyFor(choice.reason, request, catalogs.length > 0);
  return { kind: 'none', setback: new Setback('ResolutionFailed', choice.message, { remedy }) };
}

/** Whether a release is of that bundle. */
export function isReleaseOf(release: Release, { name, version, image }: CatalogEntry): boolean {
  return release.name === name && release.version === version && release.image === image;
}

/** Whether a release has the configuration that the extension asks for. */
export function hasConfigOf(release: Release, extension: ClusterExtension): boolean {
  return contentHash(release.config) === contentHash(inlineOf(extension));
}

/** The `basis` of a release that is chosen now. */
export function basisOf({ spec }: ClusterExtension, { from }: Offer): string {
  return contentHash([spec, from.catalog?.digest]);
}

/**
 * How much longer the next upgrade waits for the one under way to run, since each step of a channel
 * may be a migration. An edit, or a fix that was published since, does not wait.
 */
export function stepWaitMs(
  extension: ClusterExtension,
  { current, previous }: ExtensionRecord,
  next: Offer,
  now: Date,
): number {
  if (previous.length === 0 || current.basis !== basisOf(extension, next)) return 0;
  return Math.max(Date.parse(current.since) + STEP_PATIENCE_MS - now.getTime(), 0);
}
