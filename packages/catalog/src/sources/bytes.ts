import type { Catalog, LoadOptions } from '../catalog.ts';
import { loadFiles } from '../fbc/load-files.ts';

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
