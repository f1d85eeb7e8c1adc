import { importCommonJs as builtIn } from '@olm-ts/network';

export { onAbort, withDeadline, withinScope } from './abort.ts';
export { backoffMs, pause } from './backoff.ts';
export type { Page, WatchEvent } from './client/collections.ts';
export type { KubeClient, ServerVersion } from './client/kube-client.ts';
export type {
  ApplyOptions,
  DeleteOptions,
  GetOptions,
  ListOptions,
  PatchOptions,
  Scope,
  WatchOptions,
  WriteOptions,
} from './client/options.ts';
export type { Write } from './client/write-feed.ts';
export { connect, connectWith, type ConnectOptions } from './connection/connect.ts';
export type { KubeConfigLike } from './connection/client-node.ts';
export type {
  ApiRequest,
  CallOptions,
  ClientOptions,
  ResponseRecord,
  WriterOptions,
} from './connection/request.ts';
export {
  ensureObject,
  fieldRecordKey,
  OwnedByAnotherError,
  satisfies,
  type Ensured,
  type EnsureOptions,
} from './ensure-object.ts';
export {
  ApiError,
  hasStatus,
  ignoring,
  isAlreadyExists,
  isConflict,
  isForbidden,
  isNotFound,
  KubeError,
  toError,
  type KubeErrorCode,
  type Status,
} from './errors.ts';
export type { ChangeListener } from './informer/cache.ts';
export { Informer, type InformerHealth, type InformerOptions } from './informer/informer.ts';
export { SharePool, type Share } from './informer/shares.ts';
export type { Indexes } from './informer/store.ts';
export type { LeaderOptions } from './leader/lease.ts';
export { installCrds, isEstablished } from './install-crds.ts';
export { askedWaitMs, retryOf, type Retry } from './retry.ts';
export { untilReachable, type ReachOptions } from './until-reachable.ts';
export { waitFor } from './wait-for.ts';
export { runAsLeader } from './leader/run-as-leader.ts';
export { WorkQueue, type WorkHandler, type WorkQueueOptions } from './work-queue.ts';
export { nameSelector } from './informer/scope.ts';

// `network` is built into this package, so the published types must not refer to it.
/** Lets an `import()` of CommonJS code work in an ES module that esbuild bundled. */
export const importCommonJs: <T>(load: () => Promise<T>) => Promise<T> = builtIn;
