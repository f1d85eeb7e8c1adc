import { NEWLINE, PieceBuffer, type Piece } from './piece.ts';

const MARKER = /^---\s/;
const MARKER_LENGTH = '---\n'.length;
const DASH = 0x2d;

/** Cuts YAML before each `---` line. YAML forbids such a line inside a document, even in quotes. */
export class YamlSplitter {
  readonly #buffer = new PieceBuffer();
  #line: number;
  #startLine: number;
  #isAtLineStart = true;
  /** The start of a line that is too short, so far, to tell whether it is a marker. */
  #undecided: Buffer | undefined;

  constructor(firstLine: number) {
    this.#line = this.#startLine = firstLine;
  }

  *push(next: Buffer): Generator<Piece> {
    const chunk = this.#undecided ? Buffer.concat([this.#undecided, next]) : next;
    this.#undecided = undefined;
    let start = 0;
    let at = 0;
    while (at < chunk.length) {
      if (this.#isAtLineStart && chunk[at] === DASH) {
        if (at + MARKER_LENGTH > chunk.length) {
          this.#undecided = chunk.subarray(at);
          break;
        }
        if (MARKER.test(chunk.toString('latin1', at, at + MARKER_LENGTH))) {
          this.#buffer.add(chunk.subarray(start, at));
          yield* this.#take();
          start = at;
        }
      }
      const lineEnd = chunk.indexOf(NEWLINE, at);
      this.#isAtLineStart = lineEnd >= 0;
      if (lineEnd >= 0) this.#line++;
      at = lineEnd >= 0 ? lineEnd + 1 : chunk.length;
    }
    this.#buffer.add(chunk.subarray(start, at));
  }

  *end(): Generator<Piece> {
    if (this.#undecided) this.#buffer.add(this.#undecided);
    yield* this.#take();
  }

  *#take(): Generator<Piece> {
    if (!this.#buffer.isEmpty) yield this.#buffer.take(this.#startLine);
    this.#startLine = this.#line;
  }
}
