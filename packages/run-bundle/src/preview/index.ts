export {
  previewResolution,
  type NamespacePreview,
  type Preview,
  type PreviewedBundle,
  type PreviewOptions,
} from './preview-resolution.ts';
