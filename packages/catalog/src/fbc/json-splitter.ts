import { parseJson } from '@olm-ts/api';
import { CATALOG_LIMITS } from '../limits.ts';
import { NEWLINE, PieceBuffer, type Piece } from './piece.ts';

const SPACE = 0x20;
const QUOTE = 0x22;
const COMMA = 0x2c;
const COLON = 0x3a;
const OPEN_LIST = 0x5b;
const BACKSLASH = 0x5c;
const CLOSE_LIST = 0x5d;
const OPEN_OBJECT = 0x7b;
const CLOSE_OBJECT = 0x7d;
const WHITESPACE = new Set<number | undefined>(Buffer.from(' \t\r\n'));
const LONGEST_INDENT = 1024;
const SHORT_STRING = 128;
const BETWEEN_OBJECTS = Buffer.from('}\n{');

function nestsWithin(value: object, levels: number): boolean {
  if (levels === 0) return false;
  const items: unknown[] = Array.isArray(value) ? value : Object.values(value);
  for (let index = 0; index < items.length; index++) {
    const item = items[index];
    if (typeof item === 'object' && item !== null && !nestsWithin(item, levels - 1)) return false;
  }
  return true;
}

/** 0 unless the chunk ends as an object does. */
function endOfLastObject(chunk: Buffer): number {
  const end = chunk.length - Number(chunk.at(-1) === NEWLINE);
  return chunk[end - 1] === CLOSE_OBJECT ? end : 0;
}

/**
 * Cuts concatenated JSON into objects by counting brackets, and leaves the parsing to `JSON.parse`.
 * After broken text it picks up at the next line that starts with `{`, so one fault costs one object.
 */
export class JsonSplitter {
  /** The line that has been reached. */
  line = 1;
  /** The spaces before the next piece on that line. */
  indent = 0;
  readonly #buffer = new PieceBuffer();
  readonly #onStrayText: (rest: Buffer) => boolean;
  readonly #guessBytes: number;
  #startLine = 1;
  #isInside = false;
  /** Inside a piece, 0 means that it is stray text and not an object. */
  #depth = 0;
  #deepest = 0;
  #values = 0;
  #isInString = false;
  #isEscaped = false;
  #isAtLineStart = true;
  #lastToken = 0;
  /** How far into the chunk `#guess` has looked. */
  #guessedTo = 0;
  /** Where in the chunk each byte that matters to a string was last found. */
  readonly #stops = [QUOTE, BACKSLASH, NEWLINE].map((byte) => ({ byte, next: -1 }));

  /** `onStrayText` gets the rest of a chunk that does not go on with `{`. True: it takes over. */
  constructor(guessBytes: number, onStrayText: (rest: Buffer) => boolean) {
    this.#guessBytes = guessBytes;
    this.#onStrayText = onStrayText;
  }

