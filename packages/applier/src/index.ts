export { CrdRefusedError } from './crd/apply-crd.ts';
export { finishCrd, resumeCrd } from './crd/finish-crd.ts';
export { ensureObject } from './ensure-object.ts';
export { locateAll, objectsOfKind, type Located } from './locate.ts';
export {
  checkCluster,
  checkCrd,
  describeRefusals,
  type CheckOptions,
  type Findings,
  type Refusal,
} from './preflight.ts';
export { previewOwned } from './preview-object.ts';
export { recreate } from './recreate.ts';
export { rehearse } from './rehearse.ts';
export { find, tearDown, type TearDownOptions } from './teardown/tear-down.ts';
export { writeCrd } from './write-crd.ts';
export { createUnlessPresent, writeOwned, type Writer } from './write-object.ts';
