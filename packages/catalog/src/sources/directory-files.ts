import { closeSync, openSync, readdirSync, readSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { CatalogError } from '../errors.ts';
import { selectFiles } from '../fbc/index-ignore.ts';
import type { CatalogFile } from '../fbc/read-documents.ts';
import { Budget } from '../limits.ts';
import { createPacer } from '../pacer.ts';

const CHUNK_BYTES = 256 * 1024;

/** The files of the catalog in a directory. */
export async function directoryFiles(root: string, signal?: AbortSignal): Promise<CatalogFile[]> {
  const budget = new Budget();
  const pace = createPacer({ signal });
  const files: CatalogFile[] = [];

  async function walk(directory: string): Promise<void> {
    await pace();
    for (const child of childrenOf(join(root, directory))) {
      // In a mounted ConfigMap, `..data` and its target hold every file a second time.
      if (child.name.startsWith('..')) continue;
      budget.spend('files');
      const relative = directory + child.name;
      if (child.isDirectory()) await walk(`${relative}/`);
      else if (child.isFile() || child.isSymbolicLink()) {
        const chunks = (scratch?: Buffer) => readChunks(join(root, relative), scratch);
        files.push({ path: relative, chunks });
      }
    }
  }

  await walk('');
  return selectFiles(files, { signal });
}

// Catalogs have many small files, for which waiting on another thread costs more than the reading.
function childrenOf(path: string) {
  try {
    return readdirSync(path, { withFileTypes: true });
  } catch (error) {
    throw unreadable(path, error);
  }
}

function* readChunks(path: string, scratch?: Buffer): Generator<Buffer> {
  let file: number | undefined;
  try {
    const found = statSync(path);
    if (!found.isFile()) throw new Error('it links to no regular file');
    file = openSync(path, 'r');
    for (let left = found.size; left > 0;) {
      const chunk = scratch ?? Buffer.allocUnsafe(Math.min(left, CHUNK_BYTES));
      const length = readSync(file, chunk, 0, Math.min(left, chunk.length), null);
      if (length === 0) return;
      left -= length;
      yield chunk.subarray(0, length);
    }
  } catch (error) {
    throw unreadable(path, error);
  } finally {
    if (file !== undefined) closeSync(file);
  }
}

const REMEDIES: Record<string, string> = {
  ENOENT: 'it does not exist. Check the path.',
  ENOTDIR: 'it is not a directory. Give the directory that holds the catalog files.',
};

function unreadable(path: string, cause: unknown): CatalogError {
  const { code = '', message } = cause as NodeJS.ErrnoException;
  const why = REMEDIES[code] ?? `${message}. Make it readable, or list it in .indexignore.`;
  return new CatalogError('CATALOG_UNREADABLE', `Cannot read ${path}: ${why}`, { cause });
}
