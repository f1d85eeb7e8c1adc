export { layoutTarget, readLayoutTree, replaceFile } from './layout.ts';
export { rebuildTree, type Rebuild } from './rebuild.ts';
export { registryTarget } from './registry-target.ts';
export { openTree, type RemoteImage, type SignatureTree } from './source.ts';
export { DEFAULT_PARALLEL, type CopyTarget, type TransferOptions } from './target.ts';
export { manifestsOf, narrowTree, sizeOf, type ImageTree } from './tree.ts';
