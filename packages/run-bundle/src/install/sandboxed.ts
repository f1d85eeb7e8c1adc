import type { Bundle } from '@olm-ts/bundle';
import type { Sandbox } from '@olm-ts/sandbox';
import { runTask } from '../task.ts';
import { loadBundle, type BundleSource } from './load-bundle.ts';
import type { BundleOptions } from './options.ts';

/**
 * Starts a throwaway control plane while the bundle is read, and stops it once `work` is done. Its
 * pods are simulated. The timeout covers the reading, but not a first download of the binaries.
 */
export async function withSandbox<T>(
  source: BundleSource,
  options: BundleOptions,
  work: (sandbox: Sandbox, bundle: Bundle) => Promise<T>,
): Promise<T> {
  const refused = new AbortController();
  const signal = AbortSignal.any([refused.signal, ...(options.signal ? [options.signal] : [])]);
  const starting = start({ ...options, signal });
  // Its failure is reported below, unless the bundle's own comes first.
  const started = starting.catch(() => undefined);
  try {
    const bundle = await runTask(options, (task) => loadBundle(task, source, options.pull));
    options.onProgress?.({ type: 'step', message: 'Starting a sandbox, whose pods are simulated' });
    return await work(await starting, bundle);
  } finally {
    refused.abort();
    await (await started)?.stop();
  }
}

async function start({ onProgress, signal }: BundleOptions): Promise<Sandbox> {
  const [{ startSandbox }, { olmCrds }] = await Promise.all([
    import('@olm-ts/sandbox'),
    import('@olm-ts/api/crds'),
  ]);
  return startSandbox({
    crds: olmCrds(),
    admissionWebhooks: false,
    signal,
    onProgress({ stage, message }) {
      if (stage !== 'starting')
        onProgress?.({ type: stage === 'warning' ? 'warning' : 'step', message });
    },
  });
}
