import {
  keyOf,
  kinds,
  resourceType,
  type CatalogSource,
  type ClusterServiceVersion,
  type ObjectName,
} from '@olm-ts/api';
import { isChunk } from '@olm-ts/bundle/chunks';
import { catalogFromBytes, loadCatalog, type Catalog } from '@olm-ts/catalog';
import { readChunks } from '@olm-ts/content-store/chunks';
import { hasStatus, ignoring } from '@olm-ts/kube';
import type { PullOptions } from '@olm-ts/oci';
import type { PackageManifest } from '@olm-ts/package-server';
import { catalogLocationOf } from '@olm-ts/v0-rules';
import { unlessHidden, type Connection } from './cluster-task.ts';

type InstallModes = ClusterServiceVersion['spec']['installModes'];

interface Deprecable {
  readonly name: string;
  readonly deprecation?: string | undefined;
}

/** What one catalog has of one package. */
export interface Offer extends Deprecable {
  readonly source: ObjectName;
  readonly defaultChannel: string;
  readonly channels: readonly (Deprecable & {
    readonly head: string;
    readonly entries: readonly (Deprecable & { readonly version: string })[];
    /** Those of the head, if the catalog knows them. */
    readonly installModes: () => Promise<InstallModes>;
  })[];
}

const PACKAGE_MANIFESTS = resourceType<PackageManifest>(
  'packages.operators.coreos.com/v1',
  'PackageManifest',
  'Namespaced',
);

/** What the cluster's package API lists. Undefined if it has none, or it is down or closed to the user. */
export async function servedOffers(
  { client, signal }: Connection,
  { namespace, name }: Partial<ObjectName> = {},
): Promise<Offer[] | undefined> {
  const fieldSelector = name && `metadata.name=${name}`;
  const manifests = await client
    .list(PACKAGE_MANIFESTS, { namespace, fieldSelector, signal })
    .catch(ignoring((error) => hasStatus(error, 403, 404, 503)));
  // Older releases of upstream OLM list only each channel's head.
  if (manifests?.some(({ status }) => status.channels.some(({ entries }) => !entries))) return;
  return manifests?.map(({ status }) => ({
    name: status.packageName,
    source: { name: status.catalogSource, namespace: status.catalogSourceNamespace },
    defaultChannel: status.defaultChannel,
    deprecation: status.deprecation?.message,
    channels: status.channels.map(({ name, currentCSV, currentCSVDesc, deprecation, entries }) => ({
      name,
      head: currentCSV,
      deprecation: deprecation?.message,
      entries: entries.map((each) => ({ ...each, deprecation: each.deprecation?.message })),
      installModes: () => Promise.resolve(currentCSVDesc.installModes as InstallModes),
    })),
  }));
}

/** The same for one package of a catalog that is open. */
export function offerIn(catalog: Catalog, source: ObjectName, name: string): Offer | undefined {
  const found = catalog.packages.get(name);
  const channels = found?.channels.map((channel) => ({
    ...channel,
    entries: channel.entries.map((each) => ({ ...each, deprecation: each.deprecations?.bundle })),
    async installModes() {
      const head = { package: name, channel: channel.name, name: channel.head };
      return (await catalog.csvOf(head, { withoutIcon: true }))?.spec.installModes;
    },
  }));
  return found && channels && { ...found, source, channels };
}

/** A CatalogSource's content, read from this machine. Close it when done. */
export async function openSource(
  { client, signal }: Connection,
  source: CatalogSource,
  pull: PullOptions,
): Promise<Catalog> {
  const location = catalogLocationOf(source);
  if (location.type === 'invalid') throw new Error(location.problem);
  if (location.type === 'image') return loadCatalog(location.image, pull);
  if (location.type === 'address')
    throw new Error(`it is served inside the cluster, at ${location.address}`);
  const name = { name: location.name, namespace: source.metadata.namespace };
  const first = await client.get(kinds.ConfigMap, name, { signal });
  if (!first) throw new Error(`ConfigMap ${keyOf(name)} does not exist`);
  if (isChunk(first)) return catalogFromBytes(await readChunks(client, first, signal), { signal });
  const { loadConfigMapCatalog } = await import('@olm-ts/catalog/configmap');
  return loadConfigMapCatalog(first, { signal });
}

/** The CatalogSources of these namespaces that the user may read. */
export async function sourcesIn({ client, signal }: Connection, namespaces: readonly string[]) {
  const lists = namespaces.map((namespace) =>
    client.list(kinds.CatalogSource, { namespace, signal }).catch(unlessHidden),
  );
  return (await Promise.all(lists)).flatMap((list = []) => list);
}
