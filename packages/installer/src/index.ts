// Rendering, for any owner.
export { claimConflict, claimOf, type Claim } from './claims.ts';
export {
  belongsTo,
  csvOwner,
  labelsNaming,
  ownedByReference,
  ownersOf,
  type InstallOwner,
  type OwnerName,
} from './owner.ts';
export {
  CA_HASH_ANNOTATION,
  certificateIn,
  certificateSecret,
  summariseCertificate,
} from './render/certificate.ts';
export type { CertificateSummary, ClusterView } from './render/install.ts';
export { mayAdopt, planComponents, renderComponents } from './render/components.ts';
export type { ProxySettings } from './render/config.ts';
export { needsRecreating, SPEC_HASH_LABEL } from './render/deployment.ts';
export { healthOf, isRolledOut, type Health } from './render/health.ts';
export type { Component, Components, Install, Workload } from './render/install.ts';
export { EXEMPTION } from './render/own-pod-exemption.ts';
export { WEBHOOK_NAME_LABEL } from './render/registrations.ts';
export { renderBundle } from './render/render-bundle.ts';
export { authDelegation, serversOf, type Server } from './render/serving.ts';

// A CSV as the owner.
export type { CsvProblem } from '@olm-ts/bundle/installable';
export { checkCsv, checkKubeVersion, type CheckCsvOptions } from './csv/check-csv.ts';
export {
  componentLabels,
  componentLabelsOf,
  isNameOfInstall,
  operatorNamesOf,
} from './csv/component-labels.ts';
export { csvInstall, csvObjects, type CsvOptions } from './csv/csv-objects.ts';
export { lineageOf, type Lineage } from './csv/lineage.ts';
export { operatorConditionAccess, operatorConditionFor } from './csv/operator-condition.ts';
export { coversRule, rulesOf, type Account, type RbacView } from './csv/rule-coverage.ts';

// CRD safety, a bundle's other objects, upgrades and removals.
export { checkCrdUpgrade, type CrdProblem, type CrdUpgrade } from './crd-safety/crd-upgrade.ts';
export { describeSkipped, isAddOn, isOptional, servesKind } from './plan/add-ons.ts';
export {
  bundleObjects,
  identityOf,
  isKind,
  splitBundleObjects,
  type BundleContent,
  type Placement,
} from './plan/bundle-objects.ts';
export { generatedRbac } from './plan/generated-rbac.ts';
export {
  componentsOf,
  describeRights,
  installerRights,
  rightsBeyond,
  type Rights,
  type ScopedInstall,
} from './plan/installer-rights.ts';
export { changesImmutableField, withoutExclusiveClaims } from './plan/immutable-fields.ts';
export {
  fieldManagerOf,
  isMadeByOlm,
  isAggregatedRole,
  isRoleTrace,
  MADE_BY_PLAN,
  mergeWithLive,
  placeObject,
} from './plan/placement.ts';
export { inWriteOrder } from './plan/write-order.ts';
export {
  claimantsOf,
  fitsOwnerLabel,
  isLeaving,
  isSharedObject,
  planRemoval,
  REMOVED_KINDS,
  SHAREABLE_KINDS,
  type LeavingCsv,
  type Removal,
} from './removal/plan-removal.ts';
export { crdChanges, newCrdChanges, otherCrdChanges, safeguards } from './upgrade/crd-changes.ts';
export type { FieldChange } from './upgrade/fields.ts';
export type { Grant } from './upgrade/grants.ts';
export { isMadeFromCsv, type ObjectChange } from './upgrade/objects.ts';
export { widerPowers, type Power } from './upgrade/powers.ts';
export type { Surroundings } from './upgrade/release.ts';
export { upgradeChanges, type UpgradeChanges } from './upgrade/upgrade-changes.ts';
