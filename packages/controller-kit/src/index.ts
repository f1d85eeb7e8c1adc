export { defineCache } from './cache-set.ts';
export type { Controller, Reconcile, Reconciler } from './controller.ts';
export { deleteEach } from './delete-each.ts';
export { defineFanOut, visitKey, type FanOut, type FanOutPlan, type Visit } from './fan-out.ts';
export { changedFinalizers, setFinalizer } from './finalizers.ts';
export { createManager } from './manager.ts';
export type { Manager, ManagerOptions, Running, StartOptions } from './manager.ts';
export { createPacer } from './pacer.ts';
export type { CacheDefinition, EventDetails, Logger, Runtime, Telemetry } from './runtime.ts';
export { DEFAULT_SHARE, MAX_PAGE_BYTES, OVER_SHARE_REASON, WHILE_OVER_SHARE } from './shares.ts';
export { TimeShares } from './time-shares.ts';
export { failuresOf, together } from './together.ts';
export {
  ownersOf,
  watch,
  watchChanges,
  watchSource,
  type Keys,
  type Watch,
  type Watchable,
} from './watches.ts';
export { isSameJson, writeStatus } from './write-status.ts';
