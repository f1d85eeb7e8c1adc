export type { CatalogState, CatalogStore } from './runtime/context.ts';
export type { Logger } from '@olm-ts/controller-kit';
export type { Context, Runtime, Telemetry } from './runtime/context.ts';
export { DEFAULT_SETTINGS, type Settings } from './runtime/settings.ts';
export { startOlm, type Olm, type OlmOptions } from './start-olm.ts';
export {
  checkCrd,
  describeRefusals,
  previewOwned,
  tearDown,
  type Findings,
  type Refusal,
  type TearDownOptions,
} from '@olm-ts/applier';
export { preflight, type PreflightOptions } from './install-plan/preflight-bundles.ts';
export { readPlanObjects } from './install-plan/read-plan.ts';
export { readReviewCopies } from './install-plan/review-copy.ts';
export { LEASE_NAME } from './runtime/leadership.ts';
export { hasOurCrds } from './runtime/own-crds.ts';
