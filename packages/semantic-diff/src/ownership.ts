import { facts, factsIn, isStartingValue, recordFields, recordsValues } from './field-record.ts';
import { managedFieldsOf, type Managed } from './managed-fields.ts';
import { allParts, type Part } from './parts.ts';
import { isWithin } from './paths.ts';

/** The options of `merge`: what is known of who wrote an object. */
export interface MergeOptions {
  /** What `recordFields` gave when we last wrote it. Without one, `managedFields` are read. */
  readonly record?: string | undefined;
  /** The records of other writers. What they ask for is never removed. */
  readonly otherRecords?: readonly string[] | undefined;
  /** Our name in `managedFields`. */
  readonly fieldManager?: string | undefined;
  /** The names under which our fields were written before there were records. */
  readonly formerManagers?: readonly string[] | undefined;
  /** For an object with no record: what was probably asked of it last. */
  readonly previous?: object | undefined;
  /**
   * Paths, such as `spec.replicas` or `data`, whose values others may change. Such a change stays
   * until we ask for another value. In a Secret it always stays.
   */
  readonly startingValues?: readonly string[] | undefined;
}

// Writers also patch these apart from what they ask for, so their manager proves nothing.
const PATCHED = ['metadata.annotations', 'metadata.finalizers', 'metadata.labels', 'status'];

/** Tells whose each part of a live object is. */
export class Ownership {
  readonly #hasRecord: boolean;
  readonly #recordsValues: boolean;
  readonly #startingValues: readonly string[];
  readonly #record: ReadonlySet<string>;
  readonly #otherRecords: ReadonlySet<string>;
  readonly #setByUs: ReadonlySet<string>;
  readonly #setByOthers: ReadonlySet<string>;

  constructor(desired: Part, live: Part, versionAndKind: string, options: MergeOptions) {
    const { record, previous, fieldManager, formerManagers = [], startingValues = [] } = options;
    this.#hasRecord = record !== undefined;
    this.#recordsValues = recordsValues(versionAndKind);
    this.#startingValues = startingValues;
    this.#record = new Set(factsIn(record ?? (previous && recordFields(previous, options))));
    this.#otherRecords = new Set(options.otherRecords?.flatMap((each) => factsIn(each)));

    // Anyone may use a former name, so it counts only together with the labels that we ask for.
    const labels = Array.from(allParts(desired), ({ path }) => path).filter(
      (path) => isWithin(path, 'metadata.labels') && path !== 'metadata.labels',
    );
    const setLabels = ({ paths }: Managed) => labels.some((label) => paths.includes(label));
    const managed = managedFieldsOf(live);
    const isInherited = !this.#hasRecord && managed.some(setLabels);
    const isOurs = (entry: Managed) =>
      entry.manager === fieldManager ||
      (formerManagers.some((name) => name === entry.manager) && (isInherited || setLabels(entry)));
    const pathsOf = (entries: Managed[]) => new Set(entries.flatMap(({ paths }) => paths));
    this.#setByUs = pathsOf(managed.filter(isOurs));
    this.#setByOthers = pathsOf(managed.filter((entry) => !isOurs(entry)));
  }

  /** Whether we asked for a live part before. */
  wasAsked(part: Part): boolean {
    if (this.#record.has(facts.asked(part))) return true;
    if (this.#hasRecord || PATCHED.some((path) => isWithin(part.path, path))) return false;
    return this.#setByUs.has(part.path);
  }

  isAskedByAnother(part: Part): boolean {
    return this.#otherRecords.has(facts.asked(part));
  }

  /** Whether a live part comes from another writer, rather than from the server's defaults. */
  wasAddedByAnother(part: Part): boolean {
    return this.#setByOthers.has(part.path) || this.isAskedByAnother(part);
  }

  /** Whether a live part came with one of our writes, as the server's defaults do. */
  wasSetForUs(part: Part): boolean {
    return this.#setByUs.has(part.path);
  }

  /** Whether the items of a list that is written whole have the fields that they had last time. */
  hasSameShape(desired: Part): boolean {
    return this.#record.has(facts.shape(desired));
  }

  /** Whether someone has put a value of their own in place of a starting value. */
  isOverridden(live: Part): boolean {
    if (!isStartingValue(live, this.#startingValues)) return false;
    if (this.#record.has(facts.value(live))) return false;
    return this.#record.has(facts.kept(live)) || !this.#setByUs.has(live.path);
  }

  /** Whether a starting value is one that we newly ask for, and so goes before an override. */
  isNewValue(desired: Part): boolean {
    if (!this.#recordsValues || desired.value === '') return false;
    // With no record we cannot tell, and keep an override only on an object that we once wrote.
    return this.#record.size > 0 ? !this.#record.has(facts.value(desired)) : !this.#setByUs.size;
  }
}
