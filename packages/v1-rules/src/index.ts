export { catalogStatus, type CatalogFacts } from './catalog-status.ts';
export {
  claimOfLabels,
  claimOfRecord,
  claimsOfV0,
  operatorOfRecord,
  operatorsFor,
  withDeclaredApis,
  type NamedRecord,
} from './claims.ts';
export { inlineOf, readConfig, type ExtensionConfig } from './config.ts';
export {
  checkHandBack,
  checkUnedited,
  CONVERSION_REFUSED,
  csvToTakeOver,
  handedOver,
  isIdle,
  offerOfCsv,
  watchedBy,
} from './conversion-checks.ts';
export {
  extensionStatus,
  progressDeadline,
  type ExtensionFacts,
  type Upkeep,
} from './extension-status.ts';
export {
  askedConversion,
  carriedFrom,
  CONVERT,
  DISCARD_EDITS,
  isApiRole,
  needsReowning,
  reowning,
  reowningApiRole,
  reowningGrant,
  withCarried,
  type Reowning,
} from './hand-over.ts';
export {
  idOf,
  outlineOf,
  releasesBeforeNext,
  withObjects,
  withOnlyCrds,
  type ExtensionRecord,
  type ObjectRef,
  type Release,
} from './record.ts';
export {
  APPROVED_VERSION,
  chooseTargetPast,
  comparisonOf,
  heldUpgrade,
  isApproved,
  isUpgrade,
  releaseToRestore,
  type HeldUpgrade,
} from './policy.ts';
export { fateOf, isCrdNeeded } from './removal.ts';
export { extensionOwner, renderExtension, type RenderedExtension } from './render.ts';
export { Setback } from './setback.ts';
export { standingOf } from './standing.ts';
export {
  basisOf,
  chooseTarget,
  hasConfigOf,
  installedBundle,
  isReleaseOf,
  selectedCatalogs,
  stepWaitMs,
  type ObservedCatalog,
  type Offer,
  type Target,
} from './target.ts';
export {
  catalogSourceFor,
  clusterCatalogFor,
  extensionFor,
  groupFor,
  restartedUnder,
  subscriptionFor,
} from './translate.ts';
