import { lstat } from 'node:fs/promises';
import { basename, join, resolve } from 'node:path';
import { isDnsLabel, isDnsSubdomain } from '@olm-ts/api';
import { AuthoringError, invalidOption } from '../errors.ts';
import { absentIfMissing, unreadable, writeText } from '../files.ts';
import { projectFiles } from './template.ts';

export interface InitOperatorOptions {
  /** Of the operator and its package. By default the directory's. */
  readonly name?: string | undefined;
  /** The API group of its kind. Default `example.com`. */
  readonly group?: string | undefined;
}

/** Writes a small operator with its tests. It replaces no file. */
export async function initOperator(
  directory: string,
  { name = basename(resolve(directory)), group = 'example.com' }: InitOperatorOptions = {},
): Promise<{ name: string; written: string[] }> {
  if (!isDnsLabel(name) || name.length > 50) {
    throw invalidOption(
      `${JSON.stringify(name)} cannot name an operator. Give a --name of up to 50 lower-case letters, digits and dashes.`,
    );
  }
  if (!isDnsSubdomain(group) || !group.includes('.')) {
    throw invalidOption(
      `${JSON.stringify(group)} cannot be an API group. Use a domain, such as example.com.`,
    );
  }
  const files = Object.entries(projectFiles(name, group)).map(([path, text]) => ({
    path: join(directory, path),
    text,
  }));
  for (const { path } of files) {
    if (await lstat(path).catch(absentIfMissing).catch(unreadable(path)))
      throw new AuthoringError(
        'ALREADY_EXISTS',
        `${path} already exists. Name a new or empty directory.`,
      );
  }
  for (const { path, text } of files) await writeText(path, text);
  return { name, written: files.map(({ path }) => path) };
}
