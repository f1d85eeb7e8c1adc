export {
  certificateSecretName,
  PACKAGE_API_SERVICE,
  PACKAGE_API_VERSION,
  PACKAGE_GROUP,
  PACKAGE_RESOURCE,
} from './names.ts';
export {
  startPackageServer,
  type PackageServer,
  type PackageServerOptions,
} from './start-package-server.ts';
export type { Catalogs } from './packages/package-index.ts';
export type { PackageManifest } from './packages/schema.ts';
export { probeService } from './registration/reachability.ts';
