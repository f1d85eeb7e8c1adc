export { checkCrdUpgrade, type CrdProblem, type CrdUpgrade } from './crd-safety/crd-upgrade.ts';
export { checkCsv, type CheckCsvOptions, type CsvProblem } from './csv/check-csv.ts';
export { csvObjects } from './csv/csv-objects.ts';
export { bundleObjects, type BundleContent, type Placement } from './plan/bundle-objects.ts';
export { decideCrdWrite } from './crd/decide.ts';
export type { CrdDecision, CrdRefusal, StoredFacts } from './crd/decision.ts';
export type { CrdClaim } from './crd/origin.ts';
export { crdOwnerOf, type CrdOwner } from './crd/owner.ts';
export { recordedOwners } from './crd/placement.ts';
export { contentHashOf, lostInRoundTrip } from './crd/round-trip.ts';
export { crdStateOf, type CrdOrigin, type Obstacle, waitsFor, withObstacle } from './crd/state.ts';
export { surveyObjects } from './crd/survey.ts';
export {
  afterChange,
  dueChange,
  needsMigration,
  refugeOf,
  versionsToProbe,
  withConverter,
  withStorage,
  withWritableVersions,
  withoutConverter,
  withoutSeal,
  withoutUnfinishedChange,
} from './crd/transitions.ts';
export {
  FORCE_WRITE,
  READ_ONLY_MESSAGE,
  hasWebhook,
  isReadOnly,
  refusingDroppedFields,
  storageOf,
  storedVersionsOf,
  versionOf,
} from './crd/versions.ts';
export { certificateIn, certificateSecret, summariseCertificate } from './csv/certificate.ts';
export { EMPTY_CLUSTER, type CertificateSummary, type ClusterView } from './csv/cluster-view.ts';
export {
  planComponents,
  type Component,
  type Components,
  type Install,
  type Workload,
} from './csv/components.ts';
export { SPEC_HASH_LABEL, needsRecreating } from './csv/deployment.ts';
export { healthOf, isRolledOut, type Health } from './csv/health.ts';
export {
  mayHoldBack,
  mirroredConditions,
  operatorConditionAccess,
  operatorConditionFor,
  upgradeBlocker,
} from './csv/operator-condition.ts';
export {
  componentLabels,
  componentLabelsOf,
  operatorNamesOf,
  operatorStatus,
  operatorsFoundedBy,
} from './csv/operator.ts';
export { EXEMPTION } from './csv/own-pod-exemption.ts';
export { CSV_FINALIZER, crdConflict, isOwnedBy, mayAdopt, owningCsvs } from './csv/ownership.ts';
export { WEBHOOK_NAME_LABEL } from './csv/registrations.ts';
export {
  lineageOf,
  planTakeOver,
  type Lineage,
  type Relink,
  type TakeOver,
} from './csv/replacement.ts';
export { checkRequirements, isMet } from './csv/requirements.ts';
export { coversRule, rulesOf, type Account } from './csv/rule-coverage.ts';
export { authDelegation, serversOf, type Server } from './csv/serving.ts';
export {
  apiServiceName,
  deploymentsOf,
  ownedApiServicesOf,
  ownedCrdNamesOf,
  permissionsOf,
} from './csv/strategy.ts';
export { configFor, subscriptionOf, type ProxySettings } from './csv/subscription-config.ts';
export { identityOf, isKind, splitBundleObjects } from './plan/bundle-objects.ts';
export { generatedRbac } from './plan/generated-rbac.ts';
export { changesImmutableField, withoutExclusiveClaims } from './plan/immutable-fields.ts';
export {
  MADE_BY_PLAN,
  contentOf,
  fieldManagerOf,
  isMadeByOlm,
  mergeWithLive,
  placeObject,
} from './plan/placement.ts';
export { fitsOwnerLabel, isLeaving, planRemoval, type Owner } from './removal/plan-removal.ts';
export { REMOVED_KINDS, SHAREABLE_KINDS } from './removal/removed-kinds.ts';
export type { FieldChange } from './upgrade/fields.ts';
export type { Grant } from './upgrade/grants.ts';
export { isMadeFromCsv, type ObjectChange } from './upgrade/objects.ts';
export type { Power } from './upgrade/powers.ts';
export type { Surroundings } from './upgrade/release.ts';
export { type UpgradeChanges, upgradeChanges } from './upgrade/upgrade-changes.ts';
export { belongsTo, csvOwner, ownersOf, type InstallOwner, type OwnerName } from './owner.ts';
