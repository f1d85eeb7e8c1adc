export { archiveFiles, openImageArchive } from './archive.ts';
export type { FileLimits, ImageFile, PathFilter } from './content/files.ts';
export type { Image, RunConfig } from './content/image.ts';
export {
  dockerConfigCredentials,
  type Credential,
  type CredentialSource,
  type DockerConfig,
} from './credentials/docker-config.ts';
export { localCredentials } from './credentials/local.ts';
export { OciError, type OciErrorCode } from './errors.ts';
export type { PullOptions } from './options.ts';
export { formatReference, isReference, parseReference, type Reference } from './reference.ts';
export { openImage, resolveDigest } from './registry/pull.ts';
export { digestOf } from './content/bytes.ts';
