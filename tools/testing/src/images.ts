import { kinds, typeMeta } from '@olm-ts/api';
import { annotationsFile } from './bundle-files.ts';
import { catalogDocuments } from './catalogs.ts';

/** The files of the image of a bundle. */
export function imageFilesOf({ csv, manifests, package: name }) {
  const objects = [csv, ...manifests].map((object, i) => [
    `manifests/${i}.json`,
    JSON.stringify(object),
  ]);
  return {
    ...Object.fromEntries(objects),
    'metadata/annotations.yaml': annotationsFile({ 'package.v1': name }),
  };
}

/** The files of a catalog image that lists each bundle by its `image`, with no manifests inline. */
export function catalogFilesOf(bundles) {
  const documents = catalogDocuments(bundles).map(({ properties, ...document }) => ({
    ...document,
    properties: properties?.filter(({ type }) => type !== 'olm.bundle.object'),
  }));
  return { 'configs/catalog.json': documents.map((each) => JSON.stringify(each)).join('\n') };
}

export const CATALOG_LABELS = { 'operators.operatorframework.io.index.configs.v1': '/configs' };

/** Pushes bundles and a catalog of them to a test registry, and returns the catalog's reference. */
export async function pushCatalog(registry, bundles, name = 'catalog:latest') {
  const pushed = [];
  for (const each of bundles) {
    const image = await registry.add(`bundle:${each.csv.metadata.name}`, imageFilesOf(each));
    pushed.push({ ...each, image });
  }
  return registry.add(name, catalogFilesOf(pushed), CATALOG_LABELS);
}

export function catalogSource(namespace, spec, metadata = {}) {
  return {
    ...typeMeta(kinds.CatalogSource),
    metadata: { name: 'catalog', namespace, ...metadata },
    spec: { sourceType: 'grpc', ...spec },
  };
}
