import {
  isCopiedCsv,
  keyOf,
  kinds,
  LABELS,
  type ClusterServiceVersion,
  type KubeObject,
  type ObjectName,
} from '@olm-ts/api';
import { defineCache } from '@olm-ts/controller-kit';
import { fingerprintOf, type Fingerprint } from '@olm-ts/copied-csv';
import { csvCache } from '../runtime/caches.ts';
import type { Runtime } from '../runtime/context.ts';

/** What is kept of a copy: a few hundred bytes, where the copy has tens of thousands. */
export interface KnownCopy extends KubeObject {
  readonly fingerprint: Fingerprint;
}

const MAX_SHARED = 4096;
const shared = new Map<string, { name: string; fingerprint: Fingerprint }>();

export function knownCopy(copy: ClusterServiceVersion): KnownCopy {
  const { namespace, uid, resourceVersion } = copy.metadata;
  // The copies of one original differ only in identity, so they share everything else.
  const own = { name: copy.metadata.name, fingerprint: fingerprintOf(copy) };
  const key = JSON.stringify(own);
  if (shared.size >= MAX_SHARED) shared.clear();
  if (!shared.has(key)) shared.set(key, own);
  const { name, fingerprint } = shared.get(key) ?? own;
  const { apiVersion, kind } = kinds.ClusterServiceVersion;
  return { apiVersion, kind, metadata: { name, namespace, uid, resourceVersion }, fingerprint };
}

export function originalKeyOf({ metadata, fingerprint }: KnownCopy): string {
  return keyOf({ namespace: fingerprint.origin, name: metadata.name });
}

export const copyCache = defineCache(kinds.ClusterServiceVersion, {
  labelSelector: LABELS.copiedFrom,
  // Full copies, as OLM v0 leaves them, are large.
  pageSize: 100,
  slowToSync: true,
  share: 'unlimited',
  transform: knownCopy,
  indexes: { original: (copy) => [originalKeyOf(copy)] },
});

/** The copy of that name. One that has lost its label is found among the originals. */
export function findCopy(runtime: Runtime, name: ObjectName): KnownCopy | undefined {
  const unlabelled = runtime.cache(csvCache).get(name);
  if (unlabelled) return isCopiedCsv(unlabelled) ? knownCopy(unlabelled) : undefined;
  return runtime.cache(copyCache).get(name);
}
