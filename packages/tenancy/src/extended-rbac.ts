import {
  kinds,
  labelledOwner,
  LABELS,
  MANAGED,
  ownerLabels,
  ownerReferenceTo,
  typeMeta,
  type ClusterRole,
  type ClusterRoleBinding,
  type ClusterServiceVersion,
  type KubeObject,
  type Metadata,
  type Permission,
  type PolicyRule,
} from '@olm-ts/api';
import { permissionsHash } from '@olm-ts/naming';
import { isLabelledFor, READ_NAMESPACES, type OwnRbac } from './grants.ts';

/** On the cluster-wide extension of an operator's permissions: the operator's namespace. */
export const PROMOTED_FROM = 'olm.promotedFrom';

/** Where permissions are extended to: one namespace, or with `''` the whole cluster. */
export interface Destination {
  readonly namespace: string;
  /** The operator's copy there. It owns the RBAC, so that deleting it revokes access. */
  readonly copy?: KubeObject | undefined;
  /** The labels that make cluster-wide RBAC a component of its Operator. */
  readonly componentLabels?: Readonly<Record<string, string>> | undefined;
}

/** The Role for a permission in a target, or its ClusterRole if the operator is global. */
export function extendedRole(
  csv: ClusterServiceVersion,
  { rules }: Permission,
  name: string,
  to: Destination,
): ClusterRole {
  return {
    ...typeMeta(to.namespace ? kinds.Role : kinds.ClusterRole),
    metadata: extendedMetadata(csv, name, to),
    rules: to.namespace ? rules : [...rules, READ_NAMESPACES],
  };
}

/** Binds the role that `extendedRole` made to the permission's account, and to nobody else. */
export function extendedBinding(
  csv: ClusterServiceVersion,
  { serviceAccountName }: Permission,
  names: { readonly binding: string; readonly role: string },
  to: Destination,
): ClusterRoleBinding {
  const { group: apiGroup, kind } = to.namespace ? kinds.Role : kinds.ClusterRole;
  return {
    ...typeMeta(to.namespace ? kinds.RoleBinding : kinds.ClusterRoleBinding),
    metadata: extendedMetadata(csv, names.binding, to),
    roleRef: { apiGroup, kind, name: names.role },
    subjects: [
      { kind: 'ServiceAccount', name: serviceAccountName, namespace: csv.metadata.namespace },
    ],
  };
}

function extendedMetadata(csv: ClusterServiceVersion, name: string, to: Destination): Metadata {
  const origin = csv.metadata.namespace;
  const labels = { ...MANAGED, ...ownerLabels(csv) };
  if (!to.namespace)
    return { name, labels: { ...to.componentLabels, ...labels, [PROMOTED_FROM]: origin } };
  return {
    name,
    namespace: to.namespace,
    labels: { ...labels, [LABELS.ownerNamespace]: to.namespace, [LABELS.copiedFrom]: origin },
    ownerReferences: to.copy && [ownerReferenceTo(to.copy)],
  };
}

/** The CSV whose permissions a role or binding extends, by its labels. */
export function extendedFrom({ metadata }: KubeObject) {
  const name = labelledOwner(metadata, kinds.ClusterServiceVersion.kind)?.name;
  const namespace = metadata.labels?.[metadata.namespace ? LABELS.copiedFrom : PROMOTED_FROM];
  return name && namespace ? { name, namespace } : undefined;
}

/** Whether OLM v0 promoted this ClusterRole from one of the CSV's Roles. It left no label for that. */
export function wasPromotedByV0(csv: KubeObject, role: ClusterRole, own: OwnRbac): boolean {
  const model = own.roles.find(({ metadata }) => metadata.name === role.metadata.name);
  if (!model || !isLabelledFor(csv, model) || !isLabelledFor(csv, role)) return false;
  return permissionsHash(role.rules) === permissionsHash([...(model.rules ?? []), READ_NAMESPACES]);
}

/** Gives `wanted` the copy that owns `live`, if it names none: copies are listed late after a restart. */
export function keepingOwner<T extends KubeObject>(wanted: T, live: KubeObject | undefined): T {
  const ownerReferences =
    wanted.metadata.ownerReferences ??
    live?.metadata.ownerReferences?.filter(({ kind }) => kind === kinds.ClusterServiceVersion.kind);
  return { ...wanted, metadata: { ...wanted.metadata, ownerReferences } };
}

/**
 * The SubjectAccessReview spec that tries one request of a rule in a target. There is none if one
 * of the target's `bindings` extends the account already, since that would explain a yes.
 */
export function accessProbe(
  account: { readonly name: string; readonly namespace: string },
  rule: PolicyRule,
  { target, bindings }: { target: string; bindings: readonly ClusterRoleBinding[] },
): object | undefined {
  const isExtended = bindings
    .filter((binding) => extendedFrom(binding)?.namespace === account.namespace)
    .some(({ subjects }) => subjects?.[0]?.name === account.name);
  if (isExtended) return undefined;
  const [resource, subresource] = rule.resources?.[0]?.split('/') ?? [];
  const request = {
    verb: rule.verbs[0],
    group: rule.apiGroups?.[0],
    name: rule.resourceNames?.[0],
  };
  return {
    user: `system:serviceaccount:${account.namespace}:${account.name}`,
    groups: ['system:serviceaccounts', `system:serviceaccounts:${account.namespace}`],
    resourceAttributes: { ...request, resource, subresource, namespace: target },
  };
}
