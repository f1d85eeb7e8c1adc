import { buffer } from 'node:stream/consumers';
import { promisify } from 'node:util';
import { gzip } from 'node:zlib';
import tar from 'tar-stream';
import { digestOf } from '../content/bytes.ts';

type Content = string | Uint8Array;

/** Files by their path in the image. The default mode is 0o644. */
export type LayerFiles = Readonly<Record<string, Content | { content: Content; mode: number }>>;

/** A gzipped tar of files and their directories. The same files always give the same bytes. */
export async function buildLayer(files: LayerFiles) {
  const pack = tar.pack();
  const mtime = new Date(0);
  const directories = new Set<string>();
  for (const [path, file] of Object.entries(files).sort(([a], [b]) => (a < b ? -1 : 1))) {
    const name = path.replace(/^\/+/, '');
    for (let end = name.indexOf('/'); end >= 0; end = name.indexOf('/', end + 1)) {
      const directory = name.slice(0, end + 1);
      if (!directories.has(directory)) pack.entry({ name: directory, type: 'directory', mtime });
      directories.add(directory);
    }
    const { content, mode } =
      typeof file === 'object' && 'content' in file ? file : { content: file, mode: 0o644 };
    pack.entry({ name, mode, mtime }, Buffer.from(content));
  }
  pack.finalize();
  const packed = await buffer(pack as AsyncIterable<Uint8Array>);
  return { bytes: await promisify(gzip)(packed), diffId: digestOf(packed) };
}
