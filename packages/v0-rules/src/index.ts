export { expandImageTemplate, imageTemplateOf } from './catalog-source/image-template.ts';
export { catalogLocationOf, pollingOf } from './catalog-source/source-spec.ts';
export { catalogSourceStatus, type SourceObservation } from './catalog-source/source-status.ts';
export { assessCsv, type Assessment } from './csv/assess.ts';
export { afterInstall, handOver, nextTransition, type InstallFailure } from './csv/next-phase.ts';
export { obstaclesTo } from './csv/obstacles.ts';
export { recheckAt } from './csv/recheck.ts';
export { afterTransition, worthRecording, type Transition } from './csv/transitions.ts';
export { draftPlan, planContentHash, recordOf, type PlanRequest } from './plan/draft-plan.ts';
export { groupToInstallUnder } from './plan/install-group.ts';
export {
  hasFailed,
  hasStepsLeft,
  isComplete,
  isRunning,
  isStepDone,
  isWaitingForApproval,
  plansToCollect,
  refusedFrom,
  statusAfter,
  type Attempt,
} from './plan/plan-state.ts';
export {
  declaredOwnerOf,
  hasChecksum,
  InvalidStepError,
  isOptional,
  objectsOfSteps,
  storedBundleOf,
  type StepObject,
} from './plan/steps.ts';
export { dependsOnOthers, owesPodInputs } from './plan/write-order.ts';
export {
  isHeldByNeighbour,
  isManual,
  needsApproval,
  RELEASE_HOLD,
} from './subscription/approval.ts';
export {
  milestoneOf,
  planEvents,
  subscriptionEvents,
  type Notice,
} from './subscription/changes.ts';
export {
  DEPRECATION_TYPES,
  deprecationConditions,
  heldBackConditions,
  heldByNeighbour,
  keptConditions,
  raised,
  RESOLUTION_TYPES,
  resolutionFailed,
} from './subscription/conditions.ts';
export {
  isBusy,
  isCatchingUp,
  isHalfDone,
  keepsWaiting,
  mustGo,
  replaceablePlans,
} from './subscription/open-plans.ts';
export { isOperatorOver, planUninstall } from './subscription/plan-uninstall.ts';
export { progressOf, type Progress } from './subscription/progress.ts';
export {
  bypassedPlans,
  hasLostCrd,
  hasLostOwner,
  needsRepair,
  refusedUpgrades,
  spentPlans,
} from './subscription/recovery.ts';
export {
  holdOf,
  isAwaitingApproval,
  obstacleOf,
  raisedOn,
  readyOf,
  updatesStopped,
} from './subscription/standing.ts';
export { subscriptionStatus } from './subscription/status.ts';
