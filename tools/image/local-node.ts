import { execFile } from 'node:child_process';
import { readFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import type { LayerFiles } from '@olm-ts/oci/push';

/** Where the official Node images have it too. */
export const NODE_PATH = '/usr/local/bin/node';

/** A Node such as conda's finds its libraries relative to itself, so those move with it. */
function placeOf(library: string): string {
  const home = `${dirname(process.execPath)}/`;
  return library.startsWith(home) ? join(dirname(NODE_PATH), library.slice(home.length)) : library;
}

/** This machine's Node and the shared libraries that it loads: all that a base image needs. */
export async function localNodeFiles(): Promise<LayerFiles> {
  if (process.platform !== 'linux') {
    throw new Error(
      `A Node for ${process.platform} cannot run in a pod. Name a base image with --base.`,
    );
  }
  const { stdout } = await promisify(execFile)('ldd', [process.execPath]);
  const libraries = stdout.match(/\/\S+(?= \(0x)/g) ?? [];
  const sources = [
    [NODE_PATH, process.execPath] as const,
    ...libraries.map((path) => [placeOf(path), path] as const),
  ];
  const files = sources.map(
    async ([path, source]) => [path, { content: await readFile(source), mode: 0o755 }] as const,
  );
  return Object.fromEntries(await Promise.all(files));
}
