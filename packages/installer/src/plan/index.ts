export { checkCrdUpgrade, type CrdProblem, type CrdUpgrade } from '../crd-safety/crd-upgrade.ts';
export { bundleObjects, isKind, type BundleContent, type Placement } from './bundle-objects.ts';
export { draftPlan, planContentHash, recordOf, type PlanRequest } from './draft-plan.ts';
export { changesImmutableField, withoutExclusiveClaims } from './immutable-fields.ts';
export { contentOf, fieldManagerOf, isMadeByOlm, mergeWithLive, placeObject } from './placement.ts';
export { dependsOnOthers, owesPodInputs } from './write-order.ts';
export * from './plan-state.ts';
export {
  declaredOwnerOf,
  hasChecksum,
  InvalidStepError,
  isOptional,
  objectsOfSteps,
  storedBundleOf,
  type StepObject,
} from './steps.ts';
export { groupToInstallUnder } from './install-group.ts';
