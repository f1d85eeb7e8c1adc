import { setTimeout as sleep } from 'node:timers/promises';
import type { KubeObject } from '@olm-ts/api';
import type { Informer } from '@olm-ts/kube';
import { csvCache, installPlanCache, subscriptionCache } from './caches.ts';
import type { InstallPriority, Runtime } from './context.ts';

/** A trickle, so that even a stream of installs never stops the other work. */
const WRITES_PER_SECOND_DURING_INSTALLS = 5;
/** An install that has not moved for this long is waiting for something other than the API. */
const STALLED_MS = 15_000;
/** Installs come in series, from a dependency chain or a GitOps tool. The next may be about to begin. */
const AFTERMATH_MS = 250;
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

  function isInstalling(): boolean {
    for (const [uid, moved] of lastMoves) {
      if (performance.now() - moved < STALLED_MS) return true;
      lastMoves.delete(uid);
    }
    return scope.expectsMoreInstalls && performance.now() - lastEnd < AFTERMATH_MS;
  }

  async function awaitLull(atMostMs: number): Promise<void> {
    const end = performance.now() + atMostMs;
    while (isInstalling() && performance.now() < end)
      await sleep(LOOK_EVERY_MS, undefined, { signal });
  }

  let line = Promise.resolve();
  const yieldToInstalls = (writes: number) =>
    (line = line.then(() => awaitLull((writes * 1000) / WRITES_PER_SECOND_DURING_INSTALLS)));
  return { awaitLull, yieldToInstalls };
}
