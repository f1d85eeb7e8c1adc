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
export type {
  Difference,
  MigrationOptions,
  MigrationReport,
  MigrationResult,
} from './migration/report.ts';
export { migrateBack } from './migration/migrate-back.ts';
export { migrateOlm, type MigrateOlmOptions } from './migration/migrate-olm.ts';
