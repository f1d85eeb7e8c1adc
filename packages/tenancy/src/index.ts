export {
  admit,
  affectsAdmission,
  type Admission,
  type Admitted,
  type Candidate,
  type Refused,
} from './admission.ts';
export type { TenancyView } from './api-conflicts.ts';
export { apiRoleNames, apiRoles, groupRoles, isRoleOfApi } from './api-roles.ts';
export { chooseGroup } from './choose-group.ts';
export {
  accessProbe,
  extendedBinding,
  extendedFrom,
  READ_NAMESPACES,
  extendedRole,
  keepingOwner,
} from './extended-rbac.ts';
export { isForeignCrd } from './foreign-crds.ts';
export { grantsOf, type Grant, type OwnRbac } from './grants.ts';
export { groupStatus, relabelledTargets, targetLabel, targetLabelChanges } from './group-status.ts';
export { checkInstallModes, requiredInstallModes, type InstallMode } from './install-modes.ts';
export { isGateReason, type GateReason, type TenancyProblem } from './problem.ts';
export {
  listedApis,
  listedKinds,
  ownedApis,
  providedKinds,
  prunedApis,
  type OwnedApi,
} from './provided-apis.ts';
export {
  CLUSTER,
  extendsCsv,
  extensionOf,
  planExtension,
  planRbac,
  type Extension,
  type RbacPlan,
} from './rbac-plan.ts';
export { reachOf, type Reach } from './reach.ts';
export {
  annotatedTargets,
  memberAnnotations,
  selectorOf,
  selects,
  targetsOf,
  type Targets,
} from './targets.ts';
