export { ensureGuard } from './guard.ts';
export { leaveIfRemoved, prepareRemoval } from './leave.ts';
