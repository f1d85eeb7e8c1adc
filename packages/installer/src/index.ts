export { checkCrdUpgrade, type CrdProblem, type CrdUpgrade } from './crd-safety/crd-upgrade.ts';
export { checkCsv, type CheckCsvOptions, type CsvProblem } from './csv/check-csv.ts';
export { csvObjects } from './csv/csv-objects.ts';
export {
  bundleObjects,
  identityOf,
  isKind,
  splitBundleObjects,
  type BundleContent,
  type Placement,
} from './plan/bundle-objects.ts';
export { decideCrdWrite } from './crd/decide.ts';
export type { CrdDecision, CrdRefusal, StoredFacts } from './crd/decision.ts';
export type { CrdClaim } from './crd/origin.ts';
export { crdOwnerOf, type CrdOwner } from './crd/owner.ts';
export { recordedOwners } from './crd/placement.ts';
export { contentHashOf, lostInRoundTrip } from './crd/round-trip.ts';
export { crdStateOf, waitsFor, withObstacle, type CrdOrigin, type Obstacle } from './crd/state.ts';
export { surveyObjects } from './crd/survey.ts';
export {
  afterChange,
  dueChange,
  needsMigration,
  refugeOf,
  versionsToProbe,
  withConverter,
  withoutConverter,
  withoutSeal,
  withoutUnfinishedChange,
  withStorage,
  withWritableVersions,
} from './crd/transitions.ts';
export {
  FORCE_WRITE,
  hasWebhook,
  isReadOnly,
  READ_ONLY_MESSAGE,
  refusingDroppedFields,
  storageOf,
  storedVersionsOf,
  versionOf,
} from './crd/versions.ts';
export { certificateIn, certificateSecret, summariseCertificate } from './render/certificate.ts';
export { EMPTY_CLUSTER, type CertificateSummary, type ClusterView } from './render/cluster-view.ts';
export {
  planComponents,
  type Component,
  type Components,
  type Install,
  type Workload,
} from './render/components.ts';
export { needsRecreating, SPEC_HASH_LABEL } from './render/deployment.ts';
export { healthOf, isRolledOut, type Health } from './render/health.ts';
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
  operatorsFoundedBy,
  operatorStatus,
} from './csv/component-labels.ts';
export { EXEMPTION } from './render/own-pod-exemption.ts';
export { crdConflict, CSV_FINALIZER, isOwnedBy, mayAdopt, owningCsvs } from './csv/ownership.ts';
export { WEBHOOK_NAME_LABEL } from './render/registrations.ts';
export {
  lineageOf,
  planTakeOver,
  type Lineage,
  type Relink,
  type TakeOver,
} from './csv/replacement.ts';
export { checkRequirements, isMet } from './csv/requirements.ts';
export { coversRule, rulesOf, type Account } from './csv/rule-coverage.ts';
export { authDelegation, serversOf, type Server } from './render/serving.ts';
export {
  apiServiceName,
  deploymentsOf,
  ownedApiServicesOf,
  ownedCrdNamesOf,
  permissionsOf,
} from '@olm-ts/api';
export { configFor, subscriptionOf, type ProxySettings } from './render/config.ts';
export { generatedRbac } from './plan/generated-rbac.ts';
export { changesImmutableField, withoutExclusiveClaims } from './plan/immutable-fields.ts';
export {
  contentOf,
  fieldManagerOf,
  isMadeByOlm,
  MADE_BY_PLAN,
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
export { upgradeChanges, type UpgradeChanges } from './upgrade/upgrade-changes.ts';
export { belongsTo, csvOwner, ownersOf, type InstallOwner, type OwnerName } from './owner.ts';
