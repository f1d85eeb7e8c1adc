import { countValues } from '@olm-ts/bundle/yaml';
import type { CatalogMeter, CatalogProblem } from './catalog.ts';
import { CatalogError } from './errors.ts';

const MIB = 2 ** 20;

/** Each is several times what the largest public catalogs need. */
export const CATALOG_LIMITS = {
  /** Bytes of one object. A larger one is reported and skipped. */
  objectBytes: 64 * MIB,
  /** List items and fields in one JSON object. */
  objectValues: 500_000,
  /** Levels of nesting in one JSON object. */
  objectDepth: 100,
  /** Bytes of all files together. Past this or a later limit, the whole catalog is refused. */
  totalBytes: 4096 * MIB,
  /** Bytes that YAML aliases add beyond four times the size of the files. */
  aliasBytes: 64 * MIB,
  /** Bytes and patterns of all `.indexignore` files together. */
  ignoreBytes: MIB,
  ignorePatterns: 10_000,
  files: 100_000,
  objects: 250_000,
  entries: 500_000,
  /** Skips, properties, and the values inside each distinct property. */
  items: 5_000_000,
  /** Characters of the distinct names and properties that stay in memory. */
  indexCharacters: 64 * MIB,
  problems: 10_000,
} as const;

const UNITS = {
  totalBytes: 'bytes',
  aliasBytes: 'bytes that YAML aliases add',
  ignoreBytes: 'bytes of .indexignore files',
  ignorePatterns: '.indexignore patterns',
  files: 'files',
  objects: 'objects',
  entries: 'channel entries',
  items: 'skips, properties and values in properties',
  indexCharacters: 'characters of names and properties',
  problems: 'problems',
} as const;

/** The most that one parsed value takes on the heap, as an empty object in a list does. */
export const VALUE_BYTES = 64;
/** Parsing less text than this takes too little memory to be worth counting its values. */
const SMALL_TEXT = 32 * 1024;

/** What each unit takes on the heap, with what a resolver later builds on it. */
const HEAP_BYTES: Partial<Record<keyof typeof UNITS, number>> = {
  ignoreBytes: 16,
  ignorePatterns: 2048,
  objects: 256,
  entries: 640,
  indexCharacters: 2,
  problems: 256,
};

type Limit = keyof typeof UNITS;
/** What some part of a load took of each limit, and the memory that it keeps. */
export type Cost = Partial<Record<Limit | 'memory', number>>;

/** Counts what one load has taken in, and refuses the catalog once it is past a limit. */
export class Budget {
  readonly #spent = new Map<keyof Cost, number>();
  #kept = 0;
  readonly meter: CatalogMeter | undefined;
  #borrowed = 0;

  constructor(meter?: CatalogMeter) {
    this.meter = meter;
  }

  /** The most text that may be parsed before its values have been counted. */
  get uncountedBytes(): number {
    // A value and its comma take two bytes.
    return this.meter ? SMALL_TEXT : 2 * CATALOG_LIMITS.objectValues;
  }

  /** Counts memory that stays with the catalog. */
  keep(bytes: number): void {
    if (bytes <= 0) return;
    this.meter?.hold('memory', bytes);
    this.#kept += bytes;
  }

  keepProblem(problem: CatalogProblem): void {
    this.keep(2 * (problem.message.length + (problem.package?.length ?? 0)));
  }

  costSince(before: Cost): Cost {
    const now = [...this.#spent, ['memory', this.#kept] as const];
    return Object.fromEntries(now.map(([name, spent]) => [name, spent - (before[name] ?? 0)]));
  }

  /** Counts what was read by an earlier load, and is used again. */
  repeat({ memory = 0, ...limits }: Cost): void {
    for (const [limit, amount] of Object.entries(limits)) this.#count(limit as Limit, amount);
    this.keep(memory);
  }

  /** Counts memory that is needed until the next `repay`. */
  borrow(bytes: number): void {
    if (bytes > 0) this.meter?.hold('memory', bytes);
    this.#borrowed += bytes;
  }

  /** Borrows what JSON or YAML takes as text and parsed, before it is parsed. */
  borrowToParse(text: string): void {
    if (this.meter && text.length > SMALL_TEXT)
      this.borrow(2 * text.length + VALUE_BYTES * countValues(text));
  }

  repay(): void {
    if (this.#borrowed > 0) this.meter?.hold('memory', -this.#borrowed);
    this.#borrowed = 0;
  }

  spend(limit: Limit, amount = 1): void {
    this.#count(limit, amount);
    this.keep(amount * (HEAP_BYTES[limit] ?? 0));
  }

  #count(limit: Limit, amount: number): void {
    const spent = (this.#spent.get(limit) ?? 0) + amount;
    this.#spent.set(limit, spent);
    if (spent <= CATALOG_LIMITS[limit]) return;
    throw new CatalogError(
      'CATALOG_TOO_LARGE',
      `The catalog has more than ${CATALOG_LIMITS[limit].toLocaleString('en')} ${UNITS[limit]}. ` +
        'Remove what is not needed, or split it into several catalogs.',
    );
  }
}
