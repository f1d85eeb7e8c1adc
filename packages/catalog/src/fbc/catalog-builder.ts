import type { Catalog, CatalogPackage, CatalogProblem } from '../catalog.ts';
import type { Budget } from '../limits.ts';
import { createPacer } from '../pacer.ts';
import { createCatalog } from '../store/create-catalog.ts';
import { Interner } from '../store/interner.ts';
import type { Spool } from '../store/spool.ts';
import { packageOf, type BundleDocument, type KnownDocument } from './documents.ts';
import { assemblePackage, type BundleDraft, type PackageDraft } from './package-draft.ts';
import type { Place } from './parse-piece.ts';
import { decodeValue, isContent, valuesOf } from './properties.ts';
import { SpooledContent } from './spooled-content.ts';

/** Takes objects in any order. It keeps what resolution needs, and spools the rest. */
export class CatalogBuilder {
  readonly #drafts = new Map<string, PackageDraft>();
  readonly #problems: CatalogProblem[] = [];
  readonly #budget: Budget;
  readonly #interner: Interner;
  readonly #content: SpooledContent;

  constructor(spool: Spool, budget: Budget) {
    this.#budget = budget;
    this.#interner = new Interner(budget);
    this.#content = new SpooledContent(spool);
  }

  /** Records a problem, which leaves its package out. */
  report(problem: CatalogProblem): void {
    this.#budget.keep(2 * (problem.message.length + (problem.package?.length ?? 0)));
    this.#problems.push(problem);
  }

  /** @throws ShapeError if a property's value is malformed. */
  async add(document: KnownDocument, json: Buffer, { file, line }: Place): Promise<void> {
    const draft = this.#draftOf(packageOf(document));
    const intern = (text: string) => this.#interner.text(text);
    switch (document.schema) {
      case 'olm.package':
        draft.declarations.push({ file, line, defaultChannel: intern(document.defaultChannel) });
        return this.#content.addPackage(document, json);
      case 'olm.channel': {
        const entries = document.entries.map((entry) => this.#interner.entry(entry));
        draft.channels.push({ file, line, name: intern(document.name), entries });
        return;
      }
      case 'olm.bundle':
        draft.bundles.push(this.#bundleDraftOf(document, { file, line }));
        return this.#content.addBundle(document, json);
      case 'olm.deprecations':
        this.#budget.spend('indexCharacters', json.length);
        draft.deprecations.push({ file, line, entries: document.entries });
    }
  }

  async finish(
    check: (draft: PackageDraft) => Iterable<CatalogProblem>,
    signal?: AbortSignal,
  ): Promise<Catalog> {
    const pace = createPacer({ signal, meter: this.#budget.meter });
    // What follows from an object that was lost would only bury the cause.
    const reported = new Set(this.#problems.map((problem) => problem.package));
    const packages: CatalogPackage[] = [];
    for (const draft of this.#drafts.values()) {
      this.#drafts.delete(draft.name);
      if (reported.has(draft.name)) continue;
      const before = this.#problems.length;
      for (const problem of check(draft)) {
        this.#budget.spend('problems');
        this.report(problem);
      }
      if (this.#problems.length === before) packages.push(assemblePackage(draft));
      await pace();
    }
    return createCatalog(packages, this.#problems, this.#content, this.#budget);
  }

  #draftOf(name: string): PackageDraft {
    let draft = this.#drafts.get(name);
    if (!draft) {
      name = this.#interner.text(name);
      draft = { name, declarations: [], channels: [], bundles: [], deprecations: [] };
      this.#drafts.set(name, draft);
    }
    return draft;
  }

  #bundleDraftOf(bundle: BundleDocument, { file, line }: Place): BundleDraft {
    const properties = bundle.properties
      .filter((property) => !isContent(property))
      .map((property) =>
        this.#interner.property(property.type, JSON.stringify(property.value ?? null), () =>
          decodeValue(property),
        ),
      );
    return {
      file,
      line,
      name: this.#interner.text(bundle.name),
      image: this.#interner.text(bundle.image),
      version: valuesOf(properties, 'olm.package')[0]?.version ?? '',
      properties,
    };
  }
}
