import { randomUUID } from 'node:crypto';
import { closeSync, openSync, readSync, unlinkSync, writevSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { crc32 } from 'node:zlib';
import type { CacheFile, DigestCache } from '@olm-ts/oci';
import type { CatalogMeter } from '../catalog.ts';
import { CatalogError } from '../errors.ts';
import { createPacer } from '../pacer.ts';
import { openFiles, takeDisk } from './disk-limit.ts';

export interface Span {
  readonly offset: number;
  readonly length: number;
}

const TAIL_BYTES = 256 * 1024;
/** A spool in a cache ends with the length of its summary, and a checksum of all before that. */
const TRAILER_BYTES = 8;

const inBuffer = (length: number) => Math.min(length, TAIL_BYTES);

interface OpenFile {
  readonly fd: number;
  close(): Promise<void> | void;
}

function release(file: OpenFile): Promise<void> | void {
  openFiles.delete(file.fd);
  return file.close();
}

// A catalog that is dropped without `close` must not leak its file.
const abandoned = new FinalizationRegistry<OpenFile>((file) => void release(file));

/**
 * Append-only storage off the heap. It starts a temporary file only once it outgrows a small buffer,
 * and unlinks that at once, so that a crash leaves nothing behind.
 * A spool that is to outlive the process is a file of a cache instead. Reads and writes mostly end
 * in the system's page cache, where waiting for another thread would cost more than they do.
 */
export class Spool {
  readonly #tail = Buffer.allocUnsafeSlow(TAIL_BYTES);
  #tailLength = 0;
  #fileLength = 0;
  #file: OpenFile | undefined;
  #isClosed = false;
  #checksum = 0;
  #isDraft = false;
  readonly #meter: CatalogMeter | undefined;
  readonly #cached: CacheFile | undefined;

  constructor(meter?: CatalogMeter, cached?: CacheFile) {
    this.#meter = meter;
    this.#cached = cached;
    if (cached) this.#own(cached.handle);
  }

  /** A spool that `commit` puts in the cache. If the cache cannot be written, it is a plain one. */
  static async draft(cache: DigestCache, key: string, meter?: CatalogMeter): Promise<Spool> {
    const spool = new Spool(meter, await cache.draftFile(key));
    spool.#isDraft = true;
    return spool;
  }

  /** The spool that was last committed under `key`, with its summary, unless it is damaged. */
  static async reopen(cache: DigestCache, key: string, meter?: CatalogMeter) {
    const cached = await cache.openFile(key);
    if (!cached) return undefined;
    const spool = new Spool(meter, cached);
    try {
      const { size } = await cached.handle.stat();
      spool.#hold(size);
      spool.#fileLength = size;
      const end = size - TRAILER_BYTES;
      const trailer = await spool.read({ offset: end, length: TRAILER_BYTES });
      let checksum = 0;
      const pace = createPacer({ meter });
      for (const block of spool.#blocks({ offset: 0, length: end })) {
        checksum = crc32(block, checksum);
        await pace();
      }
      const length = trailer.readUInt32BE(0);
      if (checksum === trailer.readUInt32BE(4))
        return { spool, summary: await spool.readJson({ offset: end - length, length }) };
    } catch {
      // Loading the catalog anew either mends this or reports it.
    }
    await spool.close();
    return undefined;
  }

  get length(): number {
    return this.#fileLength + this.#tailLength;
  }

  get isCached(): boolean {
    return this.#cached !== undefined;
  }

  append(bytes: Uint8Array): Span {
    this.#assertOpen();
    const span = { offset: this.length, length: bytes.length };
    this.#hold(bytes.length);
    if (this.#tailLength + bytes.length > TAIL_BYTES) this.#flush(bytes);
    else {
      this.#tail.set(bytes, this.#tailLength);
      this.#tailLength += bytes.length;
    }
    return span;
  }

  /** Appends a span of a spool that was reopened. */
  async copy(from: Spool, span: Span): Promise<Span> {
    const offset = this.length;
    const pace = createPacer({});
    for (const block of from.#blocks(span)) {
      this.append(block);
      await pace();
    }
    return { offset, length: span.length };
  }

  /** Ends a draft with `summary`, and makes it the cache's file for its key. */
  async commit(summary: object): Promise<void> {
    if (!this.#cached) return;
    const { length } = this.append(Buffer.from(JSON.stringify(summary)));
    this.#flush();
    const trailer = Buffer.alloc(TRAILER_BYTES);
    trailer.writeUInt32BE(length, 0);
    trailer.writeUInt32BE(this.#checksum, 4);
    this.append(trailer);
    this.#flush();
    await this.#cached.commit();
    this.#isDraft = false;
  }

  // eslint-disable-next-line @typescript-eslint/require-await -- callers expect a rejection
  async read(span: Span): Promise<Buffer> {
    return this.#readInto(Buffer.allocUnsafe(span.length), span.offset);
  }

  async readJson(span: Span): Promise<unknown> {
    return JSON.parse((await this.read(span)).toString());
  }

  async *stream({ offset, length }: Span): AsyncGenerator<Buffer> {
    for (let done = 0; done < length; done += TAIL_BYTES) {
      yield await this.read({ offset: offset + done, length: Math.min(TAIL_BYTES, length - done) });
    }
  }

  async close({ evict = false } = {}): Promise<void> {
    if (this.#isClosed) return;
    this.#isClosed = true;
    this.#meter?.hold('disk', -this.length);
    this.#meter?.hold('memory', -inBuffer(this.length));
    abandoned.unregister(this);
    if (evict || this.#isDraft) await this.#cached?.remove();
    if (this.#file) await release(this.#file);
  }

  /** The number of a file that was closed may be another file's by now. */
  #assertOpen(): void {
    if (this.#isClosed)
      throw new CatalogError('CATALOG_CLOSED', 'The catalog is closed. Load it again to read it.');
  }

  #hold(bytes: number): void {
    this.#meter?.hold('disk', bytes);
    // The system gives the buffer its pages only as they are written.
    this.#meter?.hold('memory', inBuffer(this.length + bytes) - inBuffer(this.length));
  }

  #own(file: OpenFile): OpenFile {
    openFiles.add(file.fd);
    abandoned.register(this, file, this);
    return (this.#file = file);
  }

  #readInto(bytes: Buffer, offset: number): Buffer {
    this.#assertOpen();
    const inFile = Math.min(bytes.length, Math.max(this.#fileLength - offset, 0));
    if (inFile < bytes.length) this.#tail.copy(bytes, inFile, offset + inFile - this.#fileLength);
    if (inFile > 0 && this.#file) readSync(this.#file.fd, bytes, 0, inFile, offset);
    return bytes;
  }

  /** Reads a reopened spool through its idle buffer, so each block lasts only until the next. */
  *#blocks({ offset, length }: Span): Generator<Buffer> {
    for (let done = 0; done < length; done += TAIL_BYTES)
      yield this.#readInto(this.#tail.subarray(0, inBuffer(length - done)), offset + done);
  }

  #flush(more: Uint8Array = Buffer.alloc(0)): void {
    const parts = [this.#tail.subarray(0, this.#tailLength), more].filter(({ length }) => length);
    const length = this.#tailLength + more.length;
    takeDisk(length);
    try {
      const { fd } = this.#file ?? this.#startFile();
      if (writevSync(fd, parts) < length) throw new Error('the disk is full');
    } catch (cause) {
      throw new CatalogError(
        'CATALOG_NO_SPACE',
        `Cannot write a temporary file for the catalog: ${(cause as Error).message}. ` +
          'Set TMPDIR to a writable directory with room for it.',
        { cause },
      );
    }
    if (this.#cached) for (const part of parts) this.#checksum = crc32(part, this.#checksum);
    this.#fileLength += length;
    this.#tailLength = 0;
  }

  #startFile(): OpenFile {
    const path = join(tmpdir(), `olm-catalog-${randomUUID()}`);
    const fd = openSync(path, 'wx+', 0o600);
    const file = this.#own({ fd, close: () => closeSync(fd) });
    unlinkSync(path);
    return file;
  }
}

/** Hands a new spool to `fill`, whose result owns it. If that fails, the spool is closed. */
export async function fillSpool<T>(
  meter: CatalogMeter | undefined,
  fill: (spool: Spool) => Promise<T>,
): Promise<T> {
  const spool = new Spool(meter);
  try {
    return await fill(spool);
  } catch (error) {
    await spool.close();
    throw error;
  }
}
