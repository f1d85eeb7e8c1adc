// The rules for writing a CRD and moving it between versions.
export { prunedFields } from '../crd-safety/pruning.ts';
export { decideCrdWrite } from './decide.ts';
export type { CrdClaim, CrdDecision, Refusal, StoredFacts } from './decision.ts';
export { crdOwnerOf, type CrdOwner } from './owner.ts';
export { recordedOwners } from './origin.ts';
export { isStillLost, lostInRoundTrip, traceOfLoss } from './round-trip.ts';
export { crdStateOf, waitsFor, withObstacle, type CrdOrigin, type Obstacle } from './state.ts';
export { surveyObjects } from './survey.ts';
export {
  afterChange,
  dueChange,
  needsMigration,
  storageOnLeaving,
  versionsToProbe,
  withConverter,
  withoutConverter,
  withoutReopened,
  withoutSeal,
  withoutUnfinishedChange,
  withoutWrites,
  withReopened,
  withStorage,
  withWritableVersions,
} from './transitions.ts';
export {
  FORCE_WRITE,
  hasWebhook,
  isReadOnly,
  isServed,
  READ_ONLY_MESSAGE,
  refusingDroppedFields,
  schemaOf,
  storageOf,
  storedVersionsOf,
  versionOf,
  type Crd,
} from './versions.ts';
