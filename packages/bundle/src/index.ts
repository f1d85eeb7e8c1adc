export type { Bundle } from './bundle.ts';
export { chunkChecksum, joinChunks, splitIntoChunks, type ChunkPlace } from './chunks.ts';
export { definedApis } from './crds.ts';
export { normalizeCsv } from './csv.ts';
export { BundleError, type BundleErrorCode } from './errors.ts';
export { SUPPORTED_KINDS, USUAL_API_VERSIONS } from './kinds.ts';
export { ANNOTATION_PREFIX } from './metadata.ts';
export { relatedImagesOf, renderProperties, type PropertySources } from './properties.ts';
export { bundleFromManifests, pullBundle, readBundle } from './read.ts';
export {
  describeUse,
  REMOVED_APIS,
  removedApiUses,
  type RemovedApi,
  type RemovedApiUse,
} from './removed-apis.ts';
export {
  countValues,
  MAX_VALUES,
  parseYamlDocuments,
  YamlAllowance,
  YamlError,
} from './yaml/index.ts';
