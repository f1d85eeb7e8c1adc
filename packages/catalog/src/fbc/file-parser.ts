import { Budget } from '../limits.ts';
import { JsonSplitter } from './json-splitter.ts';
import { parseJsonPiece, parseYamlPiece, type Parsed, type Unparsed } from './parse-piece.ts';
import type { Piece } from './piece.ts';
import { YamlSplitter } from './yaml-splitter.ts';

const BYTE_ORDER_MARK = Buffer.from('\uFEFF');

/**
 * Parses one file of a catalog as its chunks arrive. A file is concatenated JSON if it starts with
 * `{`, and otherwise YAML. YAML can start with `{` too, so the first two objects may turn out to be it.
 */
export class FileParser {
  readonly #file: string;
  readonly #budget: Budget;
  readonly #json: JsonSplitter;
  #yaml: YamlSplitter | undefined;
  #firstOfYaml: Buffer | undefined;
  #jsonObjects = 0;
  #isFirstChunk = true;
  /** An object that only YAML can read. It counts as broken JSON if more JSON follows. */
  #flowStyle: { asYaml: Parsed[]; asJson: Unparsed } | undefined;

  constructor(file: string, budget = new Budget()) {
    this.#budget = budget;
    this.#file = file;
    this.#json = new JsonSplitter(budget.uncountedBytes, (rest) => this.#switchToYaml(rest));
  }

  *push(chunk: Buffer): Generator<Parsed> {
    const hasMark = this.#isFirstChunk && chunk.subarray(0, 3).equals(BYTE_ORDER_MARK);
    this.#isFirstChunk = false;
    let forYaml: Buffer | undefined = hasMark ? chunk.subarray(BYTE_ORDER_MARK.length) : chunk;
    if (!this.#yaml) {
      for (const piece of this.#json.push(forYaml)) yield* this.#parseJson(piece);
      forYaml = this.#firstOfYaml;
    }
    if (this.#yaml && forYaml) yield* this.#parseYaml(this.#yaml.push(forYaml));
  }

  *end(): Generator<Parsed> {
    for (const piece of this.#json.end()) yield* this.#parseJson(piece);
    yield* this.#parseYaml(this.#yaml?.end() ?? []);
  }

  #switchToYaml(rest: Buffer): boolean {
    if (this.#jsonObjects >= 2) return false;
    this.#yaml = new YamlSplitter(this.#json.line);
    const indent = Buffer.alloc(this.#json.indent, ' ');
    this.#firstOfYaml = indent.length > 0 ? Buffer.concat([indent, rest]) : rest;
    return true;
  }

  *#parseJson(piece: Piece): Generator<Parsed> {
    if (this.#flowStyle) {
      yield this.#flowStyle.asJson;
      this.#flowStyle = undefined;
      this.#jsonObjects = Infinity;
    }
    const parsed = parseJsonPiece(piece, this.#file, this.#budget);
    if ('problem' in parsed && parsed.isSyntaxError && this.#jsonObjects < 2) {
      const asYaml = parseYamlPiece(piece, this.#file, this.#budget);
      if (asYaml.every((each) => 'document' in each)) {
        this.#flowStyle = { asYaml, asJson: parsed };
        return;
      }
      this.#jsonObjects = Infinity;
    }
    this.#jsonObjects += 1;
    yield parsed;
  }

  *#parseYaml(pieces: Iterable<Piece>): Generator<Parsed> {
    yield* this.#flowStyle?.asYaml ?? [];
    this.#flowStyle = undefined;
    for (const piece of pieces) yield* parseYamlPiece(piece, this.#file, this.#budget);
  }
}
