import {
  kinds,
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
import { csvOwner, labelsNaming, type InstallOwner } from '../owner.ts';
import { accountSubjects, roleRefTo } from '../render/bindings.ts';

export const PERMISSIONS_HASH = 'olm.permissions.hash';

function grant(
  csvName: string,
  owner: InstallOwner,
  permission: Permission,
  scope: 'Role' | 'ClusterRole',
): Manifest[] {
  const { namespace } = owner;
  const { rules, serviceAccountName } = permission;
  const name =
    scope === 'Role'
      ? permissionName(csvName, permission)
      : clusterPermissionName({ name: csvName, namespace }, permission);
  const metadata = (hash: string) => ({
    name,
    ...(scope === 'Role' && { namespace }),
    labels: { ...labelsNaming(owner), [PERMISSIONS_HASH]: hash },
  });
  const binding = {
    roleRef: roleRefTo(scope, name),
    subjects: accountSubjects([serviceAccountName || 'default'], namespace),
  };
  return [
    { ...typeMeta(kinds[scope]), metadata: metadata(permissionsHash(rules)), rules },
    { ...typeMeta(kinds[`${scope}Binding`]), metadata: metadata(bindingHash(binding)), ...binding },
  ];
}

/** The ServiceAccounts, roles and bindings that a CSV's permissions stand for. */
export function generatedRbac(csv: ClusterServiceVersion, owner = csvOwner(csv)): Manifest[] {
  const { permissions = [], clusterPermissions = [] } = csv.spec.install.spec ?? {};
  const { namespace } = owner;
  const accounts = [...permissions, ...clusterPermissions]
    .map(({ serviceAccountName }) => serviceAccountName)
    .filter((name) => name !== '' && name !== 'default')
    .map((name) => ({ ...typeMeta(kinds.ServiceAccount), metadata: { name, namespace } }));
  return [
    ...accounts,
    ...permissions.flatMap((permission) => grant(csv.metadata.name, owner, permission, 'Role')),
    ...clusterPermissions.flatMap((permission) =>
      grant(csv.metadata.name, owner, permission, 'ClusterRole'),
    ),
  ];
}
