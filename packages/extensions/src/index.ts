export { extensionApi } from './extension-api.ts';
export type { ExtensionOptions } from './context.ts';
