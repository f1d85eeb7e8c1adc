// All that a cluster without v1 objects loads of this package.
import { OLM_V1_GROUP } from '@olm-ts/api';
import { isEstablished, pause, untilReachable } from '@olm-ts/kube';
import type { OtherApi, StartOtherApi } from '@olm-ts/lifecycle';
import { crdCache } from '@olm-ts/lifecycle/shared';
import { clusterCatalogCache, extensionCache } from './caches.ts';
import type { ExtensionOptions } from './context.ts';

/** A kind is served a moment after its CRD is established. */
const DISCOVERY_PAUSE_MS = 500;

/**
 * OLM v1's API, for the `otherApi` of `startOlm`. It watches the two kinds once the cluster has
 * them, and loads the rest when the first object of either appears.
 */
export function extensionApi(options: ExtensionOptions = {}): StartOtherApi {
  return (runtime, addControllers) => {
    const { signal, log } = runtime;
    const informers = [runtime.peek(clusterCatalogCache), runtime.peek(extensionCache)] as const;
    const crds = runtime.peek(crdCache);
    const names = informers.map(({ type }) => `${type.plural}.${OLM_V1_GROUP}`);
    const listeners = new Set<() => void>();
    let installs: OtherApi['installs'] = () => [];
    let inTransit: OtherApi['inTransit'] = () => [];
    let onReady = (): void => undefined;
    const ready = new Promise<void>((resolve) => (onReady = resolve));

    /** While it waits there is no extension, so v0's controllers need not wait too. */
    async function until(holds: () => boolean, sources: { onChange(l: () => void): () => void }[]) {
      if (holds()) return;
      onReady();
      let stops: (() => void)[] = [];
      await new Promise<void>((resolve) => {
        stops = sources.map((source) => source.onChange(() => holds() && resolve()));
      });
      stops.forEach((stop) => stop());
    }

    const watchKinds = () =>
      Promise.all(informers.map((each) => each.start(signal))).then(Boolean, () => false);

    async function run(): Promise<void> {
      while (!(await watchKinds()) && !signal.aborted) {
        onReady();
        await until(() => names.every((name) => isEstablished(crds.get({ name }))), [crds]);
        await pause(DISCOVERY_PAUSE_MS, signal);
      }
      await until(() => informers.some(({ size }) => size > 0), [...informers]);
      const { watchUpstream } = await import('./upstream.ts');
      const upstream = await untilReachable(() => watchUpstream(runtime), { signal });
      await until(() => !upstream.isRunning(), [upstream]);
      const { runExtensions } = await import('./run.ts');
      const api = await runExtensions({ ...runtime, options, upstream }, addControllers);
      ({ installs, inTransit } = api);
      api.onChange(() => listeners.forEach((listener) => listener()));
    }

    void run()
      .catch((err: unknown) => signal.aborted || log.error({ err }, "cannot serve OLM v1's API"))
      .finally(onReady);
    function onChange(listener: () => void) {
      listeners.add(listener);
      return () => listeners.delete(listener);
    }
    return {
      ready,
      installs: () => installs(),
      inTransit: (namespace) => inTransit(namespace),
      onChange,
    };
  };
}
