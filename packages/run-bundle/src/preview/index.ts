export { findInstalled, namespaceRequests, parseSubscription } from './namespace-requests.ts';
export { readObjectFiles } from './object-files.ts';
export {
  previewResolution,
  type NamespacePreview,
  type Preview,
  type PreviewedBundle,
  type PreviewOptions,
} from './preview-resolution.ts';
export type { ExtensionPreview } from './preview-extensions.ts';
