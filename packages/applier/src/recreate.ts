import type { KubeObject, ResourceType } from '@olm-ts/api';
import { withoutExclusiveClaims } from '@olm-ts/installer';
import {
  ignoring,
  isAlreadyExists,
  isForbidden,
  type KubeClient,
  type WriteOptions,
} from '@olm-ts/kube';

/** An object that was read from the server, as a new one of this name. */
export function asNew<T extends KubeObject>(object: T, name = object.metadata.name): T {
  const { namespace, labels, annotations, ownerReferences } = object.metadata;
  const metadata = { name, namespace, labels, annotations, ownerReferences };
  return { ...object, metadata, status: undefined };
}

/** Whether a quota is used up. An object that is only being replaced needs no more of it. */
export function exceedsQuota(error: unknown): boolean {
  return isForbidden(error) && String(error).includes('exceeded quota');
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
