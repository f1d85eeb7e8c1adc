export { readStoredBundle, type StoredBundle } from './bundles/bundle-chunks.ts';
export { createBundleStore, type BundleState, type BundleStore } from './bundles/bundle-store.ts';
export { readReviewCopy, writeReviewCopies } from './bundles/review-copy.ts';
export { readUpstreamBundle } from './bundles/upstream-bundle.ts';
export {
  createCatalogStore,
  type CatalogState,
  type CatalogStore,
} from './catalogs/catalog-store.ts';
export { isPrivateCatalog } from './catalogs/private-catalogs.ts';
export { removeCatalogPod, runCatalogPod } from './pods/catalog-pods.ts';
export { catalogServiceName } from './pods/catalog-server.ts';
export { catalogPodCache } from './pods/observed-pods.ts';
export { createPodRunner } from './pods/pod-runner.ts';
export { olmConfigCache, readImageSettings, refuseImageless } from './pulling/image-policy.ts';
export type { ContentSource, StorePolicy, StoreRuntime } from './source.ts';
