import type { CatalogEntry, ClusterServiceVersion } from '@olm-ts/api';
import { bundleFromManifests, pullBundle, type Bundle } from '@olm-ts/bundle';
import { loadCatalog, type Catalog } from '@olm-ts/catalog';
import type { PullOptions } from '@olm-ts/oci';
import { resolve, type Group } from '@olm-ts/resolver';
import { asInstalled } from '../cluster/snapshot.ts';
import { invalidOption, RunError } from '../errors.ts';
import { CHANNEL } from '../marks.ts';
import type { Task } from '../task.ts';
import type { BundleOptions } from './options.ts';

const OWN_CATALOG = 'bundle';

export interface Neighbourhood {
  readonly namespace: string;
  /** The CSVs of the namespace's other packages. */
  readonly csvs: readonly ClusterServiceVersion[];
  /** Whether OLM can see catalogs of the cluster, which may have what is missing here. */
  readonly hasOtherCatalogs: () => Promise<boolean>;
}

/** Finds what the bundle needs beyond what is installed, and reads it from the index. */
export async function fetchDependencies(
  task: Task,
  bundle: Bundle,
  around: Neighbourhood,
  { index, pull }: BundleOptions,
): Promise<Bundle[]> {
  const pullOptions = { ...pull, signal: task.signal };
  if (index !== undefined) task.step(`Resolving dependencies in ${index}`);
  const catalog = index === undefined ? undefined : await loadCatalog(index, pullOptions);
  try {
    const outcome = await resolveBundle(bundle, around, catalog, task.signal);
    if (!outcome.ok) {
      if (!catalog && (await around.hasOtherCatalogs())) return [];
      const hint = catalog
        ? ''
        : '\nTo install dependencies too, name their catalog with --index-image.';
      throw new RunError('NOT_RESOLVABLE', `${outcome.message}${hint}`);
    }
    const needed = outcome.install.filter(
      (each) => each.package !== bundle.package && !each.alreadyInstalled,
    );
    if (!catalog || needed.length === 0) return [];
    task.step(`Reading ${needed.map(({ name }) => name).join(', ')}`);
    return await Promise.all(needed.map(({ entry }) => readEntry(entry, catalog, pullOptions)));
  } finally {
    await catalog?.close();
  }
}

async function resolveBundle(
  bundle: Bundle,
  { namespace, csvs }: Neighbourhood,
  index: Catalog | undefined,
  signal: AbortSignal,
): Promise<Group> {
  const entry: CatalogEntry = {
    name: bundle.csv.metadata.name,
    package: bundle.package,
    channel: CHANNEL,
    defaultChannel: CHANNEL,
    version: bundle.csv.spec.version ?? '0.0.0',
    properties: bundle.properties,
  };
  const catalogs = [{ name: OWN_CATALOG, entries: [entry] as readonly CatalogEntry[] }];
  if (index) catalogs.push({ name: 'index', entries: index.entries });
  const subscriptions = [{ name: bundle.package, package: bundle.package, source: OWN_CATALOG }];
  const request = { namespace, catalogs, subscriptions, installed: asInstalled(csvs) };
  const result = await resolve(request, { signal });
  // A neighbour's own trouble is no reason to refuse this bundle.
  const own = result.groups.find((group) => group.subscriptions.length > 0);
  return own ?? { ...result, subscriptions: [], unmanaged: [] };
}

/** The bundle of a catalog's entry: its inline manifests, or else its image. */
export async function readEntry(
  entry: CatalogEntry,
  catalog: Catalog,
  pull: PullOptions,
): Promise<Bundle> {
  if (pull.checkImage && !entry.image && !catalog.digest) {
    throw invalidOption(
      `Neither ${entry.name} nor its catalog is an image, so it has no signature to check. ` +
        'Name a signed catalog image, or no signer.',
    );
  }
  // Only the bundle's own image can show who signed it.
  const mustPull = pull.checkImage && entry.image;
  const manifests = mustPull ? undefined : await catalog.manifestsOf(entry, pull);
  const bundle = manifests
    ? bundleFromManifests(manifests, { package: entry.package })
    : await pullBundle(entry.image ?? '', pull);
  // The catalog has the last word on what a bundle provides and requires.
  return {
    ...bundle,
    package: entry.package,
    image: entry.image,
    properties: [...entry.properties],
  };
}
