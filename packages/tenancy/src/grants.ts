import {
  keyOf,
  kinds,
  labelledOwner,
  LABELS,
  type ClusterServiceVersion,
  type KubeObject,
  type Permission,
  type PolicyRule,
  type Role,
  type RoleBinding,
} from '@olm-ts/api';
import {
  clusterPermissionName,
  olmGeneratedName,
  permissionName,
  permissionsHash,
} from '@olm-ts/naming';

const RULE_MESSAGE = 'namespaced rule:';
/** What an operator that watches all namespaces may do, besides what it asks for. */
export const READ_NAMESPACES = {
  apiGroups: [''],
  resources: ['namespaces'],
  verbs: ['get', 'list', 'watch'],
};

/** One of a CSV's namespaced `permissions`, to be extended to the namespaces that it serves. */
export interface Grant extends Permission {
  /**
   * Names to try in turn: as in the operator's namespace, then one that only this install has, then
   * the one that a ClusterExtension gives it.
   */
  readonly roleNames: readonly string[];
  readonly bindingNames: readonly string[];
  /** The account holds the rules in its own namespace. Until then they are extended nowhere. */
  readonly approved: boolean;
}

/** The Roles and RoleBindings of the operator's own namespace. */
export interface OwnRbac {
  readonly roles: readonly Role[];
  readonly bindings: readonly RoleBinding[];
}

/**
 * What an operator needs in its targets. Rules and subjects come from the CSV alone: an object with
 * its owner labels, which anyone in the namespace can write, lends at most its name.
 */
export function grantsOf(csv: ClusterServiceVersion, own: OwnRbac): Grant[] {
  const { name, namespace } = csv.metadata;
  const permissions = (csv.spec.install.spec?.permissions ?? []).filter((p) => p.rules.length > 0);
  const byName = new Map(permissions.map((each) => [permissionName(name, each), each]));
  const lent = new Set<string>();
  return [...byName].map(([usual, permission]) => {
    const declared = declaringBindings(csv, permission, own).filter(
      ({ metadata, roleRef }) => !lent.has(metadata.name) && !lent.has(roleRef.name),
    );
    const model = declared.find(({ metadata }) => metadata.name === usual) ?? declared[0];
    if (model) lent.add(model.metadata.name).add(model.roleRef.name);
    const unique = olmGeneratedName(name, `${namespace}/${usual}`);
    const rules = [...permission.rules, READ_NAMESPACES];
    const converted = clusterPermissionName({ name, namespace }, { ...permission, rules });
    return {
      ...permission,
      roleNames: [model?.roleRef.name ?? usual, unique, converted],
      bindingNames: [model?.metadata.name ?? usual, unique, converted],
      approved: model !== undefined || isReportedHeld(csv, permission),
    };
  });
}

/** Whether an object's owner labels name this CSV. */
export function isLabelledFor(csv: KubeObject, { metadata }: KubeObject): boolean {
  const owner = labelledOwner(metadata, kinds.ClusterServiceVersion.kind);
  const isClone = metadata.labels?.[LABELS.copiedFrom] !== undefined;
  return !!owner && !isClone && keyOf(owner) === keyOf(csv.metadata);
}

function declaringBindings(csv: ClusterServiceVersion, permission: Permission, own: OwnRbac) {
  const hash = permissionsHash(permission.rules);
  const roles = own.roles
    .filter((role) => isLabelledFor(csv, role) && permissionsHash(role.rules) === hash)
    .map(({ metadata }) => metadata.name);
  const { namespace: here } = csv.metadata;
  return own.bindings
    .filter(({ roleRef }) => roleRef.kind === 'Role' && roles.includes(roleRef.name))
    .filter((binding) => isLabelledFor(csv, binding))
    .filter(({ subjects = [] }) =>
      subjects.some(
        ({ kind, name, namespace }) =>
          kind === 'ServiceAccount' &&
          name === permission.serviceAccountName &&
          (namespace || here) === here,
      ),
    )
    .sort((a, b) => a.metadata.name.localeCompare(b.metadata.name));
}

/** The status quotes each rule that it found held, so an edit of the spec cannot ride on it. */
function isReportedHeld({ status }: ClusterServiceVersion, permission: Permission): boolean {
  const held = (status?.requirementStatus ?? [])
    .filter(({ kind, name }) => kind === 'ServiceAccount' && name === permission.serviceAccountName)
    .flatMap(({ dependents = [] }) => dependents)
    .filter(({ status, message }) => status === 'Satisfied' && message?.startsWith(RULE_MESSAGE))
    .map(({ message = '' }) =>
      ruleKey(JSON.parse(message.slice(RULE_MESSAGE.length)) as PolicyRule),
    );
  return permission.rules.every((rule) => held.includes(ruleKey(rule)));
}

function ruleKey(rule: PolicyRule): string {
  return permissionsHash([rule]);
}