  *push(chunk: Buffer): Generator<Piece> {
    for (const stop of this.#stops) stop.next = -1;
    let at = (this.#guessedTo = 0);
    while (at < chunk.length) {
      const start = this.#isInside ? at : this.#skipSpace(chunk, at);
      if (start === chunk.length) return;
      at = start;
      if (!this.#isInside) {
        const isObject = chunk[at] === OPEN_OBJECT;
        if (!isObject && this.#onStrayText(chunk.subarray(at))) return;
        const guessed = isObject ? this.#guess(chunk, at) : undefined;
        if (guessed) {
          at += guessed.bytes.length;
          yield guessed;
          continue;
        }
        this.#begin(isObject);
        at += 1;
      }
      at = this.#depth > 0 ? this.#scanObject(chunk, at) : this.#scanStrayText(chunk, at);
      this.#buffer.add(chunk.subarray(start, at));
      if (!this.#isInside) yield this.#take();
    }
  }

  *end(): Generator<Piece> {
    if (this.#isInside) yield this.#take();
  }

  /** Most objects end where the next starts a line, or with the chunk. One that parses needs no scan. */
  #guess(chunk: Buffer, at: number): Piece | undefined {
    if (at < this.#guessedTo) return undefined;
    const end = chunk.indexOf(BETWEEN_OBJECTS, at) + 1 || endOfLastObject(chunk);
    this.#guessedTo = end || chunk.length;
    if (end === 0 || end - at > this.#guessBytes) return undefined;
    const bytes = chunk.subarray(at, end);
    const text = bytes.toString();
    const value = parseJson(text);
    if (!value || !nestsWithin(value, CATALOG_LIMITS.objectDepth)) return undefined;
    const { line } = this;
    for (let next = text.indexOf('\n'); next >= 0; next = text.indexOf('\n', next + 1)) this.line++;
    return { line, bytes, value };
  }

  #begin(isObject: boolean): void {
    this.#startLine = this.line;
    this.#isInside = true;
    this.#depth = this.#deepest = Number(isObject);
    this.#values = 0;
    this.#isInString = this.#isEscaped = this.#isAtLineStart = false;
    this.#lastToken = OPEN_OBJECT;
  }

  #take(): Piece {
    const { objectDepth, objectValues } = CATALOG_LIMITS;
    let refusal;
    if (this.#deepest > objectDepth) refusal = `is nested more than ${objectDepth} levels deep`;
    if (this.#values > objectValues) refusal = `has more than ${objectValues} values`;
    return this.#buffer.take(this.#startLine, refusal);
  }

  #skipSpace(chunk: Buffer, at: number): number {
    for (; WHITESPACE.has(chunk[at]); at++) {
      this.indent = chunk[at] === SPACE ? Math.min(this.indent + 1, LONGEST_INDENT) : 0;
      if (chunk[at] === NEWLINE) this.line++;
    }
    return at;
  }

  #scanStrayText(chunk: Buffer, at: number): number {
    for (; at < chunk.length; at++) {
      if (this.#isAtLineStart && chunk[at] === OPEN_OBJECT) {
        this.#isInside = false;
        break;
      }
      this.#isAtLineStart = chunk[at] === NEWLINE;
      if (this.#isAtLineStart) this.line++;
    }
    return at;
  }

  #scanObject(chunk: Buffer, at: number): number {
    const wasAtLineStart = this.#isAtLineStart;
    while (at < chunk.length && this.#isInside) {
      if (this.#isInString) {
        at = this.#scanString(chunk, at);
        continue;
      }
      let byte = chunk[at] ?? 0;
      while (byte === SPACE) byte = chunk[++at] ?? 0;
      if (byte === NEWLINE) this.line++;
      else if (byte > SPACE) {
        const startsLine =
          byte === OPEN_OBJECT && (at ? chunk[at - 1] === NEWLINE : wasAtLineStart);
        if (startsLine && !this.#expectsValue()) {
          this.#isInside = false;
          return at;
        }
        this.#onToken(byte);
      }
      at++;
    }
    this.#isAtLineStart = chunk.at(-1) === NEWLINE;
    return Math.min(at, chunk.length);
  }

  #onToken(byte: number): void {
    this.#lastToken = byte;
    if (byte === QUOTE) this.#isInString = true;
    else if (byte === COMMA) this.#values++;
    else if (byte === OPEN_OBJECT || byte === OPEN_LIST) {
      this.#deepest = Math.max(this.#deepest, ++this.#depth);
    } else if (byte === CLOSE_OBJECT || byte === CLOSE_LIST) this.#isInside = --this.#depth > 0;
  }

  #expectsValue(): boolean {
    const last = this.#lastToken;
    return last === COLON || last === OPEN_LIST || (last === COMMA && this.#depth > 1);
  }

  /** A line break cannot be part of a string, so it ends one whose closing quote is missing. */
  #scanString(chunk: Buffer, at: number): number {
    if (this.#isEscaped) at++;
    const { length } = chunk;
    for (let plain = 0; at < length; at++) {
      if (++plain === SHORT_STRING) {
        at = this.#endOfPlainText(chunk, at);
        plain = 0;
        if (at === length) break;
      }
      const byte = chunk[at];
      if (byte === BACKSLASH) {
        at++;
        plain = 0;
      } else if (byte === QUOTE || byte === NEWLINE) {
        this.#isInString = this.#isEscaped = false;
        return byte === QUOTE ? at + 1 : at;
      }
    }
    this.#isEscaped = at > chunk.length;
    return chunk.length;
  }

  /** Icons and inline manifests are most of a catalog's bytes, and `indexOf` passes them quickest. */
  #endOfPlainText(chunk: Buffer, at: number): number {
    for (const stop of this.#stops) {
      if (stop.next >= at) continue;
      const found = chunk.indexOf(stop.byte, at);
      stop.next = found < 0 ? chunk.length : found;
    }
    return Math.min(...this.#stops.map(({ next }) => next));
  }
}
