// For programs that read a cluster's operators as `olm-run` does.
export { explainIn } from '../inspect/explain.ts';
export { operatorsIn } from '../inspect/list.ts';
export { readEntry } from '../install/dependencies.ts';
export {
  runClusterTask,
  unlessHidden,
  type ClusterOptions,
  type ClusterTask,
} from './cluster-task.ts';
export { detectOlm, type OlmKind } from './detect-olm.ts';
export { offerIn, openSource, servedOffers, type Offer } from './offers.ts';
export { named, planOf, readSnapshot, type Snapshot } from './snapshot.ts';
