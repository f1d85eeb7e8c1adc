export { applyObjects, rehearseObjects, type Outcome } from './apply.ts';
export {
  checkCrd,
  checkObjects,
  describeRefusals,
  refusalOf,
  RefusedError,
  type CheckOptions,
  type Findings,
} from './check.ts';
export { advanceCrds } from './components/advance-crds.ts';
export { ComponentMemory } from './components/component-memory.ts';
export { claimLegacyBindings } from './components/legacy-bindings.ts';
export {
  installComponents,
  removeDeployments,
  renewCertificates,
  repairComponents,
  type ComponentWriter,
} from './components/write-components.ts';
export { releaseConversions } from './crd/finish-crd.ts';
export { removeCrdIfEmpty } from './crd/remove-crd.ts';
export { csvApi, tearDown } from './csv-owners.ts';
export { ensureObject, underFreeName } from './ensure-object.ts';
export type { ObjectSet, Owner, OwnerApi, PlannedObject, Writer } from './objects.ts';
export { findObjects, removeObjects, type Departure } from './remove.ts';
export { mayDo, missingRights, rightsToInstall } from './rights.ts';
export { removeRoleTraces } from './role-traces.ts';
export { previewObject } from './write-object.ts';
