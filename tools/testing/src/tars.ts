import { buffer } from 'node:stream/consumers';
import type { ImageFile } from '@olm-ts/oci';
import tar from 'tar-stream';

/** A tar of exactly these entries. Text is a file's content; an object gives header fields. */
export function tarOf(entries: Record<string, string | Buffer | object>): Promise<Buffer> {
  const pack = tar.pack();
  for (const [name, value] of Object.entries(entries)) {
    if (typeof value === 'string' || Buffer.isBuffer(value)) pack.entry({ name }, value);
    else pack.entry({ name, ...value });
  }
  pack.finalize();
  return buffer(pack);
}

export async function textsOf(files: AsyncIterable<ImageFile>): Promise<Record<string, string>> {
  const texts = {};
  for await (const { path, content } of files) texts[path] = (await buffer(content)).toString();
  return texts;
}

/** Valid zstd with no compression, since Node 20 cannot write any other. */
export function zstdOf(bytes: Buffer): Buffer {
  const parts = [Buffer.from('28b52ffd0058', 'hex')];
  for (let start = 0; start < bytes.length; start += 0x10000) {
    const block = bytes.subarray(start, start + 0x10000);
    const header = Buffer.alloc(3);
    header.writeUIntLE((block.length << 3) | Number(start + 0x10000 >= bytes.length), 0, 3);
    parts.push(header, block);
  }
  return Buffer.concat(parts);
}

export const everything = () => true;
