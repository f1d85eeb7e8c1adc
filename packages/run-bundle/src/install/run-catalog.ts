import { groupBy, kinds, type CatalogSource, type ConfigMap } from '@olm-ts/api';
import { splitIntoChunks, type Bundle } from '@olm-ts/bundle';
import { renderBundle, type CatalogDocument } from '@olm-ts/catalog';
import { checkPin, readChunks } from '@olm-ts/content-store/chunks';
import { formatReference, parseReference } from '@olm-ts/oci/reference';
import type { ClusterTask } from '../cluster/cluster-task.ts';
import { CHANNEL, CHUNK_ANNOTATION, partName, runLabels, type Install } from '../marks.ts';

/** A bundle of the run's catalog, and the installed CSV that it upgrades. */
export interface Offer {
  readonly bundle: Bundle;
  readonly replaces?: string | undefined;
  /** Does not wait for that CSV to succeed first. */
  readonly skipsIt?: boolean;
  /** Leaves the manifests out, so that OLM pulls the bundle's image. */
  readonly byImage?: boolean;
  /** Names the image beside the manifests, for an image policy. Upstream would always pull it. */
  readonly namesImage?: boolean;
}

/** The documents of a catalog, by package. */
export type RunCatalog = ReadonlyMap<string, readonly CatalogDocument[]>;

/**
 * Each package has one channel with one entry. The bundle's own channels and edges are ignored, so
 * any version can follow any other. Packages of `previous` stay, for their Subscriptions need them.
 */
export function buildCatalog(
  offers: readonly Offer[],
  previous: RunCatalog = new Map(),
): RunCatalog {
  const offered = offers.map((offer) => [offer.bundle.package, documentsOf(offer)] as const);
  return new Map([...new Map([...previous, ...offered])].sort(([a], [b]) => (a < b ? -1 : 1)));
}

/** By the digest that was read, since its tag may move before OLM pulls it. */
function imageRead({ image = '', digest }: Bundle): string {
  return image && digest ? formatReference({ ...parseReference(image), digest }) : image;
}

function documentsOf({ bundle, replaces, skipsIt, byImage, namesImage }: Offer): CatalogDocument[] {
  const rendered = renderBundle(bundle);
  const entries = [
    { name: rendered.name, replaces, skips: skipsIt && replaces ? [replaces] : undefined },
  ];
  return [
    { schema: 'olm.package', name: bundle.package, defaultChannel: CHANNEL },
    { schema: 'olm.channel', package: bundle.package, name: CHANNEL, entries },
    byImage
      ? { ...rendered, image: imageRead(bundle), properties: [...bundle.properties] }
      : { ...rendered, image: namesImage ? imageRead(bundle) : '' },
  ];
}

/** The catalog as JSON lines, compressed and cut by bytes. The first chunk names the rest. */
export function toChunks(catalog: RunCatalog, install: Install): Promise<ConfigMap[]> {
  const text = [...catalog.values()]
    .flatMap((all) => all.map((one) => JSON.stringify(one)))
    .join('\n');
  return splitIntoChunks(Buffer.from(text), {
    name: partName(install, text),
    namespace: install.namespace,
    labels: runLabels(install),
  });
}

type StoredDocument = CatalogDocument & { package?: string; name: string };

/** What an earlier run stored. It is empty if that has gone. */
export async function readStoredCatalog(
  { client, signal }: ClusterTask,
  source: CatalogSource | undefined,
): Promise<RunCatalog> {
  const firstName = source?.metadata.annotations?.[CHUNK_ANNOTATION];
  if (!source || !firstName) return new Map();
  const { namespace } = source.metadata;
  const first = await client.get(kinds.ConfigMap, { name: firstName, namespace }, { signal });
  // Someone else's chunks must not find their way into the next catalog.
  if (!first || checkPin(source, first) === 'replaced') return new Map();

  const lines = (await readChunks(client, first, signal)).toString().split('\n');
  const documents = lines.map((line) => JSON.parse(line) as StoredDocument);
  return groupBy(documents, (document) => document.package ?? document.name);
}
