import type { KubeObject, ResourceType } from '@olm-ts/api';
import type { Runtime } from './runtime.ts';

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
  { client, signal }: Pick<Runtime, 'client' | 'signal'>,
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
