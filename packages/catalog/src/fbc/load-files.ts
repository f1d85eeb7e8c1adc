import type { Catalog, CatalogProblem, LoadOptions } from '../catalog.ts';
import { Budget } from '../limits.ts';
import { fillSpool } from '../store/spool.ts';
import { quote } from '../wording.ts';
import { checkBundle } from './bundle-rules.ts';
import { CatalogBuilder } from './catalog-builder.ts';
import { ShapeError } from './decoders.ts';
import { isKnown, packageOf, type KnownDocument } from './documents.ts';
import { checkPackage } from './package-rules.ts';
import type { Place } from './parse-piece.ts';
import { readDocuments, type CatalogFile } from './read-documents.ts';

/** Sees each sound object, whole. */
export type Inspect = (document: KnownDocument, place: Place) => Promise<void>;

interface LoadFilesOptions extends LoadOptions {
  /** Validates: with this, the rules that only newer releases of `opm` have apply too. */
  readonly inspect?: Inspect | undefined;
}

/** Loads the files of a file-based catalog. */
export function loadFiles(
  files: readonly CatalogFile[],
  { signal, meter, inspect }: LoadFilesOptions,
): Promise<Catalog> {
  return fillSpool(meter, async (spool) => {
    const strict = inspect !== undefined;
    const budget = new Budget(meter);
    const builder = new CatalogBuilder(spool, budget);
    for await (const parsed of readDocuments(files, budget, signal)) {
      if ('problem' in parsed) builder.report(parsed.problem);
      else if (isKnown(parsed.document)) {
        const { document, json, place } = parsed;
        const faults = await addChecked(builder, document, json, place, strict);
        if (faults.length === 0) await inspect?.(document, place);
        budget.spend('problems', faults.length);
        for (const fault of faults) builder.report(problemOf(document, place, fault));
      }
    }
    return builder.finish((draft) => checkPackage(draft, strict), signal);
  });
}

/** `fault` goes on from the object's name, as in "has no name." */
export function problemOf(document: KnownDocument, place: Place, fault: string): CatalogProblem {
  const subject = document.schema === 'olm.bundle' ? `bundle ${quote(document.name)}` : 'it';
  return { ...place, package: packageOf(document) || undefined, message: `${subject} ${fault}` };
}

async function addChecked(
  builder: CatalogBuilder,
  document: KnownDocument,
  json: Buffer,
  place: Place,
  strict: boolean,
): Promise<string[]> {
  try {
    await builder.add(document, json, place);
    return document.schema === 'olm.bundle' ? [...checkBundle(document, strict)] : [];
  } catch (error) {
    if (!(error instanceof ShapeError)) throw error;
    return [`has a malformed property: ${error.message}.`];
  }
}
