import { createReadStream } from 'node:fs';
import { readdir, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { CatalogError } from '../errors.ts';
import { selectFiles } from '../fbc/index-ignore.ts';
import type { CatalogFile } from '../fbc/read-documents.ts';
import { Budget } from '../limits.ts';

const CHUNK_BYTES = 256 * 1024;

/** The files of the catalog in a directory. */
export async function directoryFiles(root: string, signal?: AbortSignal): Promise<CatalogFile[]> {
  const budget = new Budget();
  const files: CatalogFile[] = [];

  async function walk(directory: string): Promise<void> {
    signal?.throwIfAborted();
    const path = join(root, directory);
    const children = await readdir(path, { withFileTypes: true }).catch(unreadable(path));
    for (const child of children) {
      // In a mounted ConfigMap, `..data` and its target hold every file a second time.
      if (child.name.startsWith('..')) continue;
      budget.spend('files');
      const relative = directory + child.name;
      if (child.isDirectory()) await walk(`${relative}/`);
      else if (child.isFile() || child.isSymbolicLink()) {
        const chunks = () => readChunks(join(root, relative), child.isFile());
        files.push({ path: relative, chunks });
      }
    }
  }

  await walk('');
  return selectFiles(files, { signal });
}

async function* readChunks(path: string, isRegular: boolean): AsyncGenerator<Buffer> {
  try {
    if (!isRegular && !(await stat(path)).isFile()) throw new Error('it links to no regular file');
    yield* createReadStream(path, { highWaterMark: CHUNK_BYTES });
  } catch (error) {
    unreadable(path)(error);
  }
}

const REMEDIES: Record<string, string> = {
  ENOENT: 'it does not exist. Check the path.',
  ENOTDIR: 'it is not a directory. Give the directory that holds the catalog files.',
};

function unreadable(path: string) {
  return (cause: unknown): never => {
    const { code = '', message } = cause as NodeJS.ErrnoException;
    const why = REMEDIES[code] ?? `${message}. Make it readable, or list it in .indexignore.`;
    throw new CatalogError('CATALOG_UNREADABLE', `Cannot read ${path}: ${why}`, { cause });
  };
}
