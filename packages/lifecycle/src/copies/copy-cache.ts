import { isCopiedCsv, kinds, LABELS, type ObjectName } from '@olm-ts/api';
import { defineCache } from '@olm-ts/controller-kit';
import { knownCopy, originalKeyOf, type KnownCopy } from '@olm-ts/copied-csv';
import { csvCache } from '../runtime/caches.ts';
import type { Runtime } from '../runtime/context.ts';

export const copyCache = defineCache(kinds.ClusterServiceVersion, {
  labelSelector: LABELS.copiedFrom,
  // Full copies, as OLM v0 leaves them, are large.
  pageSize: 100,
  share: 'unlimited',
  transform: knownCopy,
  indexes: { original: (copy) => [originalKeyOf(copy)] },
});

/** The copy of that name. One that has lost its label is found among the originals. */
export function findCopy(runtime: Runtime, name: ObjectName): KnownCopy | undefined {
  const unlabelled = runtime.cache(csvCache).get(name);
  if (unlabelled) return isCopiedCsv(unlabelled) ? knownCopy(unlabelled) : undefined;
  return runtime.peek(copyCache).get(name);
}
