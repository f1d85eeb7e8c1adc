import type { PullOptions } from '@olm-ts/oci';
import { sourceKindOf } from '@olm-ts/oci/source-kind';
import type { Catalog, LoadOptions } from '../catalog.ts';
import type { CacheOptions } from '../fbc/cached-load.ts';
import { loadFiles, type Inspect, type LoadFilesOptions } from '../fbc/load-files.ts';
import { loadDirectoryCatalog } from './directory.ts';
import { loadImage } from './image-files.ts';

/** Loads a file-based catalog from a directory or an image. `close` it when done. */
export function loadCatalog(
  source: string,
  options: PullOptions & CacheOptions & Pick<LoadFilesOptions, 'ignoresHeads'> = {},
): Promise<Catalog> {
  return loadSource(source, options);
}

export async function loadSource(
  source: string,
  options: PullOptions & CacheOptions,
  inspect?: Inspect,
) {
  if ((await sourceKindOf(source)) === 'image') return loadImage(source, options, inspect);
  return loadDirectoryCatalog(source, { ...options, inspect });
}

/** Loads a file-based catalog from the content of one JSON or YAML file, whole or as a stream. */
export function catalogFromBytes(
  bytes: Uint8Array | AsyncIterable<Buffer>,
  { signal, meter, strict }: LoadOptions & Pick<LoadFilesOptions, 'strict'> = {},
): Promise<Catalog> {
  const content = ArrayBuffer.isView(bytes)
    ? [Buffer.from(bytes.buffer, bytes.byteOffset, bytes.byteLength)]
    : bytes;
  return loadFiles([{ path: 'catalog', chunks: () => content }], { signal, meter, strict });
}
