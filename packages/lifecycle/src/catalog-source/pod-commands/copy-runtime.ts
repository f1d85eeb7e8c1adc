import { copyFile } from 'node:fs/promises';
import { basename, isAbsolute, join } from 'node:path';
import { RUNTIME_FILE } from '@olm-ts/content-store';

/** glibc's `ld-linux-x86-64.so.2` or `ld64.so.2`, or musl's `ld-musl-aarch64.so.1`. */
const LOADER = /^ld(?:-|\d*\.so)/;

/** Copies the running Node, its libraries and their loader: enough to run in an empty image. */
export async function copyRuntime(directory: string): Promise<void> {
  const { sharedObjects } = process.report.getReport() as { sharedObjects: string[] };
  await copyFile(process.execPath, join(directory, RUNTIME_FILE.node));
  for (const library of sharedObjects.filter(isAbsolute)) {
    const name = basename(library);
    await copyFile(library, join(directory, LOADER.test(name) ? RUNTIME_FILE.loader : name));
  }
}
