import type { KubeObject, ObjectName } from '@olm-ts/api';

/** What a write left behind: the object as the server now holds it, or nothing. */
export type Write =
  { readonly object: KubeObject } | { readonly deleted: ObjectName; readonly uid: string };

/** Reads the answer to an update. Removing the last finalizer deletes the object. */
export function writeOf(object: KubeObject): Write {
  return object.metadata.deletionTimestamp ? deletionOf(object) : { object };
}

/** Reads the object in the answer to a delete, which may have only marked it. */
export function deletionOf(object: KubeObject & { spec?: { finalizers?: unknown[] } }): Write {
  const { name, namespace, uid = '', ...metadata } = object.metadata;
  const held =
    metadata.finalizers?.length ||
    metadata.deletionGracePeriodSeconds ||
    (object.kind === 'Namespace' && object.spec?.finalizers?.length);
  return metadata.deletionTimestamp && held ? { object } : { deleted: { name, namespace }, uid };
}
