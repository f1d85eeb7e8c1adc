export { boundedName, type BoundedNameOptions } from './bounded-name.ts';
export { contentHash } from './content-hash.ts';
export { fnv1a64, goJson, olmHash } from './olm-hashes.ts';
export {
  apiHash,
  bindingHash,
  clusterPermissionName,
  componentLabelKey,
  installedAlongsideKey,
  olmGeneratedName,
  operatorGroupRoleName,
  permissionName,
  permissionsHash,
} from './olm-names.ts';
