import { mkdir, readFile, writeFile } from 'node:fs/promises';
import { dirname } from 'node:path';
import { formatDocument } from '@olm-ts/catalog';
import { withSortedKeys } from '@olm-ts/catalog/fbc';
import { invalidInput } from './errors.ts';

/** For `catch`: a missing file gives `undefined`, and any other failure stays one. */
export function absentIfMissing(error: NodeJS.ErrnoException): undefined {
  if (error.code === 'ENOENT') return undefined;
  throw error;
}

/** For `catch`, on a file that the caller named. */
export function unreadable(path: string) {
  return (cause: NodeJS.ErrnoException): never => {
    throw invalidInput(`Cannot read ${path} (${cause.code}). Check the path.`, { cause });
  };
}

export function readText(path: string): Promise<string> {
  return readFile(path, 'utf8').catch(unreadable(path));
}

export function readTextIfPresent(path: string): Promise<string | undefined> {
  return readFile(path, 'utf8').catch(absentIfMissing);
}

export async function writeText(path: string, text: string): Promise<void> {
  await mkdir(dirname(path), { recursive: true });
  await writeFile(path, text);
}

/** One object as a YAML file, with its keys in order. */
export function yamlFile(object: object): string {
  return formatDocument(object, 'yaml').replace(/^---\n/, '');
}

/** JSON that is the same for the same data, in whatever order its keys came. */
export const sortedJson = (value: unknown) => JSON.stringify(withSortedKeys(value));

export const isSameData = (a: unknown, b: unknown) => sortedJson(a) === sortedJson(b);

/** A Dockerfile's `LABEL` lines. */
export function labelLines(labels: Readonly<Record<string, string>>): string[] {
  const word = (text: string) =>
    /^[\w./+,:@-]+$/.test(text) ? text : JSON.stringify(text).replaceAll('$', '\\$');
  return Object.entries(labels).map(([key, value]) => `LABEL ${word(key)}=${word(value)}`);
}
