import type { ObjectReference } from 'kubernetes-types/core/v1.js';
import type { ObjectMeta, OwnerReference } from 'kubernetes-types/meta/v1.js';

/** The metadata of an object that has a name. */
export interface Metadata extends ObjectMeta {
  name: string;
}

/** The metadata of an object that lives in a namespace. */
export interface NamespacedMetadata extends Metadata {
  namespace: string;
}

/** Any Kubernetes object, in the shape it has on the wire. */
export interface KubeObject {
  apiVersion: string;
  kind: string;
  metadata: Metadata;
}

/** An object of a kind that is not known in advance, such as one file of a bundle. */
export interface Manifest extends KubeObject {
  [field: string]: unknown;
}

/** Names one object of a known kind. Cluster-scoped objects have no namespace. */
export interface ObjectName {
  readonly name: string;
  readonly namespace?: string | undefined;
}

/** Identifies a kind. The core group is `''`. */
export interface GroupVersionKind {
  readonly group: string;
  readonly version: string;
  readonly kind: string;
}

/** `namespace/name`, or `name` alone: the key of an object in caches and queues. */
export function keyOf({ name, namespace }: ObjectName): string {
  return namespace ? `${namespace}/${name}` : name;
}

/** The inverse of `keyOf`. The namespace of a cluster-scoped object is `''`. */
export function parseKey(key: string): { namespace: string; name: string } {
  const slash = key.indexOf('/');
  return { namespace: key.slice(0, Math.max(slash, 0)), name: key.slice(slash + 1) };
}

/** `group/version`, or the version alone in the core group. */
export function apiVersionOf({ group, version }: Omit<GroupVersionKind, 'kind'>): string {
  return group ? `${group}/${version}` : version;
}

/** Splits an object's `apiVersion` into its group and version. */
export function gvkOf({ apiVersion, kind }: Omit<KubeObject, 'metadata'>): GroupVersionKind {
  const { namespace: group, name: version } = parseKey(apiVersion);
  return { group, version, kind };
}

/** A reference to an object, as statuses and Events hold it. */
export function referenceTo({ apiVersion, kind, metadata }: KubeObject): ObjectReference {
  return {
    apiVersion,
    kind,
    name: metadata.name,
    namespace: metadata.namespace,
    uid: metadata.uid,
  };
}

/** The owner reference that OLM writes: it neither controls nor blocks deletion. */
export function ownerReferenceTo({ apiVersion, kind, metadata }: KubeObject): OwnerReference {
  const { name, uid = '' } = metadata;
  return { apiVersion, kind, name, uid, controller: false, blockOwnerDeletion: false };
}

/** A time as Kubernetes stores it, to the second. */
export function timestamp(time: Date): string {
  return `${time.toISOString().slice(0, 19)}Z`;
}
