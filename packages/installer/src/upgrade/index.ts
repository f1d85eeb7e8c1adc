export { isMadeFromCsv } from './objects.ts';
export type { FieldChange } from './fields.ts';
export type { Grant } from './grants.ts';
export type { ObjectChange } from './objects.ts';
export type { Power } from './powers.ts';
export type { Release, Surroundings } from './release.ts';
export {
  changesCrds,
  gainsPowers,
  upgradeChanges,
  type UpgradeChanges,
} from './upgrade-changes.ts';
export { identityOf } from '../plan/bundle-objects.ts';
export { generatedRbac } from '../plan/generated-rbac.ts';
