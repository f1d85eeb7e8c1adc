import { keyOf, kinds, parseKey, type InstallPlan } from '@olm-ts/api';
import { UNPACK_LABEL } from '@olm-ts/content-store';
import { pause, WorkQueue } from '@olm-ts/kube';
import { storedBundleOf } from '@olm-ts/v0-rules';
import { installPlanCache, serviceAccountCache } from '../../runtime/caches.ts';
import type { StoredBundle } from '../../runtime/content.ts';
import type { Runtime } from '../../runtime/context.ts';
import { chunkCache, discardChunks, setOf } from './bundle-chunks.ts';
import { removeUnpacking } from './unpack-on-node.ts';

/** How long something stays without being asked for. After a restart, all must be asked for again. */
export const GRACE_MS = 30_000;

/** What the bundle store knows of who is waiting. */
export interface Demand {
  isWanted(stored: StoredBundle): boolean;
  isUnpacking(): boolean;
  /** A plan in this namespace has finished with the bundle. */
  release(stored: StoredBundle, namespace: string): void;
  forgetLapsed(isPlanned: (stored: StoredBundle) => boolean): void;
}

/** The keys of the stored bundles that a plan has yet to install. */
function neededBy(plan: InstallPlan | undefined): Set<string> {
  const steps = plan?.status?.phase === 'Complete' ? [] : (plan?.status?.plan ?? []);
  return new Set(steps.flatMap((step) => storedBundleOf(step) ?? []).map(keyOf));
}

/** Deletes stored bundles that nothing needs, and what a crash left of unpack Jobs. */
export function startCollector(runtime: Runtime, demand: Demand): void {
  const { signal, log } = runtime;
  const onError = (err: Error, key: string) => log.warn({ err, key }, 'could not clean up');
  const sets = new WorkQueue({ onError });
  const leftovers = new WorkQueue({ onError });
  const planNeeds = new Map<string, Set<string>>();
  const isPlanned = (stored: StoredBundle) =>
    [...planNeeds.values()].some((keys) => keys.has(keyOf(stored)));

  runtime.cache(installPlanCache).onChange((current, previous) => {
    const { name = '', namespace = '' } = (current ?? previous)?.metadata ?? {};
    const planKey = keyOf({ name, namespace });
    const needs = neededBy(current);
    for (const key of planNeeds.get(planKey) ?? []) {
      if (needs.has(key)) continue;
      // A deleted plan may be about to be made again.
      if (current) demand.release(parseKey(key), namespace);
      sets.addAfter(key, current ? 0 : GRACE_MS);
    }
    if (needs.size > 0) planNeeds.set(planKey, needs);
    else planNeeds.delete(planKey);
  });
  runtime
    .cache(chunkCache)
    .onChange((chunk) => chunk && sets.addAfter(keyOf(setOf(chunk)), GRACE_MS));
  const accounts = runtime.cache(serviceAccountCache);
  accounts.onChange((account) => {
    const { name, labels, ownerReferences } = account?.metadata ?? {};
    const isOurs =
      labels?.[UNPACK_LABEL] === name && ownerReferences?.[0]?.kind === kinds.CatalogSource.kind;
    if (account && isOurs) leftovers.addAfter(keyOf(account.metadata), GRACE_MS);
  });

  void sets.run(async (key) => {
    const stored = parseKey(key);
    if (isPlanned(stored)) return;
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
      demand.forgetLapsed(isPlanned);
    }
  })();
}
