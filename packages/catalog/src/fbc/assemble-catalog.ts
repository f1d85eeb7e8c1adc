import { compareText, groupBy } from '@olm-ts/api';
import type { Catalog, CatalogPackage, CatalogProblem } from '../catalog.ts';
import { createPacer } from '../pacer.ts';
import { createCatalog } from '../store/create-catalog.ts';
import type { IndexedFile, Indexing } from './file-indexer.ts';
import {
  assemblePackage,
  mergeDrafts,
  unpackDraft,
  type PackageDraft,
  type PackedDraft,
} from './package-draft.ts';
import { SpooledContent, within, type ListingsPlace } from './spooled-content.ts';

interface AssemblyOptions {
  readonly signal?: AbortSignal | undefined;
  /** Finds a package's problems. For files that were checked before, it is all that was found. */
  readonly check: ((draft: PackageDraft) => Iterable<CatalogProblem>) | readonly CatalogProblem[];
  /** Its packages are used again where their files have not changed. */
  readonly previous?: Pick<Catalog, 'packages'> | undefined;
}

/** The hashes of the files that each package was made of. */
const revisions = new WeakMap<CatalogPackage, string>();

/** Joins what the files say about each package. One with a problem is left out. */
export async function assembleCatalog(
  unordered: readonly IndexedFile[],
  { spool, budget }: Pick<Indexing, 'spool' | 'budget'>,
  { signal, check, previous }: AssemblyOptions,
): Promise<Catalog> {
  const pace = createPacer({ signal, meter: budget.meter });
  const files = unordered.toSorted((a, b) => compareText(a.path, b.path));
  const isChecked = typeof check !== 'function';
  const problems = isChecked ? [...check] : files.flatMap((file) => file.problems);
  // What follows from an object that was lost would only bury the cause.
  const reported = new Set(problems.map((problem) => problem.package));
  const pieces = groupBy(
    files.flatMap((file) => file.parts.map((part) => ({ file, part }))),
    ({ part }) => part.package,
  );

  const packages: CatalogPackage[] = [];
  const listings = new Map<string, ListingsPlace[]>();
  for (const [name, own] of pieces) {
    listings.set(
      name,
      own.map(({ file, part }) => ({ start: file.span.offset, ...within(file, part.listings) })),
    );
    if (reported.has(name) || (isChecked && !name)) continue;
    const revision = own.map(({ file }) => file.hash).join();
    const known = previous?.packages.get(name);
    if (known && revisions.get(known) === revision) {
      packages.push(known);
      continue;
    }
    const drafts = [];
    for (const { file, part } of own) {
      if (part.draft) drafts.push(part.draft);
      else if (part.packed) {
        const packed = (await spool.readJson(within(file, part.packed))) as PackedDraft;
        drafts.push(unpackDraft(packed, name, file.path));
      }
      part.draft = undefined;
    }
    if (drafts.length === 0) continue;
    const draft = mergeDrafts(name, drafts);
    const before = problems.length;
    for (const problem of isChecked ? [] : check(draft)) {
      budget.spend('problems');
      budget.keepProblem(problem);
      problems.push(problem);
    }
    if (problems.length === before) {
      const pkg = assemblePackage(draft);
      if (spool.isCached) revisions.set(pkg, revision);
      packages.push(pkg);
    }
    await pace();
  }
  return createCatalog(packages, problems, new SpooledContent(spool, listings), budget);
}
