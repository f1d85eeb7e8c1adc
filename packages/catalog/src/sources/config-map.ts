import { groupBy, type ConfigMap } from '@olm-ts/api';
import type { Catalog, LoadOptions } from '../catalog.ts';
import { CatalogError, refuse } from '../errors.ts';
import { assembleCatalog } from '../fbc/assemble-catalog.ts';
import { objectOf, ShapeError, text } from '../fbc/decoders.ts';
import { FileIndexer } from '../fbc/file-indexer.ts';
import { parseYaml } from '../fbc/inline-manifests.ts';
import { decodePackageManifest, packageDocuments } from '../legacy/package-manifest.ts';
import { Budget } from '../limits.ts';
import { createPacer } from '../pacer.ts';
import { Interner } from '../store/interner.ts';
import { fillSpool } from '../store/spool.ts';

type CatalogConfigMap = Pick<ConfigMap, 'metadata' | 'data'>;

const PLACE = { file: 'packages' };

/**
 * Loads a catalog from the keys `customResourceDefinitions`, `clusterServiceVersions` and `packages`
 * of a ConfigMap. Its bundles have no image: each is a CSV and the CRDs that it owns.
 */
export async function loadConfigMapCatalog(
  configMap: CatalogConfigMap,
  { signal, meter }: LoadOptions = {},
): Promise<Catalog> {
  const pace = createPacer({ signal, meter });
  const budget = new Budget(meter);
  await pace();
  const shelf = {
    crds: groupByName(listIn(configMap, 'customResourceDefinitions', budget), crdName),
    csvs: groupByName(listIn(configMap, 'clusterServiceVersions', budget), csvName),
  };
  const manifests = groupByName(listIn(configMap, 'packages', budget), packageName);

  return fillSpool(meter, async (spool) => {
    const indexing = { spool, budget, interner: new Interner(budget) };
    const indexer = new FileIndexer(indexing);
    for (const [name, listings] of manifests) {
      await pace();
      try {
        // As in OLM v0, a package that is listed again replaces its earlier listing.
        const manifest = listings.at(-1);
        for (const document of packageDocuments(decodePackageManifest(manifest), shelf)) {
          const json = Buffer.from(JSON.stringify(document));
          budget.spend('totalBytes', json.length);
          budget.spend('objects');
          indexer.add({ document, json, place: PLACE });
          await pace();
        }
      } catch (error) {
        const isInvalid = error instanceof CatalogError && error.code === 'CATALOG_INVALID';
        if (!isInvalid && !(error instanceof ShapeError)) throw error;
        indexer.report({ ...PLACE, package: name || undefined, message: error.message });
      }
    }
    budget.repay();
    const file = indexer.finish({ path: PLACE.file, size: 0, hash: '' });
    // The rules of file-based catalogs do not hold here: versions may repeat, for one.
    return assembleCatalog([file], indexing, { signal, check: () => [] });
  });
}

/** The YAML list under one of the three keys. */
function listIn({ metadata, data }: CatalogConfigMap, key: string, budget: Budget): unknown[] {
  const subject = `Key "${key}" of ConfigMap ${metadata.namespace}/${metadata.name}`;
  const yaml = data?.[key] ?? refuse(`${subject} is missing. Add it, even if it is empty.`);
  budget.borrowToParse(yaml);
  const documents = parseYaml(yaml, subject);
  if (!documents.every(Array.isArray))
    refuse(`${subject} is not a list. Start each item with "- ".`);
  // A copy, because the parser's strings keep the whole text alive.
  const json = JSON.stringify(documents.flat());
  if (json.length > 2 * yaml.length) budget.borrowToParse(json);
  return JSON.parse(json) as unknown[];
}

const named = objectOf({ metadata: objectOf({ name: text }) });
const defining = objectOf({ spec: objectOf({ group: text, names: objectOf({ plural: text }) }) });

function csvName(csv: unknown): string {
  return named(csv).metadata.name;
}

function crdName(crd: unknown): string {
  const { group, names } = defining(crd).spec;
  return `${names.plural}.${group}`;
}

function packageName(manifest: unknown): string {
  return objectOf({ packageName: text })(manifest).packageName;
}

/** Items whose name cannot be read go under `''`, so that only a package that needs them fails. */
function groupByName(items: unknown[], nameOf: (item: unknown) => string): Map<string, unknown[]> {
  return groupBy(items, (item) => {
    try {
      return nameOf(item);
    } catch (error) {
      if (error instanceof ShapeError) return '';
      throw error;
    }
  });
}
