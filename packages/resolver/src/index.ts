export { DEFAULT_BUDGET } from './budget.ts';
export type * from './conflict.ts';
export { dependentsOf } from './dependents.ts';
export { whySelected } from './explain/why-selected.ts';
export * from './live-objects.ts';
export type * from './outcome.ts';
export type * from './request.ts';
export { resolve } from './resolve.ts';
export { isInVersionRange } from './subscriptions/version-pin.ts';
export {
  brokenFrom,
  hasRun,
  isPlanned,
  isRetiring,
  newestCsvFirst,
  successionOf,
} from './succession.ts';
export * from './upgrade-path.ts';
