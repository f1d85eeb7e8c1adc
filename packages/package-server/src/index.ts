export * from './names.ts';
export {
  startPackageServer,
  type PackageServer,
  type PackageServerOptions,
} from './start-package-server.ts';
export type { Catalogs } from './packages/package-index.ts';
export type { PackageManifest } from './packages/schema.ts';
export { probeService } from './registration/reachability.ts';
