export { decideCrdWrite } from './decide.ts';
export type { CrdDecision, CrdRefusal, CrdWrite, StoredFacts } from './decision.ts';
export type { CrdClaim } from './origin.ts';
export { crdOwnerOf, type CrdOwner } from './owner.ts';
export { recordedOwners } from './placement.ts';
export { contentHashOf, lostInRoundTrip } from './round-trip.ts';
export { crdStateOf, waitsFor, withObstacle, type CrdOrigin, type Obstacle } from './state.ts';
export { surveyObjects } from './survey.ts';
export * from './transitions.ts';
export {
  FORCE_WRITE,
  hasWebhook,
  isReadOnly,
  READ_ONLY_MESSAGE,
  refusingDroppedFields,
  storageOf,
  storedVersionsOf,
  versionOf,
} from './versions.ts';
