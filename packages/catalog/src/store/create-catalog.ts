import { byName, type CatalogEntry, type ClusterServiceVersion, type Manifest } from '@olm-ts/api';
import type {
  BundleName,
  Catalog,
  CatalogPackage,
  CatalogProblem,
  Icon,
  ReadOptions,
} from '../catalog.ts';
import type { Budget } from '../limits.ts';

/** A resolver notes each property again for every channel that its bundle is in. */
const CLAIM_BYTES = 48;

/** Reads what is not kept in memory. Each kind of catalog has its own. */
export interface Content extends Pick<Catalog, 'manifestsOf' | 'csvOf' | 'documents' | 'close'> {
  packageIconOf?(packageName: string): Promise<Icon | undefined>;
}

export function createCatalog(
  unordered: readonly CatalogPackage[],
  problems: readonly CatalogProblem[],
  content: Content,
  budget: Budget,
): Catalog {
  const ordered = unordered.toSorted(byName);
  const packages = new Map(ordered.map((pkg) => [pkg.name, pkg]));
  const entries = ordered.flatMap(({ channels }) => channels.flatMap(({ entries }) => entries));
  budget.keep(CLAIM_BYTES * entries.reduce((sum, { properties }) => sum + properties.length, 0));

  async function iconOf(packageName: string, options?: ReadOptions) {
    const pkg = packages.get(packageName);
    const head = pkg && defaultHeadOf(pkg);
    if (!head) return undefined;
    const icon = await content.packageIconOf?.(packageName);
    return icon ?? (await content.csvOf(head, options))?.spec.icon?.[0];
  }

  return {
    entries,
    ...(budget.meter && { meter: budget.meter }),
    packages,
    problems,
    manifestsOf: content.manifestsOf.bind(content),
    csvOf: content.csvOf.bind(content),
    iconOf,
    ...(content.documents && { documents: content.documents.bind(content) }),
    close: content.close.bind(content),
  };
}

export function defaultHeadOf({ channels, defaultChannel }: CatalogPackage) {
  const channel = channels.find(({ name }) => name === defaultChannel);
  return channel?.entries.find(({ name }) => name === channel.head);
}

export function bundleKey({ package: packageName, name }: Omit<BundleName, 'channel'>): string {
  return `${packageName}/${name}`;
}

export function csvAmong(manifests: readonly Manifest[]): ClusterServiceVersion | undefined {
  const csv: unknown = manifests.find(
    ({ kind, spec }) => kind === 'ClusterServiceVersion' && spec != null,
  );
  return csv as ClusterServiceVersion | undefined;
}

/** `undefined` without any notice, so that most entries hold no object for them. */
export function deprecationsOf(
  notices: NonNullable<CatalogEntry['deprecations']>,
): CatalogEntry['deprecations'] {
  const given = Object.entries(notices).filter(([, message]) => message);
  return given.length > 0 ? Object.fromEntries(given) : undefined;
}
