import type { PullOptions } from '@olm-ts/oci';
import { sourceKindOf } from '@olm-ts/oci/source-kind';
import type { Catalog, LoadOptions } from '../catalog.ts';
import { loadFiles, type Inspect } from '../fbc/load-files.ts';
import { directoryFiles } from './directory-files.ts';
import { loadImage } from './image-files.ts';

/** Loads a file-based catalog from a directory or an image. `close` it when done. */
export function loadCatalog(source: string, options: PullOptions = {}): Promise<Catalog> {
  return loadSource(source, options);
}

export async function loadSource(source: string, options: PullOptions, inspect?: Inspect) {
  if ((await sourceKindOf(source)) === 'image') return loadImage(source, options, inspect);
  const { signal } = options;
  return loadFiles(await directoryFiles(source, signal), { signal, inspect });
}

/** Loads a file-based catalog from the content of one JSON or YAML file, whole or as a stream. */
export function catalogFromBytes(
  bytes: Uint8Array | AsyncIterable<Buffer>,
  { signal, meter }: LoadOptions = {},
): Promise<Catalog> {
  const content = ArrayBuffer.isView(bytes)
    ? [Buffer.from(bytes.buffer, bytes.byteOffset, bytes.byteLength)]
    : bytes;
  return loadFiles([{ path: 'catalog', chunks: () => content }], { signal, meter });
}
