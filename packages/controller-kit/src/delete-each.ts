import type { KubeObject, ResourceType } from '@olm-ts/api';
import type { Runtime } from './runtime.ts';

/** Deletes the objects in order. One that has taken the name of any of them since is left alone. */
export async function deleteEach<T extends KubeObject>(
  { client, signal }: Pick<Runtime, 'client' | 'signal'>,
  type: ResourceType<T>,
  objects: readonly T[],
): Promise<void> {
  for (const { metadata } of objects) {
    await client.delete(type, metadata, { uid: metadata.uid, signal });
  }
}
