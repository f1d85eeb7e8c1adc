import {
  kinds,
  ownerLabels,
  typeMeta,
  type ClusterServiceVersion,
  type Manifest,
  type Permission,
} from '@olm-ts/api';
import {
  bindingHash,
  clusterPermissionName,
  permissionName,
  permissionsHash,
} from '@olm-ts/naming';

export const PERMISSIONS_HASH = 'olm.permissions.hash';

function grant(
  csv: ClusterServiceVersion,
  permission: Permission,
  scope: 'Role' | 'ClusterRole',
): Manifest[] {
  const { namespace } = csv.metadata;
  const { rules, serviceAccountName } = permission;
  const name =
    scope === 'Role'
      ? permissionName(csv.metadata.name, permission)
      : clusterPermissionName(csv.metadata, permission);
  const metadata = (hash: string) => ({
    name,
    ...(scope === 'Role' && { namespace }),
    labels: { ...ownerLabels(csv), [PERMISSIONS_HASH]: hash },
  });
  const binding = {
    roleRef: { apiGroup: kinds.Role.group, kind: scope, name },
    subjects: [{ kind: 'ServiceAccount', name: serviceAccountName || 'default', namespace }],
  };
  return [
    { ...typeMeta(kinds[scope]), metadata: metadata(permissionsHash(rules)), rules },
    { ...typeMeta(kinds[`${scope}Binding`]), metadata: metadata(bindingHash(binding)), ...binding },
  ];
}

/** The ServiceAccounts, roles and bindings that a CSV's permissions stand for. */
export function generatedRbac(csv: ClusterServiceVersion): Manifest[] {
  const { permissions = [], clusterPermissions = [] } = csv.spec.install.spec ?? {};
  const { namespace } = csv.metadata;
  const accounts = [...permissions, ...clusterPermissions]
    .map(({ serviceAccountName }) => serviceAccountName)
    .filter((name) => name !== '' && name !== 'default')
    .map((name) => ({ ...typeMeta(kinds.ServiceAccount), metadata: { name, namespace } }));
  return [
    ...accounts,
    ...permissions.flatMap((permission) => grant(csv, permission, 'Role')),
    ...clusterPermissions.flatMap((permission) => grant(csv, permission, 'ClusterRole')),
  ];
}
