export { catalogPodOf } from './pulling/catalog-pod.ts';
export {
  CATALOG_POD_LABEL,
  catalogServerOf,
  catalogServiceName,
  withIssuedSecrets,
} from './pulling/catalog-server.ts';
export {
  checkPin,
  isOlmsOwn,
  isSealedBy,
  pinOf,
  POD_SEALS_ANNOTATION,
  reportedChecksumOf,
  sealOf,
  unpacksLike,
} from './pulling/evidence.ts';
export { isOwnedBySource, ownedMetadata } from './pulling/helper-pod.ts';
export { GRPC_PORT, POD_COMMAND, RUNTIME_FILE } from './pulling/pod-layout.ts';
export {
  isPodReady,
  pulledImageOf,
  rotateCatalogPods,
  servesImage,
  servingPodOf,
  type PodStep,
} from './pulling/pod-rotation.ts';
export { podOfJob, probedImageOf, probePodOf, type ImageUse } from './pulling/probe-pod.ts';
export {
  choosePullPath,
  pathAfterFailure,
  pathForScheduling,
  type NodeRules,
  type PullPath,
} from './pulling/pull-path.ts';
export {
  UNPACK_LABEL,
  unpackingOf,
  unpackPolicyOf,
  unpackTimingOf,
  type Unpacking,
} from './pulling/unpack-job.ts';
export { unpackEndOf, unpackStartFor } from './pulling/unpack-outcome.ts';
