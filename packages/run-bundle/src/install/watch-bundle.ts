import { once } from 'node:events';
import { statSync, watch } from 'node:fs';
import { pause, toError } from '@olm-ts/kube';
import { invalidOption } from '../errors.ts';
import type { RunOptions, RunResult } from './options.ts';
import { run } from './run-bundle.ts';

/** Editors and generators write several files in a row. */
const QUIET_MS = 200;

export interface WatchOptions extends RunOptions {
  readonly signal: AbortSignal;
  readonly onResult: (result: RunResult) => void;
  /** A failed install does not end the watch: the next save may mend it. */
  readonly onError: (error: Error) => void;
}

/** Installs a bundle directory, and again each time it is saved, until `signal` aborts. */
export async function watchBundle(directory: string, options: WatchOptions): Promise<void> {
  if (!statSync(directory, { throwIfNoEntry: false })?.isDirectory()) {
    const remedy = 'Give the directory that holds manifests/ and metadata/.';
    throw invalidOption(`--watch needs a directory, and ${directory} is none. ${remedy}`);
  }
  let saved = new AbortController();
  const watcher = watch(directory, { recursive: true }, () => saved.abort());
  // A directory that a generator deletes and writes anew counts as a change.
  watcher.on('error', () => saved.abort());
  try {
    while (!options.signal.aborted) {
      saved = new AbortController();
      const signal = AbortSignal.any([options.signal, saved.signal]);
      try {
        await pause(QUIET_MS, signal);
        options.onResult(await run(directory, 'replace', { ...options, signal }));
      } catch (error) {
        if (!signal.aborted) options.onError(toError(error));
      }
      if (!signal.aborted) await once(signal, 'abort');
    }
  } finally {
    watcher.close();
  }
}
