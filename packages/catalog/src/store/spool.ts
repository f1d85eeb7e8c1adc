import { randomUUID } from 'node:crypto';
import { open, unlink, type FileHandle } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { CatalogMeter } from '../catalog.ts';
import { CatalogError } from '../errors.ts';

export interface Span {
  readonly offset: number;
  readonly length: number;
}

const TAIL_BYTES = 256 * 1024;

const inBuffer = (length: number) => Math.min(length, TAIL_BYTES);

// A catalog that is dropped without `close` must not leak its file.
const abandoned = new FinalizationRegistry<FileHandle>((file) => void file.close());

/**
 * Append-only storage off the heap. It starts a temporary file only once it outgrows a small buffer,
 * and unlinks that at once, so that a crash leaves nothing behind. Await one `append` at a time.
 */
export class Spool {
  readonly #tail = Buffer.allocUnsafeSlow(TAIL_BYTES);
  #tailLength = 0;
  #fileLength = 0;
  #file: FileHandle | undefined;
  #isClosed = false;
  readonly #meter: CatalogMeter | undefined;

  constructor(meter?: CatalogMeter) {
    this.#meter = meter;
  }

  get length(): number {
    return this.#fileLength + this.#tailLength;
  }

  async append(bytes: Uint8Array): Promise<Span> {
    const span = { offset: this.length, length: bytes.length };
    this.#meter?.hold('disk', bytes.length);
    // The system gives the buffer its pages only as they are written.
    this.#meter?.hold('memory', inBuffer(this.length + bytes.length) - inBuffer(this.length));
    if (this.#tailLength + bytes.length <= TAIL_BYTES) {
      this.#tail.set(bytes, this.#tailLength);
      this.#tailLength += bytes.length;
    } else {
      await this.#write(this.#tail.subarray(0, this.#tailLength), bytes);
      this.#fileLength = span.offset + span.length;
      this.#tailLength = 0;
    }
    return span;
  }

  async read({ offset, length }: Span): Promise<Buffer> {
    if (this.#isClosed) {
      throw new CatalogError('CATALOG_CLOSED', 'The catalog is closed. Load it again to read it.');
    }
    const bytes = Buffer.allocUnsafe(length);
    const inFile = Math.min(length, Math.max(this.#fileLength - offset, 0));
    if (inFile < length) this.#tail.copy(bytes, inFile, offset + inFile - this.#fileLength);
    if (inFile > 0) await this.#file?.read(bytes, 0, inFile, offset);
    return bytes;
  }

  async readJson(span: Span): Promise<unknown> {
    return JSON.parse((await this.read(span)).toString());
  }

  async *stream({ offset, length }: Span): AsyncGenerator<Buffer> {
    for (let done = 0; done < length; done += TAIL_BYTES) {
      yield await this.read({ offset: offset + done, length: Math.min(TAIL_BYTES, length - done) });
    }
  }

  async close(): Promise<void> {
    if (!this.#isClosed) {
      this.#meter?.hold('disk', -this.length);
      this.#meter?.hold('memory', -inBuffer(this.length));
    }
    this.#isClosed = true;
    abandoned.unregister(this);
    await this.#file?.close();
  }

  async #write(...parts: Uint8Array[]): Promise<void> {
    try {
      if (!this.#file) {
        const path = join(tmpdir(), `olm-catalog-${randomUUID()}`);
        this.#file = await open(path, 'wx+', 0o600);
        abandoned.register(this, this.#file, this);
        await unlink(path);
      }
      for (const part of parts) await this.#file.appendFile(part);
    } catch (cause) {
      throw new CatalogError(
        'CATALOG_NO_SPACE',
        `Cannot write a temporary file for the catalog: ${(cause as Error).message}. ` +
          'Set TMPDIR to a writable directory with room for it.',
        { cause },
      );
    }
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
