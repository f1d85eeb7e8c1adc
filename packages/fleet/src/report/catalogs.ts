import { getOrCreate, groupBy, keyOf, kinds, type CatalogSource } from '@olm-ts/api';
import { loadCatalog, type CacheOptions, type Catalog } from '@olm-ts/catalog';
import { toError } from '@olm-ts/kube';
import type { PullOptions } from '@olm-ts/oci';
import { offerIn, openSource, type ClusterTask, type Offer } from '@olm-ts/run-bundle/cluster';
import type { AnyCatalog, Subject } from './subjects.ts';

export const isCatalogSource = (catalog: AnyCatalog): catalog is CatalogSource =>
  catalog.kind === kinds.CatalogSource.kind;

export type Catalogs = ReturnType<typeof createCatalogs>;

/** Answers from what the package API has `served`, and reads a catalog from here only if it must. */
export function createCatalogs(
  task: ClusterTask,
  served: readonly Offer[] | undefined,
  pull: PullOptions & CacheOptions,
) {
  const bySource = groupBy(served ?? [], ({ source }) => keyOf(source));
  const opened = new Map<AnyCatalog | string, Promise<Catalog>>();
  const openImage = (image: string) => getOrCreate(opened, image, () => loadCatalog(image, pull));

  async function load(catalog: AnyCatalog): Promise<Catalog> {
    if (isCatalogSource(catalog)) return openSource(task, catalog, pull);
    const { image } = catalog.status?.resolvedSource ?? catalog.spec.source;
    return loadCatalog(image?.ref ?? '', { ...pull, ignoresHeads: true });
  }
  const open = (catalog: AnyCatalog) =>
    getOrCreate(opened, catalog, () =>
      load(catalog).catch((error: Error) => {
        const title = `${catalog.kind} ${keyOf(catalog.metadata)}`;
        throw new Error(`${title} cannot be read from here: ${error.message}`);
      }),
    );

  async function offerOf(catalog: AnyCatalog, { package: name, bundle }: Subject) {
    const listed = isCatalogSource(catalog) && bySource.get(keyOf(catalog.metadata));
    const hasBundle = ({ channels }: Offer) =>
      channels.some(({ entries }) => entries.some((entry) => entry.name === bundle));
    // A CSV that a person applied does not say which package it is of.
    if (listed) return listed.find((offer) => (name ? offer.name === name : hasBundle(offer)));
    const content = await open(catalog);
    const owner = name ?? content.entries.find((entry) => entry.name === bundle)?.package;
    return offerIn(content, catalog.metadata, owner ?? '');
  }

  return {
    open,
    openImage,
    async offersFor(subject: Subject): Promise<(Offer | Error)[]> {
      const reads = subject.catalogs.map((each) => offerOf(each, subject).catch(toError));
      return (await Promise.all(reads)).filter((each) => each !== undefined);
    },
    close: () => Promise.allSettled([...opened.values()].map(async (it) => (await it).close())),
  };
}
