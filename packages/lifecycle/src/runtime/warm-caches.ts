import type { KubeObject } from '@olm-ts/api';
import type { CacheDefinition } from '@olm-ts/controller-kit';
import { copyCache } from '../copies/copy-cache.ts';
import { COMPONENT_CACHES as CSV_CACHES } from '../csv/caches.ts';
import { COMPONENT_CACHES as OPERATOR_CACHES } from '../operator/components.ts';
import { operatorCache } from '../operator/operator-controller.ts';
import { olmConfigCache, operatorGroupCache } from './caches.ts';
import type { Runtime } from './context.ts';

/**
 * Begins to read what the controllers will ask for, so that a replica has it when it gets the Lease.
 * Copies come last, to leave the API server to what installs need.
 */
export function warmCaches({ peek, signal }: Runtime): void {
  const caches = [
    ...OPERATOR_CACHES,
    ...CSV_CACHES,
    operatorCache,
    operatorGroupCache,
    olmConfigCache,
  ];
  Promise.all(caches.map((each) => peek(each as CacheDefinition<KubeObject>).start(signal)))
    .then(() => peek(copyCache).start(signal))
    // The controller that asks for a cache reports why it cannot start.
    .catch(() => undefined);
}
