import {
  kinds,
  typeMeta,
  type NamespacedMetadata,
  type PolicyRule,
  type Role,
  type RoleBinding,
  type RoleRef,
  type Subject,
} from '@olm-ts/api';

export function roleRefTo(kind: 'Role' | 'ClusterRole', name: string): RoleRef {
  return { apiGroup: kinds.Role.group, kind, name };
}

export function accountSubjects(accounts: readonly string[], namespace: string): Subject[] {
  return accounts.map((name) => ({ kind: 'ServiceAccount', name, namespace }));
}

/** A Role with one rule, and the binding of the same name that gives it to `accounts`. */
export function grant(
  metadata: NamespacedMetadata,
  rule: PolicyRule,
  accounts: readonly string[],
): [Role, RoleBinding] {
  return [
    { ...typeMeta(kinds.Role), metadata, rules: [rule] },
    {
      ...typeMeta(kinds.RoleBinding),
      metadata,
      roleRef: roleRefTo('Role', metadata.name),
      subjects: accountSubjects(accounts, metadata.namespace),
    },
  ];
}
