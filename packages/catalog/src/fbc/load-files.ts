import { createHash } from 'node:crypto';
import type { Catalog, CatalogProblem, LoadOptions } from '../catalog.ts';
import { Budget } from '../limits.ts';
import { createPacer } from '../pacer.ts';
import { Interner } from '../store/interner.ts';
import { fillSpool, Spool } from '../store/spool.ts';
import { quote } from '../wording.ts';
import { assembleCatalog } from './assemble-catalog.ts';
import { checkBundle } from './bundle-rules.ts';
import type { Rules } from './channel-rules.ts';
import { ShapeError } from './decoders.ts';
import { isKnown, packageOf, type KnownDocument } from './documents.ts';
import { FileIndexer, type Fingerprint, type IndexedFile, type Indexing } from './file-indexer.ts';
import { checkPackage } from './package-rules.ts';
import type { ParsedDocument, Place } from './parse-piece.ts';
import { batchesOf, stashFile, type CatalogFile } from './read-documents.ts';

/** Sees each sound object, whole. */
export type Inspect = (document: KnownDocument, place: Place) => Promise<void>;

export interface LoadFilesOptions extends LoadOptions, Pick<Rules, 'ignoresHeads'> {
  /** Also applies the rules that only newer releases of `opm` have. The default with `inspect`. */
  readonly strict?: boolean | undefined;
  readonly inspect?: Inspect | undefined;
  /** Asked once all files are read, since an `.indexignore` may arrive last. */
  readonly isIgnored?: (path: string) => boolean;
  /** An earlier load of the same source. A file that has not changed since is not parsed. */
  readonly earlier?: { readonly spool: Spool; readonly files: readonly IndexedFile[] } | undefined;
  /** The catalog that this one replaces, whose unchanged packages it shares. */
  readonly previous?: Catalog | undefined;
}

export type CatalogFiles = Iterable<CatalogFile> | AsyncIterable<CatalogFile>;

/** A file up to this size waits in memory to be compared with its earlier self. */
const HELD_BYTES = 4 * 2 ** 20;

/** Loads the files of a file-based catalog. */
export function loadFiles(files: CatalogFiles, options: LoadFilesOptions): Promise<Catalog> {
  return fillSpool(options.meter, async (spool) => (await loadOnto(spool, files, options)).catalog);
}

/** As `loadFiles`, with what it takes to open the catalog again from `spool`. */
export async function loadOnto(spool: Spool, files: CatalogFiles, options: LoadFilesOptions) {
  const { signal, meter, inspect, strict = inspect !== undefined, isIgnored, previous } = options;
  const budget = new Budget(meter);
  const indexing = { spool, budget, interner: new Interner(budget) };
  const pace = createPacer(options);
  const earlier = new Map(options.earlier?.files.map((file) => [file.path, file]));
  const all: IndexedFile[] = [];
  for await (const file of files) {
    const index = (same: CatalogFile) => indexFile(same, indexing, { signal, strict, inspect });
    const known = earlier.get(file.path);
    all.push(
      await (options.earlier && known && known.size === (file.size ?? known.size)
        ? reuseIfSame(file, known, options.earlier.spool, indexing, index)
        : index(file)),
    );
    await pace();
  }
  const indexed = [];
  for (const file of all) {
    if (!isIgnored?.(file.path)) indexed.push(file);
    await pace();
  }
  const cost = budget.costSince({});
  const catalog = await assembleCatalog(indexed, indexing, {
    ...{ signal, previous },
    check: (draft) => checkPackage(draft, { strict, ignoresHeads: options.ignoresHeads }),
  });
  return { catalog, files: indexed, cost };
}

/** Passes a file on, and gives its fingerprint once it has been read. */
function fingerprinted(file: CatalogFile): CatalogFile & { fingerprint(): Fingerprint } {
  const hash = createHash('sha256');
  let size = 0;
  return {
    path: file.path,
    async *chunks(scratch) {
      for await (const chunk of file.chunks(scratch)) {
        hash.update(chunk);
        size += chunk.length;
        yield chunk;
      }
    },
    fingerprint: () => ({ path: file.path, size, hash: hash.digest('base64') }),
  };
}

/** Reads a file through `scratch`, or else keeps its chunks in `held`. */
export async function fingerprintOf(
  file: CatalogFile,
  { scratch, held }: { scratch?: Buffer; held?: Buffer[] | undefined },
) {
  const read = fingerprinted(file);
  for await (const chunk of read.chunks(scratch)) held?.push(chunk);
  return read.fingerprint();
}

async function reuseIfSame(
  file: CatalogFile,
  known: IndexedFile,
  from: Spool,
  { spool, budget }: Indexing,
  index: (file: CatalogFile) => Promise<IndexedFile>,
): Promise<IndexedFile> {
  // A file in an image can be read only once.
  const held: Buffer[] = [];
  const scratch = (file.size ?? 0) > HELD_BYTES ? new Spool() : undefined;
  try {
    const again = scratch ? await stashFile(file, scratch) : file;
    const isHeld = file.size !== undefined && !scratch;
    const { hash } = await fingerprintOf(again, { held: isHeld ? held : undefined });
    if (hash !== known.hash) return await index(isHeld ? { ...file, chunks: () => held } : again);
  } finally {
    await scratch?.close();
  }
  budget.repeat(known.cost);
  return { ...known, span: await spool.copy(from, known.span) };
}

async function indexFile(
  file: CatalogFile,
  indexing: Indexing,
  { signal, strict, inspect }: Pick<LoadFilesOptions, 'signal' | 'inspect'> & { strict: boolean },
): Promise<IndexedFile> {
  const { budget } = indexing;
  const indexer = new FileIndexer(indexing);
  const read = fingerprinted(file);
  const pace = createPacer({ signal, meter: budget.meter });
  for await (const batch of batchesOf(read, budget)) {
    for (const parsed of batch) {
      if ('problem' in parsed) indexer.report(parsed.problem);
      else if (addChecked(indexer, parsed, budget, strict) && inspect && isKnown(parsed.document))
        await inspect(parsed.document, parsed.place);
      const pause = pace();
      if (pause) await pause;
    }
    await pace();
  }
  return indexer.finish(read.fingerprint());
}

/** `fault` goes on from the object's name, as in "has no name." */
export function problemOf(document: KnownDocument, place: Place, fault: string): CatalogProblem {
  const subject = document.schema === 'olm.bundle' ? `bundle ${quote(document.name)}` : 'it';
  return { ...place, package: packageOf(document) || undefined, message: `${subject} ${fault}` };
}

/** Whether the object is sound. If not, its faults are reported. */
function addChecked(
  indexer: FileIndexer,
  parsed: ParsedDocument,
  budget: Budget,
  strict: boolean,
): boolean {
  const { document, place } = parsed;
  let faults: string[] = [];
  try {
    indexer.add(parsed);
    if (isKnown(document) && document.schema === 'olm.bundle')
      faults = checkBundle(document, strict);
  } catch (error) {
    if (!(error instanceof ShapeError)) throw error;
    faults = [`has a malformed property: ${error.message}.`];
  }
  for (const fault of faults) {
    budget.spend('problems');
    indexer.report(problemOf(document as KnownDocument, place, fault));
  }
  return faults.length === 0;
}
