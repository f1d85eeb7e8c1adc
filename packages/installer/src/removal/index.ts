export { fitsOwnerLabel, isLeaving, planRemoval, type Owner } from './plan-removal.ts';
export { isOperatorOver, planUninstall } from './plan-uninstall.ts';
export { REMOVED_KINDS, SHAREABLE_KINDS } from './removed-kinds.ts';
