import type { KubeObject, Manifest, ResourceType } from '@olm-ts/api';
import { withoutExclusiveClaims } from '@olm-ts/installer';
import {
  ignoring,
  isAlreadyExists,
  isForbidden,
  type KubeClient,
  type WriteOptions,
} from '@olm-ts/kube';
import { boundedName } from '@olm-ts/naming';
import type { Access } from './objects.ts';

/** An object that was read from the server, as a new one of this name. */
function asNew<T extends KubeObject>(object: T, name = object.metadata.name): T {
  const { namespace, labels, annotations, ownerReferences } = object.metadata;
  const metadata = { name, namespace, labels, annotations, ownerReferences };
  return { ...object, metadata, status: undefined };
}

/** Whether a quota is used up. An object that is only being replaced needs no more of it. */
export function exceedsQuota(error: unknown): boolean {
  return isForbidden(error) && String(error).includes('exceeded quota');
}

/** Deletes an object only if it is still as it was seen, and so still has the same owner. */
export function removeAsSeen({ client, signal }: Access, type: ResourceType, object: KubeObject) {
  const { uid, resourceVersion } = object.metadata;
  return client.delete(type, object.metadata, { uid, resourceVersion, signal });
}

/** Puts `next` in the place of `live`, for a change that no update can make. */
export async function recreate<T extends KubeObject>(
  client: KubeClient,
  type: ResourceType<T>,
  { next, live }: { next: T; live: T },
  options: WriteOptions,
): Promise<T> {
  // The server validates before it finds the name taken, so a bad object never costs the live one.
  await client
    .create(withoutExclusiveClaims(asNew(next)), { ...options, dryRun: true })
    .catch(ignoring(isAlreadyExists, exceedsQuota));
  const { uid, resourceVersion } = live.metadata;
  await client.delete(type, live.metadata, { ...options, uid, resourceVersion });
  return options.dryRun ? next : client.create(asNew(next), options);
}

/**
 * An immutable Secret or ConfigMap is changed by deleting it and creating it again. A spare copy
 * keeps what people put into it, should we be stopped in between.
 */
export function spareCopyOf(client: KubeClient, type: ResourceType<Manifest>, object: Manifest) {
  const { name, namespace } = object.metadata;
  const spare = { namespace, name: boundedName([name, 'spare']) };
  let exists = false;

  async function discard(options: WriteOptions): Promise<void> {
    if (exists) await client.delete(type, spare, options);
    exists = false;
  }

  return {
    discard,

    async save(next: Manifest, options: WriteOptions): Promise<void> {
      await discard(options);
      await client.create(asNew(next, spare.name), options);
      exists = true;
    },

    /** Finishes what an earlier attempt left undone. */
    async restore(options: WriteOptions): Promise<void> {
      const saved = await client.get(type, spare, options).catch(ignoring(isForbidden));
      if (!saved) return;
      exists = true;
      await client.create(asNew(saved, name), options).catch(ignoring(isAlreadyExists));
    },
  };
}
