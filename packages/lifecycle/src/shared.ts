// What another API in the same process uses too, so that no second watch is opened.
export { storeRuntimeOf } from './catalog-source/stores.ts';
export { COMPONENT_CACHES } from './csv/caches.ts';
export { createClusterReader, type ClusterReader } from './csv/cluster-reader.ts';
export {
  crdCache,
  csvCache,
  installPlanCache,
  namespaceCache,
  operatorGroupCache,
  serviceCache,
  subscriptionCache,
} from './runtime/caches.ts';
export { tenancyView } from './operator-group/tenancy-view.ts';
export {
  allowanceOf,
  configOf,
  msUntil,
  timingOf,
  watchPolicies,
} from './policy/cluster-policy.ts';
