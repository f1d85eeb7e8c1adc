export { cacheErrorReporter } from './cache-errors.ts';
export { createCacheSet, defineCache, type CacheDefinition } from './cache-set.ts';
export { prepareController, type Controller, type Reconcile } from './controller.ts';
export { createEventRecorder, eventOn, type EventDetails } from './events.ts';
export {
  DEPLOYMENT_SHARE,
  MAX_PAGE_BYTES,
  OVER_SHARE_REASON,
  REQUEST_SHARE,
  WHILE_OVER_SHARE,
} from './shares.ts';
export { failuresOf, together } from './together.ts';
export { isSameJson, writeStatus } from './write-status.ts';
