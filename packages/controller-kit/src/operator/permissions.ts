import { kinds, type PolicyRule, type ResourceType } from '@olm-ts/api';
import type { Operator } from './definition.ts';
import { isResource } from './resource.ts';

const READ = ['get', 'list', 'watch'];

type Permission = NonNullable<Operator['permissions']>[number];

function ruleOf({ kind, subresource, verbs }: Permission): PolicyRule {
  const resource = subresource ? `${kind.plural}/${subresource}` : kind.plural;
  return { apiGroups: [kind.group], resources: [resource], verbs: [...verbs] };
}

/** One rule for each resource. */
function merged(rules: readonly PolicyRule[]): PolicyRule[] {
  const byResource = new Map<string, PolicyRule>();
  for (const rule of rules) {
    const key = JSON.stringify([rule.apiGroups, rule.resources]);
    const verbs = new Set([...(byResource.get(key)?.verbs ?? []), ...rule.verbs]);
    byResource.set(key, { ...rule, verbs: [...verbs] });
  }
  return [...byResource.values()];
}

/** The rights that an operator needs: in its own and its target namespaces, and in the whole cluster. */
export function permissionsOf({ controllers, permissions = [] }: Operator) {
  const rules: PolicyRule[] = [];
  const clusterRules: PolicyRule[] = [];
  const grant = (permission: Permission, owner: ResourceType = permission.kind) =>
    (owner.namespaced && permission.kind.namespaced ? rules : clusterRules).push(
      ruleOf(permission),
    );

  for (const controller of controllers) {
    const { for: kind, owns = [], watches = [] } = controller;
    const needed: Permission[] = [
      // A release that no longer finalizes its own kind must still release what an earlier one held.
      { kind, verbs: controller.finalize || isResource(kind) ? [...READ, 'patch'] : READ },
      ...(isResource(kind) ? [{ kind, subresource: 'status', verbs: ['update'] }] : []),
      // Some clusters ask for this before they let an owner reference block deletion.
      ...(owns.length > 0 ? [{ kind, subresource: 'finalizers', verbs: ['update'] }] : []),
      ...owns.map((kind) => ({ kind, verbs: [...READ, 'create', 'update', 'patch', 'delete'] })),
      ...watches.map(({ kind }) => ({ kind, verbs: READ })),
      { kind: kinds.Event, verbs: ['create'] },
    ];
    for (const permission of needed) grant(permission, kind);
  }
  grant({ kind: kinds.Lease, verbs: [...READ, 'create', 'update', 'patch'] });
  for (const permission of permissions) grant(permission);
  return { rules: merged(rules), clusterRules: merged(clusterRules) };
}
