import { parseYamlDocuments, YamlError } from '@olm-ts/bundle/yaml';
import type { CatalogProblem } from '../catalog.ts';
import type { Budget } from '../limits.ts';
import { ShapeError } from './decoders.ts';
import { decodeDocument, packageOf, type CatalogDocument } from './documents.ts';
import type { Piece } from './piece.ts';

export type Place = Pick<CatalogProblem, 'file' | 'line'>;

export interface ParsedDocument {
  readonly document: CatalogDocument;
  /** The object as JSON. */
  readonly json: Buffer;
  readonly place: Place;
}

export interface Unparsed {
  readonly problem: CatalogProblem;
  readonly isSyntaxError?: boolean;
}

export type Parsed = ParsedDocument | Unparsed;

const NOT_A_CATALOG_FILE = 'If this file is no part of the catalog, list it in .indexignore.';

export function parseJsonPiece(piece: Piece, file: string, budget: Budget): Parsed {
  if (piece.refusal) return refused(piece, file);
  if (piece.value) return decode(piece.value, piece.bytes, { file, line: piece.line });
  const text = piece.bytes.toString();
  budget.borrowToParse(text);
  let value: unknown;
  try {
    value = JSON.parse(text);
  } catch (error) {
    const [, cause, position = 0] = /^(.*?)(?: in JSON at position (\d+).*)?$/s.exec(
      (error as Error).message,
    ) as string[];
    const line = piece.line + text.slice(0, Number(position)).split('\n').length - 1;
    const message = `the object is not valid JSON: ${cause?.replace(/\s+/g, ' ')}.`;
    return syntaxError(piece, { file, line }, message);
  }
  return decode(value, piece.bytes, { file, line: piece.line });
}

export function parseYamlPiece(piece: Piece, file: string, budget: Budget): Parsed[] {
  if (piece.refusal) return [refused(piece, file)];
  const text = piece.bytes.toString();
  budget.borrowToParse(text);
  let values: unknown[];
  try {
    values = parseYamlDocuments(text, 'the document');
  } catch (error) {
    if (!(error instanceof YamlError)) throw error;
    const place = { file, line: piece.line + (error.line ?? 1) - 1 };
    // The parser counts lines from the start of the piece, not of the file.
    const message = error.message.replace(/ at line \d+, column \d+/, '');
    return [syntaxError(piece, place, `${message} ${NOT_A_CATALOG_FILE}`)];
  }
  const place = { file, line: piece.line + Number(/^---\s*\n/.test(text)) };
  return values.map((value) => {
    // A string from the YAML parser keeps its whole source alive. One from JSON.parse does not.
    const json = JSON.stringify(value);
    // Aliases make it larger than its text.
    if (json.length > 2 * text.length) budget.borrowToParse(json);
    return decode(JSON.parse(json), Buffer.from(json), place);
  });
}

function decode(value: unknown, json: Buffer, place: Place): Parsed {
  try {
    return { document: decodeDocument(value), json, place };
  } catch (error) {
    if (!(error instanceof ShapeError)) throw error;
    const name = packageOf(value) || undefined;
    const isForeign = !name && error.message.startsWith('the document');
    const message = isForeign ? `${error.message}. ${NOT_A_CATALOG_FILE}` : `${error.message}.`;
    return { problem: { ...place, package: name, message } };
  }
}

function refused(piece: Piece, file: string): Unparsed {
  const message = `the object ${piece.refusal}, which is the limit.`;
  return { problem: { file, line: piece.line, package: packageNamedIn(piece), message } };
}

function syntaxError(piece: Piece, place: Place, message: string): Unparsed {
  return { problem: { ...place, package: packageNamedIn(piece), message }, isSyntaxError: true };
}

/** A package that lost an object could offer wrong upgrades, so it is worth a guess which one did. */
function packageNamedIn({ bytes }: Piece): string | undefined {
  const [, name] = /(?:^|[\s{,"])package"?: *["']?([a-z\d-]{1,63})/.exec(bytes.toString()) ?? [];
  return name && Buffer.from(name).toString();
}
