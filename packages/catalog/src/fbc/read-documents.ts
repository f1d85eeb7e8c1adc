import type { Budget } from '../limits.ts';
import { createPacer } from '../pacer.ts';
import type { Spool } from '../store/spool.ts';
import { FileParser } from './file-parser.ts';
import type { Parsed } from './parse-piece.ts';

/** How many times larger than its file an object may be as JSON, at no cost. */
const ALLOWED_GROWTH = 4;

export interface CatalogFile {
  /** Relative to the catalog's root, with forward slashes. */
  readonly path: string;
  /** Given for a file that is arriving, and so can be read only once. */
  readonly size?: number;
  chunks(): AsyncIterable<Buffer> | Iterable<Buffer>;
}

/** Copies a file to a spool, from where it can be read at any time. */
export async function stashFile(file: CatalogFile, spool: Spool): Promise<CatalogFile> {
  const offset = spool.length;
  for await (const chunk of file.chunks()) await spool.append(chunk);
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
    const parser = new FileParser(file.path, budget);
    for await (const batch of batchesOf(file, parser, budget)) {
      await pace();
      for (const parsed of batch) {
        budget.spend('problem' in parsed ? 'problems' : 'objects');
        if ('json' in parsed) budget.spend('aliasBytes', parsed.json.length);
        yield parsed;
        budget.repay();
        await pace();
      }
    }
    budget.repay();
  }
}

async function* batchesOf(file: CatalogFile, parser: FileParser, budget: Budget) {
  for await (const chunk of file.chunks()) {
    budget.spend('totalBytes', chunk.length);
    budget.spend('aliasBytes', -ALLOWED_GROWTH * chunk.length);
    // An object that spans chunks is copied once to join it.
    budget.borrow(2 * chunk.length);
    yield parser.push(chunk);
  }
  yield parser.end();
}
