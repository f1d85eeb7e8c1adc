import { setMaxListeners } from 'node:events';
import { compareText, getOrCreate } from '@olm-ts/api';
import type { CredentialSource } from '@olm-ts/oci';
import pLimit from 'p-limit';
import { isKnown, packageOf, type BundleDocument, type CatalogDocument } from '../fbc/documents.ts';
import { isContent } from '../fbc/properties.ts';
import { Spool, type Span } from '../store/spool.ts';
import { migrateToCsvMetadata } from './render-bundle.ts';
import type { SourceOptions } from './source-documents.ts';

export interface RenderOptions extends SourceOptions {
  /** Replace the inline manifests of bundles that have an image with `olm.csv.metadata`. */
  readonly migrate?: boolean;
  /** How many sources are read at a time. The default is 8. */
  readonly concurrency?: number | undefined;
  /** Told each time that a source has been read. */
  readonly onProgress?: (progress: { readonly done: number; readonly total: number }) => void;
}

interface Position {
  readonly package: string;
  readonly rank: number;
  readonly name: string;
}

interface Slot extends Position {
  readonly span: Span;
}

/** Asking for a digest moves no content, so more of those run at once than pulls. */
const LOOKUPS_PER_PULL = 4;
const CUSTOM = 'custom';
const SCHEMA_ORDER = ['olm.package', 'olm.channel', 'olm.bundle', CUSTOM, 'olm.deprecations'];

/**
 * The objects of catalogs and bundles, from directories or images, in the order that opm writes them.
 * Nothing is validated or merged, and nothing is given until every source has been read.
 */
export async function* renderCatalog(
  sources: readonly string[],
  options: RenderOptions = {},
): AsyncGenerator<CatalogDocument> {
  const spool = new Spool();
  try {
    const slots = await spoolSources(sources, spool, options);
    for (const { span } of slots.sort(comparePositions)) {
      options.signal?.throwIfAborted();
      yield (await spool.readJson(span)) as CatalogDocument;
    }
  } finally {
    await spool.close();
  }
}

/** Reads sources side by side. The first failure stops the others. */
async function spoolSources(sources: readonly string[], spool: Spool, given: RenderOptions) {
  const { cachedDocument, sourceDocuments } = await import('./source-documents.ts');
  const { localCredentials } = await import('@olm-ts/oci');
  const failure = new AbortController();
  const signal = AbortSignal.any([failure.signal, ...(given.signal ? [given.signal] : [])]);
  setMaxListeners(0, signal);
  const credentials = askingOnce(given.credentials ?? localCredentials());
  const options = { ...given, signal, credentials };
  const pulls = pLimit(options.concurrency ?? 8);
  const lookups = pLimit(pulls.concurrency * LOOKUPS_PER_PULL);

  async function keep(documents: AsyncIterable<CatalogDocument> | CatalogDocument[]) {
    const slots: Slot[] = [];
    signal.throwIfAborted();
    for await (const found of documents) {
      const document =
        isKnown(found) && found.schema === 'olm.bundle' ? tidyBundle(found, options) : found;
      const span = spool.append(Buffer.from(JSON.stringify(document)));
      slots.push({ ...positionOf(document), span });
    }
    return slots;
  }

  let done = 0;
  async function read(source: string): Promise<Slot[]> {
    try {
      signal.throwIfAborted();
      const cached = await cachedDocument(source, options);
      const slots = await (cached ? keep([cached]) : pulls(keep, sourceDocuments(source, options)));
      options.onProgress?.({ done: ++done, total: sources.length });
      return slots;
    } catch (error) {
      failure.abort(error);
      return [];
    }
  }

  const slots = await lookups.map(sources, read);
  await options.cache?.trim();
  signal.throwIfAborted();
  return slots.flat();
}

/** A credential helper is a program, which is too slow to start for each image. */
function askingOnce(source: CredentialSource): CredentialSource {
  const answers = new Map<string, ReturnType<CredentialSource>>();
  return (reference, signal) =>
    getOrCreate(answers, `${reference.registry}/${reference.repository}`, () =>
      source(reference, signal),
    );
}

/** Puts objects in the order that opm writes them. */
export function sortDocuments(documents: readonly CatalogDocument[]): CatalogDocument[] {
  return documents.toSorted((a, b) => comparePositions(positionOf(a), positionOf(b)));
}

/** Orders a bundle's lists as opm does, and migrates it if asked to. */
export function tidyBundle(given: BundleDocument, { migrate }: RenderOptions): BundleDocument {
  const bundle = migrate ? migrateToCsvMetadata(given) : given;
  return {
    ...bundle,
    properties: bundle.properties.toSorted((a, b) => Number(isContent(a)) - Number(isContent(b))),
    relatedImages: bundle.relatedImages?.toSorted((a, b) => compareText(a.image, b.image)),
  };
}

function positionOf(document: CatalogDocument): Position {
  const rank = SCHEMA_ORDER.indexOf(isKnown(document) ? document.schema : CUSTOM);
  const name = isKnown(document) && 'name' in document ? document.name : document.schema;
  return { package: packageOf(document), rank, name };
}

function comparePositions(a: Position, b: Position): number {
  if (!a.package || !b.package) return Number(!a.package) - Number(!b.package);
  return compareText(a.package, b.package) || a.rank - b.rank || compareText(a.name, b.name);
}
