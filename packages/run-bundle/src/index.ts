export { reportCopies, type CopiesReport } from './copies/report-copies.ts';
export { cleanup, type CleanupOptions, type CleanupResult } from './cleanup/cleanup.ts';
export type { OlmKind } from './cluster/detect-olm.ts';
export { RunError, type DiagnosisWithLog, type RunErrorCode } from './errors.ts';
export { readEntry } from './install/dependencies.ts';
export { describeTargets } from './install/install-mode.ts';
export type { BundleSource } from './install/load-bundle.ts';
export type { BundleOptions, RunOptions, RunResult } from './install/options.ts';
export { renderInstall } from './install/render.ts';
export { runBundle, upgradeBundle } from './install/run-bundle.ts';
export { withSandbox } from './install/sandboxed.ts';
export type { ServerOptions } from './install/upstream-server.ts';
export { watchBundle, type WatchOptions } from './install/watch-bundle.ts';
export {
  installPackage,
  type InstalledPackage,
  type InstallPackageOptions,
} from './packages/install-package.ts';
export {
  uninstallPackage,
  type ResourceCount,
  type UninstalledPackage,
  type UninstallOptions,
} from './packages/uninstall-package.ts';
export type { ProgressEvent, TaskOptions } from './task.ts';
