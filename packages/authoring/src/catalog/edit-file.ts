import { isRecord, recordOf, textOf } from '@olm-ts/api';
import { parseYamlDocuments } from '@olm-ts/bundle';
import { formatDocument, type CatalogDocument } from '@olm-ts/catalog';
import { decodeDocument, packageOf } from '@olm-ts/catalog/fbc';
import { parseDocument, type Node } from 'yaml';
import { invalidInput } from '../errors.ts';
import { isSameData, yamlFile } from '../files.ts';

/** One object of a catalog as it was read, if it was there, and as it is to be. */
export interface Edit {
  readonly before?: CatalogDocument | undefined;
  readonly after: CatalogDocument;
}

/** A catalog's file, and the objects that it holds, each as JSON. */
interface CatalogText {
  readonly path: string;
  readonly text: string;
  readonly objects: readonly string[];
}

type Path = (string | number)[];

export function identityOf(document: CatalogDocument): string {
  return JSON.stringify([document.schema, packageOf(document), recordOf(document).name]);
}

/** The values that differ, so that nothing else in the object has to be touched. */
function changesOf(before: unknown, after: unknown, path: Path = []): [Path, unknown][] {
  if (JSON.stringify(before) === JSON.stringify(after)) return [];
  if (
    Array.isArray(before) &&
    Array.isArray(after) &&
    before.length > 0 &&
    before.length <= after.length
  ) {
    return after.flatMap((item, index) => changesOf(before[index], item, [...path, index]));
  }
  if (!isRecord(before) || !isRecord(after)) return [[path, after]];
  const keys = Object.keys({ ...before, ...after });
  return keys.flatMap((key) => changesOf(before[key], after[key], [...path, key]));
}

function editJson(json: string, { before, after }: Edit): string {
  const object = JSON.parse(json) as Record<string, unknown>;
  for (const [path, value] of changesOf(before, after)) {
    const parent = path.slice(0, -1).reduce((outer, key) => outer[key] as typeof object, object);
    parent[path.at(-1) ?? ''] = value;
  }
  return JSON.stringify(object, null, /\n([ \t]+)/.exec(json)?.[1]);
}

/** Every scalar is taken for text, so a date or a long number is written back as it was. */
const parseVerbatim = (text: string) =>
  parseDocument(text, { schema: 'failsafe', uniqueKeys: false });

function editYaml(text: string, { before, after }: Edit): string {
  const document = parseVerbatim(text);
  for (const [path, value] of changesOf(before, after)) {
    if (value === undefined) document.deleteIn(path);
    else {
      const node = parseVerbatim(yamlFile({ value })).get('value', true) as Node;
      node.comment = (document.getIn(path, true) as Node | undefined)?.comment ?? null;
      document.setIn(path, node);
    }
  }
  return document.toString({ indentSeq: !/^- /m.test(text), lineWidth: 0 });
}

const FORMATS = {
  json: { read: (piece: string): unknown => JSON.parse(piece), edit: editJson },
  yaml: { read: (piece: string) => parseYamlDocuments(piece, 'the catalog')[0], edit: editYaml },
};

/** A JSON file's objects and the space between them, or undefined if the file is YAML. */
function jsonPiecesOf({ text, objects }: CatalogText): string[] | undefined {
  let end = 0;
  const pieces: string[] = [];
  for (const json of objects) {
    const start = text.indexOf(json, end);
    if (start < 0 || text.slice(end, start).trim()) return undefined;
    pieces.push(text.slice(end, start), json);
    end = start + json.length;
  }
  return end > 0 && !text.slice(end).trim() ? [...pieces, text.slice(end)] : undefined;
}

/** Reads the result back, as an alias or a key in another case would send a change astray. */
function editPiece(piece: string, edit: Edit, format: keyof typeof FORMATS, path: string): string {
  let cause: unknown;
  try {
    const edited = FORMATS[format].edit(piece, edit);
    const read = decodeDocument(FORMATS[format].read(edited));
    if (isSameData(read, decodeDocument(edit.after))) return edited;
  } catch (error) {
    cause = error;
  }
  throw uneditable(edit, path, cause);
}

function uneditable({ after }: Edit, path: string, cause?: unknown): Error {
  return invalidInput(
    `Cannot change the ${after.schema} ${textOf(recordOf(after).name)} in ${path}. Write it after a ` +
      'line of "---", with no YAML alias, and with each key in the case that opm prints.',
    { cause },
  );
}

/**
 * The text of a catalog's file after some edits. New objects go at its end, and the others keep
 * their bytes. In those that change, comments and fields that OLM does not know stay.
 */
export function editFile(file: CatalogText, edits: readonly Edit[]): string {
  const changed = new Map(
    edits.flatMap((edit) => (edit.before ? [[identityOf(edit.before), edit]] : [])),
  );
  const jsonPieces = jsonPiecesOf(file);
  const format = jsonPieces ? 'json' : 'yaml';
  const newline = file.text.includes('\r\n') ? '\r\n' : '\n';
  const withNewlines = (text: string) => text.replace(/\r?\n/g, newline);

  const kept = (jsonPieces ?? file.text.split(/^(?=---(?:\s|$))/m)).map((piece) => {
    const value = changed.size > 0 && piece.trim() && FORMATS[format].read(piece);
    const edit = value ? changed.get(identityOf(decodeDocument(value))) : undefined;
    if (!edit) return piece;
    changed.delete(identityOf(edit.after));
    return withNewlines(editPiece(piece, edit, format, file.path));
  });
  const [missed] = changed.values();
  if (missed) throw uneditable(missed, file.path);
  const text = kept.join('');
  const added = edits.flatMap(({ before, after }) => (before ? [] : formatDocument(after, format)));
  return text + withNewlines((text && !text.endsWith('\n') ? '\n' : '') + added.join(''));
}
