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
export { readConfig, type ExtensionConfig } from './config.ts';
export {
  extensionStatus,
  progressDeadline,
  type ExtensionFacts,
  type Upkeep,
} from './extension-status.ts';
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
  chooseTargetPast,
  heldUpgrade,
  isApproved,
  isUpgrade,
  releaseToRestore,
  type HeldUpgrade,
} from './policy.ts';
export { fateOf, isCrdNeeded } from './removal.ts';
export { extensionOwner, renderExtension, type RenderedExtension } from './render.ts';
export { Setback } from './setback.ts';
export {
  basisOf,
  chooseTarget,
  hasConfigOf,
  installedBundle,
  isReleaseOf,
  stepWaitMs,
  type ObservedCatalog,
  type Offer,
  type Target,
} from './target.ts';
