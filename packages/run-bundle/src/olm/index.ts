export {
  installOlm,
  type InstallChanges,
  type InstallOlmOptions,
  type InstallOlmResult,
} from './install-olm.ts';
export { DEFAULT_INSTALLATION, type Installation } from './installation.ts';
export { olmManifests } from './manifests.ts';
export { olmStatus, type ControllerStatus, type OlmStatus } from './olm-status.ts';
export {
  uninstallOlm,
  type UninstallOlmOptions,
  type UninstallOlmResult,
} from './uninstall-olm.ts';
export type { Difference, MigrationReport } from './migration/differences.ts';
export { migrateBack } from './migration/migrate-back.ts';
export { migrateOlm, type MigrateOlmOptions } from './migration/migrate-olm.ts';
export type { MigrationOptions, MigrationResult } from './migration/options.ts';
