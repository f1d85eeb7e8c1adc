import { getOrCreate, recordOf, textOf } from '@olm-ts/api';
import type { CatalogProblem } from '../catalog.ts';
import type { Budget, Cost } from '../limits.ts';
import type { Interner } from '../store/interner.ts';
import type { Span, Spool } from '../store/spool.ts';
import { fieldOf } from './decoders.ts';
import {
  isKnown,
  packageOf,
  type BundleDocument,
  type CatalogDocument,
  type KnownDocument,
} from './documents.ts';
import { emptyDraft, packDraft, type BundleDraft, type PackageDraft } from './package-draft.ts';
import type { ParsedDocument, Place } from './parse-piece.ts';
import { decodeValue, isContent, valuesOf } from './properties.ts';

/** One object on the spool, and whether it holds an icon, a description, metadata or manifests. */
export type Listing = readonly [
  schema: string,
  name: string,
  offset: number,
  length: number,
  hasContent: boolean,
];

/** What one file says about one package. */
interface Part {
  readonly package: string;
  /** Where its `Listing`s are. */
  readonly listings: Span;
  /** Where `draft` is, in a catalog that is cached. */
  readonly packed?: Span | undefined;
  /** Missing once it has been used, and if all its objects have schemas that OLM does not define. */
  draft?: PackageDraft | undefined;
}

/** Tells whether a file has changed. */
export interface Fingerprint {
  readonly path: string;
  readonly size: number;
  readonly hash: string;
}

/** A file that was read. Offsets count from the start of `span`, so that can move to another spool. */
export interface IndexedFile extends Fingerprint {
  readonly span: Span;
  readonly parts: readonly Part[];
  readonly problems: readonly CatalogProblem[];
  readonly cost: Cost;
}

export interface Indexing {
  readonly spool: Spool;
  readonly budget: Budget;
  readonly interner: Interner;
}

function hasContent(document: CatalogDocument): boolean {
  if (!isKnown(document)) return false;
  if (document.schema === 'olm.bundle') return document.properties.some(isContent);
  return document.schema === 'olm.package' && Boolean(document.icon ?? document.description);
}

/** Takes one file's objects in any order. It keeps what resolution needs, and spools them whole. */
export class FileIndexer {
  readonly #indexing: Indexing;
  readonly #start: number;
  readonly #costBefore: Cost;
  readonly #listings = new Map<string, Listing[]>();
  readonly #drafts = new Map<string, PackageDraft>();
  readonly #problems: CatalogProblem[] = [];

  constructor(indexing: Indexing) {
    this.#indexing = indexing;
    this.#start = indexing.spool.length;
    this.#costBefore = indexing.budget.costSince({});
  }

  /** Records a problem, which leaves its package out. */
  report(problem: CatalogProblem): void {
    this.#indexing.budget.keepProblem(problem);
    this.#problems.push(problem);
  }

  /** @throws ShapeError if a property's value is malformed. */
  add({ document, json, place }: ParsedDocument): void {
    const { spool, interner } = this.#indexing;
    const packageName = interner.text(packageOf(document));
    const { offset, length } = spool.append(json);
    const header = (key: string) => interner.text(textOf(fieldOf(recordOf(document), key)));
    getOrCreate(this.#listings, packageName, () => []).push([
      header('schema'),
      header('name'),
      offset - this.#start,
      length,
      hasContent(document),
    ]);
    if (!isKnown(document)) return;
    const draft = getOrCreate(this.#drafts, packageName, () => emptyDraft(packageName));
    this.#addToDraft(draft, document, json.length, place);
  }

  finish(fingerprint: Fingerprint): IndexedFile {
    const { spool, budget } = this.#indexing;
    const store = (value: unknown) => {
      const { offset, length } = spool.append(Buffer.from(JSON.stringify(value)));
      return { offset: offset - this.#start, length };
    };
    const parts: Part[] = [];
    for (const [name, listings] of this.#listings) {
      const draft = this.#drafts.get(name);
      const packed = draft && spool.isCached ? store(packDraft(draft)) : undefined;
      parts.push({ package: name, listings: store(listings), packed, draft });
    }
    const span = { offset: this.#start, length: spool.length - this.#start };
    const cost = budget.costSince(this.#costBefore);
    return { ...fingerprint, span, parts, problems: this.#problems, cost };
  }

  #addToDraft(draft: PackageDraft, document: KnownDocument, size: number, { file, line }: Place) {
    const { interner, budget } = this.#indexing;
    switch (document.schema) {
      case 'olm.package': {
        const defaultChannel = interner.text(document.defaultChannel);
        return draft.declarations.push({ file, line, defaultChannel });
      }
      case 'olm.channel': {
        const entries = document.entries.map((entry) => interner.entry(entry));
        return draft.channels.push({ file, line, name: interner.text(document.name), entries });
      }
      case 'olm.bundle':
        return draft.bundles.push(this.#bundleDraftOf(document, draft.bundles.at(-1), file, line));
      case 'olm.deprecations':
        budget.spend('indexCharacters', size);
        return draft.deprecations.push({ file, line, entries: document.entries });
    }
  }

  #bundleDraftOf(
    bundle: BundleDocument,
    predecessor: BundleDraft | undefined,
    file: Place['file'],
    line: Place['line'],
  ): BundleDraft {
    const { interner } = this.#indexing;
    const properties = interner.properties(
      bundle.properties.filter((property) => !isContent(property)),
      predecessor?.properties,
      decodeValue,
    );
    return {
      file,
      line,
      name: interner.text(bundle.name),
      image: interner.unique(bundle.image),
      version: valuesOf(properties, 'olm.package')[0]?.version ?? '',
      properties,
    };
  }
}
