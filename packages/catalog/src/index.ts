// Nothing here loads gRPC or the registry client until it is needed. See the subpath exports.
export { graphToMermaid } from './browse/mermaid.ts';
export { searchCatalog, type SearchResult } from './browse/search.ts';
export { upgradeGraph, type GraphNode, type UpgradeGraph } from './browse/upgrade-graph.ts';
export {
  describeProblem,
  type BundleName,
  type Catalog,
  type CatalogChannel,
  type CatalogMeter,
  type CatalogPackage,
  type CatalogProblem,
  type CsvOptions,
  type DocumentFilter,
  type Icon,
  type LoadOptions,
  type ReadOptions,
} from './catalog.ts';
export type { CacheOptions } from './fbc/cached-load.ts';
export { CatalogError, type CatalogErrorCode } from './errors.ts';
export type {
  BundleDocument,
  CatalogDocument,
  ChannelDocument,
  ChannelEntry,
  CustomDocument,
  DeprecationsDocument,
  PackageDocument,
} from './fbc/documents.ts';
export { CATALOG_LIMITS } from './limits.ts';
export { formatDocument } from './render/format-document.ts';
export { renderBundle } from './render/render-bundle.ts';
export { renderCatalog, type RenderOptions } from './render/render-catalog.ts';
export { catalogFromBytes, loadCatalog } from './sources/load-catalog.ts';
export { Spool } from './store/spool.ts';
export { validateCatalog } from './validate-catalog.ts';
