// The parts of a file-based catalog, for programs that write one.
import { describeProblem } from '../catalog.ts';
import { refuse } from '../errors.ts';
import { Budget } from '../limits.ts';
import { directoryFiles } from '../sources/directory-files.ts';
import type { CatalogDocument } from './documents.ts';
import { readDocuments } from './read-documents.ts';

export { sortDocuments, tidyBundle } from '../render/render-catalog.ts';
export { bundleDocument, isBundleDirectory, withSortedKeys } from '../render/source-documents.ts';
export { CONFIGS_LABEL } from '../sources/image-files.ts';
export { fieldOf } from './decoders.ts';
export { decodeDocument, isKnown, packageOf } from './documents.ts';
export { headsOf } from './package-draft.ts';
export { directoryFiles };

export interface FiledDocument {
  /** Relative to the catalog's root. */
  readonly file: string;
  readonly document: CatalogDocument;
  /** The object as it was written, with the fields that OLM does not know. */
  readonly json: Buffer;
}

/** The objects in a directory, each with its file. They need not make a valid catalog. */
export async function* filedDocuments(
  directory: string,
  signal?: AbortSignal,
): AsyncGenerator<FiledDocument> {
  const files = await directoryFiles(directory, signal);
  for await (const parsed of readDocuments(files, new Budget(), signal)) {
    if ('problem' in parsed) refuse(`Cannot read ${directory}: ${describeProblem(parsed.problem)}`);
    yield { file: parsed.place.file ?? '', document: parsed.document, json: parsed.json };
  }
}
