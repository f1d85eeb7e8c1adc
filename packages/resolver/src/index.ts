export { DEFAULT_BUDGET } from './budget.ts';
export { orderChannel, succeeds } from './catalogs/channel.ts';
export type { CatalogName, Conflict, Constraint, Fact, OperatorRef } from './conflict.ts';
export { dependentsOf } from './dependents.ts';
export { whySelected } from './explain/why-selected.ts';
export { fromLiveObjects, type LiveObjects } from './live-objects.ts';
export type { Failure, Group, Resolution, Selection, SubscriptionOutcome } from './outcome.ts';
export type {
  InstalledOperator,
  ResolveOptions,
  ResolverCatalog,
  ResolveRequest,
  SubscriptionRequest,
} from './request.ts';
export { resolve } from './resolve.ts';
export { isInVersionRange } from './subscriptions/version-pin.ts';
export {
  brokenFrom,
  hasRun,
  isPlanned,
  isRetiring,
  newestCsvFirst,
  packageOf,
  successionOf,
} from './succession.ts';
export { upgradePath, type UpgradePath } from './upgrade-path.ts';
