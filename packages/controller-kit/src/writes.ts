import type { KubeObject, ResourceType } from '@olm-ts/api';
import { toError } from '@olm-ts/kube';
import { contentHash } from '@olm-ts/naming';
import type { Runtime } from './runtime.ts';

type Writer = Pick<Runtime, 'client' | 'signal'>;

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
  { client, signal }: Writer,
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

/** The finalizers with `finalizer` held or released, or undefined if that is so already. */
export function changedFinalizers(
  { metadata: { finalizers = [] } }: KubeObject,
  finalizer: string,
  held: boolean,
): string[] | undefined {
  if (finalizers.includes(finalizer) === held) return undefined;
  return held ? [...finalizers, finalizer] : finalizers.filter((each) => each !== finalizer);
}

/**
 * Holds or releases a finalizer, unless that is so already, and returns the object as it then is.
 * It fails with a conflict if the object has changed, so another's finalizer is never dropped.
 */
export async function setFinalizer<T extends KubeObject>(
  { client, signal }: Writer,
  type: ResourceType<T>,
  object: T,
  finalizer: string,
  held: boolean,
): Promise<T> {
  const finalizers = changedFinalizers(object, finalizer, held);
  if (!finalizers) return object;
  const metadata = { resourceVersion: object.metadata.resourceVersion, finalizers };
  return client.patch<KubeObject>(type, object.metadata, { metadata }, { signal }) as Promise<T>;
}

/** Deletes the objects in order. One that has taken the name of any of them since is left alone. */
export async function deleteEach<T extends KubeObject>(
  { client, signal }: Writer,
  type: ResourceType<T>,
  objects: readonly T[],
): Promise<void> {
  for (const { metadata } of objects) {
    await client.delete(type, metadata, { uid: metadata.uid, signal });
  }
}

/** Lets every write end, and resolves with the failures in the order given. */
export async function failuresOf(writes: readonly Promise<unknown>[]): Promise<Error[]> {
  const results = await Promise.allSettled(writes);
  return results.flatMap((result) => (result.status === 'rejected' ? toError(result.reason) : []));
}

/** Lets every write end, and reports the first failure in the order given, so it is always the same. */
export async function together(writes: readonly Promise<unknown>[]): Promise<void> {
  const [failure] = await failuresOf(writes);
  if (failure) throw failure;
}
