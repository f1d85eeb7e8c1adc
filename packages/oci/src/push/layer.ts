import { createHash } from 'node:crypto';
import { buffer } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import { createGzip } from 'node:zlib';
import tar from 'tar-stream';

/** A function is called when its file's turn comes, so that only one is in memory at a time. */
type Content = string | Uint8Array | (() => Promise<Uint8Array>);

/** Files by their path in the image. The default mode is 0o644. */
export type LayerFiles = Readonly<Record<string, Content | { content: Content; mode: number }>>;

async function addFiles(pack: tar.Pack, files: LayerFiles): Promise<void> {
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
    const bytes = Buffer.from(typeof content === 'function' ? await content() : content);
    // A failure reaches whoever reads the pack.
    await new Promise((resolve) => pack.entry({ name, mode, mtime }, bytes, resolve));
  }
  pack.finalize();
}

/** A gzipped tar of files and their directories. The same files always give the same bytes. */
export async function buildLayer(files: LayerFiles) {
  const pack = tar.pack();
  const hash = createHash('sha256');
  async function* hashed() {
    for await (const chunk of pack as AsyncIterable<Buffer>) {
      hash.update(chunk);
      yield chunk;
    }
  }
  addFiles(pack, files).catch((error: Error) => pack.destroy(error));
  const gzip = createGzip({ chunkSize: 256 * 1024 });
  const [bytes] = await Promise.all([buffer(gzip), pipeline(hashed, gzip)]);
  return { bytes, diffId: `sha256:${hash.digest('hex')}` };
}
