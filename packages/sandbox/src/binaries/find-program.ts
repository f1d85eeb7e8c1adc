import { accessSync, constants, statSync } from 'node:fs';
import { resolve } from 'node:path';

function isRunnable(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    const stats = statSync(path);
    // A full disk or a power cut leaves empty files.
    return stats.isFile() && stats.size > 0;
  } catch {
    return false;
  }
}

/** The path of the first program of that name in these directories. */
export function findProgram(name: string, directories: readonly string[]): string | undefined {
  return directories.map((directory) => resolve(directory, name)).find(isRunnable);
}
