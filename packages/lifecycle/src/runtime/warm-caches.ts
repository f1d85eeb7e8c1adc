import type { KubeObject } from '@olm-ts/api';
import type { CacheDefinition } from '@olm-ts/controller-kit';
import { onAbort, pause, withinScope } from '@olm-ts/kube';
import { copyCache } from '../copies/copy-cache.ts';
import { FIRST_COPIES_CACHES } from '../copies/first-copies.ts';
import { COMPONENT_CACHES as CSV_CACHES } from '../csv/caches.ts';
import { COMPONENT_CACHES as OPERATOR_CACHES } from '../operator/components.ts';
import { operatorCache } from '../operator/operator-controller.ts';
import type { CatalogStore, Runtime } from './context.ts';

/** A slow registry keeps the copies unread for no longer than this. */
const CATALOGS_FIRST_MS = 5000;

// The controller that asks for a cache reports why it cannot start.
const ignore = () => undefined;

const read = ({ peek, signal }: Runtime, caches: readonly object[]) =>
  Promise.all(caches.map((each) => peek(each as CacheDefinition<KubeObject>).start(signal)));

/** Resolves once each catalog has been read or has failed, or after a short while. */
export function catalogsHadTheirTurn(catalogs: CatalogStore, signal: AbortSignal): Promise<void> {
  return withinScope(signal, async (wait) => {
    const check = () => {
      if (catalogs.list().every(({ catalog, problem }) => catalog ?? problem)) wait.abort();
    };
    onAbort(wait.signal, catalogs.onChange(check));
    check();
    await pause(CATALOGS_FIRST_MS, wait.signal);
  });
}

/** Begins to read the little that the first controller needs, while the Lease is asked for. */
export function warmFirstCaches(runtime: Runtime): void {
  read(runtime, FIRST_COPIES_CACHES).catch(ignore);
}

/**
 * Begins to read what the controllers will ask for, so that a replica has it when it gets the Lease.
 * Copies come last, to leave the API server and this process to what installs need.
 */
export function warmCaches(runtime: Runtime, catalogs: CatalogStore): void {
  read(runtime, [...OPERATOR_CACHES, ...CSV_CACHES, operatorCache])
    .then(() => catalogsHadTheirTurn(catalogs, runtime.signal))
    .then(() => read(runtime, [copyCache]))
    .catch(ignore);
}
