import { setTimeout as sleep } from 'node:timers/promises';
import { isConditionTrue, type KubeObject } from '@olm-ts/api';
import type { Informer } from '@olm-ts/kube';
import { crdCache, csvCache, installPlanCache, subscriptionCache } from './caches.ts';
import type { InstallPriority, Runtime } from './context.ts';

/** A trickle, so that even a stream of installs never stops the other work. */
const WRITES_PER_SECOND_DURING_INSTALLS = 5;
/** An install that has not moved for this long is waiting for something other than the API. */
const STALLED_MS = 15_000;
/** Installs come in series, from a dependency chain or a GitOps tool. The next may be about to begin. */
const AFTERMATH_MS = 250;
/** While installs follow one another's steps this closely, they are what keeps the API server busy. */
const RUSH_GAP_MS = 750;
const RUSH_PATIENCE_FACTOR = 6;
const LOOK_EVERY_MS = 50;

/** Leaves the API server to installs while there are any. Others take turns, in order. */
export function createInstallPriority(runtime: Runtime): InstallPriority {
  const { scope, signal } = runtime;
  const lastMoves = new Map<string | undefined, number>();
  let lastEnd = -Infinity;

  function track<T extends KubeObject>(cache: Informer<T>, isInstalling: (object: T) => boolean) {
    cache.onChange((current, previous) => {
      if (lastMoves.delete((current ?? previous)?.metadata.uid)) lastEnd = performance.now();
      if (current && isInstalling(current)) lastMoves.set(current.metadata.uid, performance.now());
    });
  }
  track(
    runtime.cache(subscriptionCache),
    ({ status }) => !status || (!!status.currentCSV && !status.installedCSV),
  );
  track(runtime.cache(installPlanCache), ({ status }) =>
    [undefined, 'Planning', 'Installing'].includes(status?.phase),
  );
  track(runtime.cache(csvCache), ({ status }) =>
    [undefined, 'Pending', 'InstallReady', 'Installing'].includes(status?.phase),
  );
  track(runtime.cache(crdCache), (crd) => !isConditionTrue(crd.status?.conditions, 'Established'));

  function isInstalling(): boolean {
    for (const [uid, moved] of lastMoves) {
      if (performance.now() - moved < STALLED_MS) return true;
      lastMoves.delete(uid);
    }
    return scope.expectsMoreInstalls && performance.now() - lastEnd < AFTERMATH_MS;
  }

  function isRushed(): boolean {
    const since = performance.now() - RUSH_GAP_MS;
    return [...lastMoves.values()].some((moved) => moved > since);
  }

  async function waitWhile(isBusy: () => boolean, atMostMs: number): Promise<void> {
    const end = performance.now() + atMostMs;
    while (isBusy() && performance.now() < end) await sleep(LOOK_EVERY_MS, undefined, { signal });
  }

  async function awaitLull(patienceMs: number): Promise<void> {
    await waitWhile(isInstalling, patienceMs);
    await waitWhile(isRushed, patienceMs * (RUSH_PATIENCE_FACTOR - 1));
  }

  let line = Promise.resolve();
  const yieldToInstalls = (writes: number) =>
    (line = line.then(() =>
      waitWhile(isInstalling, (writes * 1000) / WRITES_PER_SECOND_DURING_INSTALLS),
    ));
  return { awaitLull, yieldToInstalls };
}
