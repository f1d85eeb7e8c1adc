import type { RenderOptions } from '@olm-ts/catalog';
import { cacheDirectory, DigestCache } from '@olm-ts/oci';
import manifest from '../../package.json' with { type: 'json' };
import { pullOptionsOf, type RegistryFlags } from '../flags.ts';
import { interruptSignal } from '../interruption.ts';
import { createProgressBar } from '../terminal/progress-bar.ts';

export interface RenderFlags extends RegistryFlags {
  output: 'json' | 'yaml';
  migrate?: boolean;
  migrateLevel?: string;
  alphaImageRefTemplate?: string;
  cache?: boolean;
}

/** Runs `work` with the options that the flags ask for, the user's cache and a progress bar. */
export async function withRendering<T>(
  flags: Omit<RenderFlags, 'output'>,
  work: (options: RenderOptions) => Promise<T>,
): Promise<T> {
  const bar = createProgressBar('read');
  try {
    return await work({
      ...pullOptionsOf(flags),
      migrate: flags.migrate ?? (flags.migrateLevel ?? 'none') !== 'none',
      imageTemplate: flags.alphaImageRefTemplate,
      cache: flags.cache
        ? new DigestCache(cacheDirectory('bundles'), { version: manifest.version })
        : undefined,
      onProgress: bar.update,
      onWarning: bar.warn,
      signal: interruptSignal(),
    });
  } finally {
    bar.clear();
  }
}
