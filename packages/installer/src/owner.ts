import {
  labelledOwner,
  MANAGED,
  ownerLabels,
  ownerReferenceTo,
  type ClusterServiceVersion,
  type KubeObject,
  type Metadata,
  type NamespacedMetadata,
} from '@olm-ts/api';
import { componentLabelsOf } from './csv/component-labels.ts';

/** Names an owner as its objects do, in their owner labels and owner references. */
export interface OwnerName {
  readonly kind: string;
  readonly name: string;
  /** Where the operator runs. A cluster-scoped owner has one too. */
  readonly namespace: string;
}

/** The object that an install belongs to: a CSV, or any other kind that asks for a bundle. */
export interface InstallOwner extends OwnerName {
  readonly apiVersion: string;
  /** Absent until the owner exists, as in a dry run. Nothing refers to it then. */
  readonly uid?: string | undefined;
  /** Labels that it passes on to its objects. */
  readonly labels?: Readonly<Record<string, string>> | undefined;
}

/** A CSV as the owner of its own install. */
export function csvOwner({ apiVersion, kind, metadata }: ClusterServiceVersion): InstallOwner {
  const { name, namespace, uid } = metadata;
  return { apiVersion, kind, name, namespace, uid, labels: componentLabelsOf(metadata) };
}

/** The `olm.owner*` labels that name an owner. */
export function labelsNaming({ apiVersion, kind, name, namespace }: InstallOwner) {
  return ownerLabels({ apiVersion, kind, metadata: { name, namespace } });
}

/** Metadata for an object in the install's namespace, which garbage collection removes. */
export function ownedByReference(owner: InstallOwner, name: string): NamespacedMetadata {
  const { apiVersion, kind, namespace, uid } = owner;
  const reference = ownerReferenceTo({ apiVersion, kind, metadata: { name: owner.name, uid } });
  const labels = { ...owner.labels, ...MANAGED };
  return { name, namespace, labels, ...(uid && { ownerReferences: [reference] }) };
}

/** Metadata for an object elsewhere, which the owner's finalizer removes. */
export function ownedByLabel(owner: InstallOwner, name: string): Metadata {
  return { name, labels: { ...owner.labels, ...MANAGED, ...labelsNaming(owner) } };
}

/** The owners of one kind that an object's owner references and owner labels name. */
export function ownersOf(metadata: Metadata, kind: string): OwnerName[] {
  const { ownerReferences = [], namespace = '' } = metadata;
  const referenced = ownerReferences.filter((reference) => reference.kind === kind);
  const labelled = labelledOwner(metadata, kind);
  return [
    ...referenced.map(({ name }) => ({ kind, name, namespace })),
    ...(labelled ? [{ kind, ...labelled }] : []),
  ];
}

/** Whether an object names that owner, by reference or by label. */
export function belongsTo({ metadata }: KubeObject, owner: OwnerName): boolean {
  return ownersOf(metadata, owner.kind).some(
    ({ name, namespace }) => name === owner.name && namespace === owner.namespace,
  );
}
