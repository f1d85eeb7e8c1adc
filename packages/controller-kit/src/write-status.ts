import type { KubeObject } from '@olm-ts/api';
import type { Runtime } from './runtime.ts';
import { contentHash } from '@olm-ts/naming';

/** Whether two values would be stored as the same JSON. */
export function isSameJson(a: unknown, b: unknown): boolean {
  return a === b || contentHash(a ?? null) === contentHash(b ?? null);
}

/** For each object, the hash of a status that changed nothing: its CRD drops the difference. */
const inVain = new WeakMap<KubeObject, string>();

/**
 * Replaces an object's status, unless that would change nothing. It fails with a conflict if the
 * object has changed since it was read. The spec is not sent, so a trimmed object will do.
 */
export async function writeStatus<T extends KubeObject & { status?: unknown }>(
  { client, signal }: Pick<Runtime, 'client' | 'signal'>,
  object: T,
  status: NonNullable<T['status']>,
): Promise<T> {
  if (isSameJson(object.status, status)) return object;
  if (inVain.has(object) && inVain.get(object) === contentHash(status)) return object;
  const { apiVersion, kind } = object;
  const { name, namespace, uid, resourceVersion } = object.metadata;
  const metadata = { name, namespace, uid, resourceVersion };
  const written = await client.updateStatus({ apiVersion, kind, metadata, status } as T, {
    signal,
  });
  if (written.metadata.resourceVersion === resourceVersion) inVain.set(object, contentHash(status));
  return written;
}
