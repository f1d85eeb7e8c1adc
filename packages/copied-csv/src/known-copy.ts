import { keyOf, kinds, type ClusterServiceVersion, type KubeObject } from '@olm-ts/api';
import { fingerprintOf, type Fingerprint } from './fingerprint.ts';

/** What is kept of a copy: a few hundred bytes, where the copy has tens of thousands. */
export interface KnownCopy extends KubeObject {
  readonly fingerprint: Fingerprint;
}

const MAX_SHARED = 4096;
const shared = new Map<string, { name: string; fingerprint: Fingerprint }>();

/** Reduces a copy to what a cache must keep of it. */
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

/** The key of the CSV that a copy was made from. */
export function originalKeyOf({ metadata, fingerprint }: KnownCopy): string {
  return keyOf({ namespace: fingerprint.origin, name: metadata.name });
}
