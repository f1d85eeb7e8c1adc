export { admit, affectsAdmission, reachOf, type Admission, type Refused } from './admission.ts';
export type { TenancyView } from './api-conflicts.ts';
export { apiRoleNames, apiRoles, groupRoles, isRoleOfApi } from './api-roles.ts';
export { chooseGroup } from './choose-group.ts';
export {
  accessProbe,
  extendedBinding,
  extendedFrom,
  extendedRole,
  keepingOwner,
  PROMOTED_FROM,
} from './extended-rbac.ts';
export { isForeignCrd } from './foreign-crds.ts';
export { grantsOf, READ_NAMESPACES, type Grant, type OwnRbac } from './grants.ts';
export { groupStatus, relabelledTargets, targetLabel, targetLabelChanges } from './group-status.ts';
export { checkInstallModes } from './install-modes.ts';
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
  type RbacPlan,
} from './rbac-plan.ts';
export {
  annotatedTargets,
  memberAnnotations,
  selectorOf,
  selects,
  targetsOf,
  type Targets,
} from './targets.ts';
