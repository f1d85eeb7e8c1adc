import { deflateRawSync, inflateRawSync } from 'node:zlib';
import { Spool, type CatalogMeter } from '@olm-ts/catalog';
import { toError } from '@olm-ts/kube';

/** Gives back what was put on a shelf. */
export type Retrieve = () => Buffer | Promise<Buffer>;

/**
 * Keeps bytes for one version of a catalog, until nothing refers to them. They go to a temporary
 * file, ready to send. A tenant's stay in memory, compressed, since no file may outlast its share.
 */
export class Shelf {
  readonly #onError: (error: Error) => void;
  #spool: Spool | undefined;

  constructor(meter: CatalogMeter | undefined, onError: (error: Error) => void) {
    this.#spool = meter ? undefined : new Spool();
    this.#onError = onError;
  }

  put(bytes: Buffer): { retrieve: Retrieve; memoryBytes: number } {
    const spool = this.#spool;
    try {
      const span = spool?.append(bytes);
      if (spool && span) return { retrieve: readerOf(spool, span), memoryBytes: 0 };
    } catch (error) {
      // After a partial write, the file's offsets are no longer known.
      this.#spool = undefined;
      this.#onError(toError(error));
    }
    // Copied, because zlib returns a slice of a larger buffer.
    const packed = new Uint8Array(deflateRawSync(bytes, { level: 1 }));
    return { retrieve: inflaterOf(packed, bytes.length), memoryBytes: packed.length };
  }
}

// These are apart from `put`, so that they do not keep its bytes alive.
const readerOf = (spool: Spool, span: Parameters<Spool['read']>[0]) => () => spool.read(span);
const inflaterOf = (packed: Uint8Array, size: number) => () =>
  inflateRawSync(packed, { chunkSize: Math.max(size + 1, 64) });
