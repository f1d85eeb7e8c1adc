export {
  catalogLocationOf,
  expandImageTemplate,
  imageTemplateOf,
  pollingOf,
  setsScheduling,
} from './catalog-source/source-spec.ts';
export { catalogSourceStatus, type SourceObservation } from './catalog-source/source-status.ts';
export { unpackTimingOf } from './catalog-source/unpack-timing.ts';
export {
  assessCsv,
  awaitsItsPlan,
  awaitsOnlyCrds,
  needsForeignRbac,
  needsOnlyRepairs,
  recheckAt,
  type Assessment,
} from './csv/assess.ts';
export { configFor, installOf, subscriptionOf, type CsvInstall } from './csv/install.ts';
export { afterInstall, handOver, nextTransition } from './csv/next-phase.ts';
export { mirroredConditions, upgradeBlocker } from './csv/operator-condition.ts';
export { operatorsFoundedBy, operatorStatus } from './csv/operator.ts';
export { isOwnedBy, owningCsvs } from './csv/ownership.ts';
export type { Relink } from './csv/replacement.ts';
export { apiNamesOf, apisToDiscover } from './csv/requirements.ts';
export {
  afterTransition,
  rewordingDelayMs,
  statusAfterPass,
  type Transition,
} from './csv/transitions.ts';
export { draftPlan, recordOf, triggersFor, type PlanRequest } from './plan/draft-plan.ts';
export {
  isStepWritten,
  objectSetOfBundles,
  objectSetOfSteps,
  ownerOfCsv,
  refuseUnsupported,
  stepStatusAfter,
  type PlanObjects,
} from './plan/object-set.ts';
export {
  hasFailed,
  isComplete,
  isRunning,
  isStepDone,
  statusAfter,
  stepsNowServed,
  type Attempt,
} from './plan/plan-state.ts';
export { packageRefusal, upgradesNotBegun } from './plan/policy-gate.ts';
export { isTrusted, type PlanNamespaces } from './plan/provenance.ts';
export {
  groupToInstallUnder,
  isPlanDue,
  PLAN_REST_MS,
  planRetryMs,
  plansWokenByCrd,
} from './plan/schedule.ts';
export { owedSteps, skippedSteps } from './plan/skipped-steps.ts';
export {
  InvalidStepError,
  kindOfStep,
  loadSteps,
  storedBundleOf,
  type StepObject,
  predecessorIn,
} from './plan/steps.ts';
export {
  claimedElsewhere,
  findObstacles,
  HeldError,
  promotionsFor,
  respectHolds,
  unlinksFor,
} from './plan/take-over.ts';
export { findCatalog } from './subscription/catalog-health.ts';
export {
  milestoneOf,
  planEvents,
  subscriptionEvents,
  type Notice,
} from './subscription/changes.ts';
export { viewNamespace, type NamespaceView } from './subscription/namespace-view.ts';
export {
  keepsOpenPlans,
  nextGeneration,
  obsoletePlans,
  replacePlans,
} from './subscription/open-plans.ts';
export type { Progress } from './subscription/progress.ts';
export { bypassedPlans, hasLostOwner } from './subscription/recovery.ts';
export { secondPass } from './subscription/second-pass.ts';
export {
  holdOf,
  isAwaitingApproval,
  isHeldByNeighbour,
  isManual,
  obstacleOf,
  readyOf,
  RELEASE_HOLD,
  updatesStopped,
} from './subscription/standing.ts';
export { reportDelayMs, subscriptionStatus } from './subscription/status.ts';
export {
  isOperatorOver,
  nextUninstallStep,
  planUninstall,
  UNINSTALL_FINALIZER,
  type UninstallStep,
} from './subscription/uninstall.ts';
export { judgeGroup, type Verdict } from './subscription/verdict.ts';
export {
  catalogNamespaces,
  hidesGlobalCatalogs,
  seesSource,
  sourceHealthOf,
} from './subscription/visibility.ts';
