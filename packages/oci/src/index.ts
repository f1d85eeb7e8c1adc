export { archiveFiles, openImageArchive } from './archive.ts';
export { cacheDirectory, DigestCache, type CacheFile, type DigestCacheOptions } from './cache.ts';
export type { FileLimits, ImageFile, PathFilter } from './content/files.ts';
export type { Image, RunConfig } from './content/image.ts';
export {
  dockerConfigCredentials,
  type Credential,
  type CredentialSource,
  type DockerConfig,
} from './credentials/docker-config.ts';
export { localCredentials } from './credentials/local.ts';
export { OciError, quoted, type OciErrorCode } from './errors.ts';
export type { FoundImage, PullOptions, RegistryRule } from './options.ts';
export {
  formatReference,
  isReference,
  parseReference,
  scopesOf,
  type Reference,
} from './reference.ts';
export { localRegistryRules } from './registries-conf.ts';
export { locationsOf } from './registry/mirrors.ts';
export { findImage, openImage, resolveDigest } from './registry/pull.ts';
export {
  listSignatureArtifacts,
  type SignatureArtifact,
  type SignatureLayer,
} from './registry/signature-artifacts.ts';
export { digestOf } from './content/bytes.ts';
export { addressKind } from './registry/address-guard.ts';
