import type { Budget } from '../limits.ts';
import { createPacer } from '../pacer.ts';
import type { Spool } from '../store/spool.ts';
import { FileParser } from './file-parser.ts';
import type { Parsed } from './parse-piece.ts';

/** How many times larger than its file an object may be as JSON, at no cost. */
const ALLOWED_GROWTH = 4;
const OBJECT_START = Buffer.from('\n{');

export interface CatalogFile {
  /** Relative to the catalog's root, with forward slashes. */
  readonly path: string;
  /** Given for a file that is arriving, and so can be read only once. */
  readonly size?: number;
  /** `scratch` is from a reader that is done with each chunk before it asks for the next. */
  chunks(scratch?: Buffer): AsyncIterable<Buffer> | Iterable<Buffer>;
}

/** Copies a file to a spool, from where it can be read at any time. */
export async function stashFile(file: CatalogFile, spool: Spool): Promise<CatalogFile> {
  const offset = spool.length;
  for await (const chunk of file.chunks()) spool.append(chunk);
  const span = { offset, length: spool.length - offset };
  return { path: file.path, chunks: () => spool.stream(span) };
}

/** Streams the objects of files. One that is malformed is given as a problem, and reading goes on. */
export async function* readDocuments(
  files: readonly CatalogFile[],
  budget: Budget,
  signal?: AbortSignal,
): AsyncGenerator<Parsed> {
  const pace = createPacer({ signal, meter: budget.meter });
  for (const file of files) {
    for await (const batch of batchesOf(file, budget)) {
      for (const parsed of batch) {
        yield parsed;
        await pace();
      }
      await pace();
    }
  }
}

/** The objects of a file, as many at a time as have arrived. Each is parsed when it is asked for. */
export async function* batchesOf(
  file: CatalogFile,
  budget: Budget,
): AsyncGenerator<Iterable<Parsed>> {
  const parser = new FileParser(file.path, budget);
  const cutter = new ChunkCutter(budget.uncountedBytes);
  function* counted(objects: Iterable<Parsed>): Generator<Parsed> {
    for (const parsed of objects) {
      budget.spend('problem' in parsed ? 'problems' : 'objects');
      if ('json' in parsed) budget.spend('aliasBytes', parsed.json.length);
      yield parsed;
      budget.repay();
    }
  }
  for await (const chunk of file.chunks()) {
    budget.spend('totalBytes', chunk.length);
    budget.spend('aliasBytes', -ALLOWED_GROWTH * chunk.length);
    // An object that spans chunks is copied once to join it.
    budget.borrow(2 * chunk.length);
    for (const part of cutter.push(chunk)) yield counted(parser.push(part));
  }
  for (const part of cutter.end()) yield counted(parser.push(part));
  yield counted(parser.end());
  budget.repay();
}

/** Moves the cuts between chunks to where objects start, since a whole one is far quicker to read. */
class ChunkCutter {
  readonly #longest: number;
  #held: Buffer[] = [];
  #heldBytes = 0;

  constructor(longest: number) {
    this.#longest = longest;
  }

  push(chunk: Buffer): Buffer[] {
    const first = chunk.indexOf(OBJECT_START) + 1;
    if (first === 0) return this.#hold(chunk) > this.#longest ? this.#release() : [];
    const last = chunk.lastIndexOf(OBJECT_START) + 1;
    this.#hold(chunk.subarray(0, first));
    const parts = [...this.end(), chunk.subarray(first, last)];
    this.#hold(chunk.subarray(last));
    return parts;
  }

  end(): Buffer[] {
    const isJoined = this.#held.length > 1 && this.#heldBytes <= this.#longest;
    return isJoined ? [Buffer.concat(this.#release())] : this.#release();
  }

  #hold(part: Buffer): number {
    if (part.length > 0) this.#held.push(part);
    return (this.#heldBytes += part.length);
  }

  #release(): Buffer[] {
    this.#heldBytes = 0;
    return this.#held.splice(0);
  }
}
