import { mkdir, rename, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { PROGRAMS, type Program } from './binaries.ts';
import { findProgram } from './find-program.ts';

/** Puts programs into an empty directory. */
export type Source = (directory: string) => Promise<void>;

/**
 * Tries the sources in turn until `cache` has `program`, and keeps whatever else it lacked. Each file
 * arrives in one step. Of several processes that race, one installs and the others wait.
 */
export async function fillCache(
  cache: string,
  program: Program,
  sources: readonly Source[],
  signal?: AbortSignal,
): Promise<string> {
  const partial = `${cache}.partial`;
  const discard = () => rm(partial, { recursive: true, force: true });
  const failures: string[] = [];
  await mkdir(cache, { recursive: true });
  const release = await waitForLock(cache, signal);
  try {
    for (const source of sources) {
      if (findProgram(program, [cache])) break;
      await discard();
      await mkdir(partial);
      try {
        await source(partial);
        for (const name of PROGRAMS.filter((each) => !findProgram(each, [cache])))
          if (findProgram(name, [partial])) await rename(join(partial, name), join(cache, name));
      } catch (error) {
        signal?.throwIfAborted();
        failures.push((error as Error).message.trim());
      }
    }
  } finally {
    await discard().finally(release);
  }
  const found = findProgram(program, [cache]);
  if (!found) throw new Error(failures.join('\n') || 'What was downloaded does not hold it.');
  return found;
}

async function waitForLock(target: string, signal?: AbortSignal): Promise<() => Promise<void>> {
  const { default: lockfile } = await import('proper-lockfile');
  for (;;) {
    try {
      // The holder keeps refreshing the lock, so a stale one belongs to a process that was killed.
      return await lockfile.lock(target, { realpath: false, stale: 20_000 });
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== 'ELOCKED') throw error;
      await sleep(200, undefined, { signal });
    }
  }
}
