import { keyOf, parseKey, type KubeObject, type ObjectName } from '@olm-ts/api';
import { pause, WorkQueue } from '@olm-ts/kube';
import { UNPACK_LABEL } from '../pods/unpack-job.ts';
import type { StoreRuntime } from '../source.ts';
import { chunkCache, discardChunks, setOf, type StoredBundle } from './bundle-chunks.ts';
import { removeUnpacking } from './unpack-on-node.ts';

/** How long something stays without being asked for. After a restart, all must be asked for again. */
export const GRACE_MS = 30_000;

/** What the bundle store knows of who is waiting. */
interface Demand {
  isWanted(stored: StoredBundle): boolean;
  isUnpacking(): boolean;
  /** A holder in this namespace has finished with the bundle. */
  release(stored: StoredBundle, namespace: string): void;
  forgetLapsed(isRetained: (stored: StoredBundle) => boolean): void;
}

/**
 * Deletes stored bundles that nothing needs, and what a crash left of unpack Jobs. Returns the
 * store's `retain`.
 */
export function startCollector(runtime: StoreRuntime, demand: Demand) {
  const { signal, log } = runtime;
  const onError = (err: Error, key: string) => log.warn({ err, key }, 'could not clean up');
  const sets = new WorkQueue({ onError });
  const leftovers = new WorkQueue({ onError });
  const retained = new Map<string, Set<string>>();
  const isRetained = (stored: StoredBundle) =>
    [...retained.values()].some((keys) => keys.has(keyOf(stored)));
  const kindOfOwner = ({ metadata }: KubeObject) => metadata.ownerReferences?.[0]?.kind;
  const { kind } = runtime.ownerType;

  runtime.cache(chunkCache).onChange((chunk) => {
    if (chunk && (kindOfOwner(chunk) ?? kind) === kind)
      sets.addAfter(keyOf(setOf(chunk)), GRACE_MS);
  });
  const accounts = runtime.cache(runtime.serviceAccountCache);
  accounts.onChange((account) => {
    if (!account || kindOfOwner(account) !== kind) return;
    const { metadata } = account;
    if (metadata.labels?.[UNPACK_LABEL] === metadata.name)
      leftovers.addAfter(keyOf(metadata), GRACE_MS);
  });

  void sets.run(async (key) => {
    const stored = parseKey(key);
    if (isRetained(stored)) return;
    if (demand.isWanted(stored)) return { requeueAfterMs: GRACE_MS };
    await discardChunks(runtime, stored);
  }, signal);
  void leftovers.run(async (key) => {
    if (!accounts.get(parseKey(key))) return;
    if (demand.isUnpacking()) return { requeueAfterMs: GRACE_MS };
    await removeUnpacking(runtime, parseKey(key));
  }, signal);
  void (async () => {
    while (!signal.aborted) {
      await pause(GRACE_MS, signal);
      demand.forgetLapsed(isRetained);
    }
  })();

  return (holder: Required<ObjectName>, bundles: readonly StoredBundle[] | undefined): void => {
    const needs = new Set(bundles?.map(keyOf));
    for (const key of retained.get(keyOf(holder)) ?? []) {
      if (needs.has(key)) continue;
      // A deleted holder may be about to be made again.
      if (bundles) demand.release(parseKey(key), holder.namespace);
      sets.addAfter(key, bundles ? 0 : GRACE_MS);
    }
    if (needs.size > 0) retained.set(keyOf(holder), needs);
    else retained.delete(keyOf(holder));
  };
}
