import { fstatSync, readdirSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { CatalogError } from '../errors.ts';

export interface DiskLimit {
  readonly bytes: number;
  /** A cache that only this process uses. Files there that are not open go when room is needed. */
  readonly cacheDirectory?: string | undefined;
  /** Ends the message of a refusal. */
  readonly remedy: string;
}

/** The descriptors of all spools' files. A file that was replaced takes room until it is closed. */
export const openFiles = new Set<number>();
let limit: DiskLimit | undefined;
/** What may still be written before the files have to be measured again. */
let room = Infinity;

/** Holds the files of all this process's catalogs, cached or temporary, to a limit. */
export function limitCatalogDisk(given: DiskLimit | undefined): void {
  limit = given;
  room = given ? 0 : Infinity;
}

/** Call it before each write. @throws CatalogError */
export function takeDisk(bytes: number): void {
  if (limit && bytes > room) {
    room = makeRoom(limit, bytes);
    if (bytes > room) {
      throw new CatalogError(
        'CATALOG_TOO_LARGE',
        `The catalog does not fit in the ${Math.floor(limit.bytes / 2 ** 20)} MiB of disk for all ` +
          `catalogs, where content that is being replaced counts too. ${limit.remedy}`,
      );
    }
  }
  room -= bytes;
}

function makeRoom({ bytes, cacheDirectory }: DiskLimit, wanted: number): number {
  const open = [...openFiles].map((fd) => fstatSync(fd));
  const inUse = new Map(open.map(({ ino, size }) => [ino, size]));
  const idle = filesIn(cacheDirectory).filter(({ ino, size }) => size > 0 && !inUse.has(ino));
  const sizes = [...inUse.values(), ...idle.map(({ size }) => size)];
  let free = sizes.reduce((left, size) => left - size, bytes);
  for (const { path, size } of idle.sort((a, b) => a.mtimeMs - b.mtimeMs)) {
    if (free >= wanted) break;
    rmSync(path, { force: true });
    free += size;
  }
  return free;
}

function filesIn(directory: string | undefined) {
  if (!directory || !statSync(directory, { throwIfNoEntry: false })?.isDirectory()) return [];
  return readdirSync(directory).flatMap((name) => {
    const path = join(directory, name);
    const found = statSync(path, { throwIfNoEntry: false });
    return found?.isFile() ? { ...found, path } : [];
  });
}
