export { ensureGuard } from './guard.ts';
export { isDeployed, leaveIfRemoved, prepareRemoval } from './stop-controller.ts';
export { addExtensionCrds } from '../extension-crds.ts';
