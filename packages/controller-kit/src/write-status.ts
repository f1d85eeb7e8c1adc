import type { KubeObject } from '@olm-ts/api';
import type { Runtime } from './runtime.ts';
import { contentHash } from '@olm-ts/naming';

/** Whether two values would be stored as the same JSON. */
export function isSameJson(a: unknown, b: unknown): boolean {
  return contentHash(a ?? null) === contentHash(b ?? null);
}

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
  const { apiVersion, kind } = object;
  const { name, namespace, uid, resourceVersion } = object.metadata;
  const metadata = { name, namespace, uid, resourceVersion };
  return client.updateStatus({ apiVersion, kind, metadata, status } as T, { signal });
}
