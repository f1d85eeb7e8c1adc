import { CATALOG_LIMITS } from '../limits.ts';

/** The text of one object in a file. */
export interface Piece {
  readonly line: number;
  /** Of a piece that is too large, only the beginning. */
  readonly bytes: Buffer;
  /** The limit that the object is past. */
  readonly refusal?: string;
  /** The object, if it had to be parsed to find its end. */
  readonly value?: unknown;
}

export const NEWLINE = 0x0a;

const KEPT_OF_REFUSED = 4096;

/** Gathers an object that spans chunks, and stops gathering once it is too large. */
export class PieceBuffer {
  #parts: Buffer[] = [];
  #length = 0;

  get isEmpty(): boolean {
    return this.#length === 0;
  }

  add(part: Buffer): void {
    this.#length += part.length;
    if (this.#length <= CATALOG_LIMITS.objectBytes) this.#parts.push(part);
    else this.#parts = [Buffer.concat([...this.#parts, part], KEPT_OF_REFUSED)];
  }

  take(line: number, refusal?: string): Piece {
    if (this.#length > CATALOG_LIMITS.objectBytes) {
      refusal = `is larger than ${CATALOG_LIMITS.objectBytes / 2 ** 20} MiB`;
    }
    const [first, second] = this.#parts;
    const bytes = first && !second ? first : Buffer.concat(this.#parts);
    this.#parts = [];
    this.#length = 0;
    return { line, bytes, refusal };
  }
}
