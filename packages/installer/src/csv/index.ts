export { assessCsv, type Assessment } from './assess.ts';
export { certificateIn, certificateSecret, summariseCertificate } from './certificate.ts';
export { checkCsv, type CheckCsvOptions, type CsvProblem } from './check-csv.ts';
export type { CertificateSummary, ClusterView } from './cluster-view.ts';
export {
  planComponents,
  type Component,
  type Components,
  type CrdConversion,
  type Install,
  type Registration,
  type Workload,
} from './components.ts';
export { csvObjects } from './csv-objects.ts';
export { needsRecreating, SPEC_HASH_LABEL } from './deployment.ts';
export { isRolledOut, type Health } from './health.ts';
export {
  afterInstall,
  handOver,
  nextTransition,
  type CsvFacts,
  type InstallFailure,
} from './next-phase.ts';
export { obstaclesTo } from './obstacles.ts';
export {
  componentLabels,
  componentLabelsOf,
  operatorNamesOf,
  operatorsFoundedBy,
  operatorStatus,
  type OperatorComponent,
} from './operator.ts';
export {
  mayHoldBack,
  mirroredConditions,
  operatorConditionAccess,
  operatorConditionFor,
  upgradeBlocker,
} from './operator-condition.ts';
export { CSV_FINALIZER, isOwnedBy, mayAdopt, owningCsvs } from './ownership.ts';
export { recheckAt } from './recheck.ts';
export { EXEMPTION } from './own-pod-exemption.ts';
export { WEBHOOK_NAME_LABEL } from './registrations.ts';
export {
  lineageOf,
  planTakeOver,
  type Lineage,
  type Relink,
  type TakeOver,
} from './replacement.ts';
export { isMet } from './requirements.ts';
export { coversRule, rulesOf, type Account, type RbacView } from './rule-coverage.ts';
export { authDelegation, serversOf, type Server } from './serving.ts';
export { apiServiceName, deploymentsOf, ownedCrdNamesOf, permissionsOf } from './strategy.ts';
export { configFor, subscriptionOf, type ProxySettings } from './subscription-config.ts';
export { afterTransition, worthRecording, type CsvPhase, type Transition } from './transitions.ts';
export { EMPTY_CLUSTER } from './cluster-view.ts';
