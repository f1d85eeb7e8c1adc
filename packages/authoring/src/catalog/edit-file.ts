import { isRecord, recordOf } from '@olm-ts/api';
import { parseYamlDocuments } from '@olm-ts/bundle';
import { formatDocument, type CatalogDocument } from '@olm-ts/catalog';
import { decodeDocument, packageOf } from '@olm-ts/catalog/fbc';
import { parseDocument } from 'yaml';

/** One object of a catalog as it was read, if it was there, and as it is to be. */
export interface Edit {
  readonly before?: CatalogDocument | undefined;
  readonly after: CatalogDocument;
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

function editJson(json: string, { before, after }: Edit): object {
  const object = JSON.parse(json) as Record<string, unknown>;
  for (const [path, value] of changesOf(before, after)) {
    const parent = path.slice(0, -1).reduce((outer, key) => outer[key] as typeof object, object);
    parent[path.at(-1) ?? ''] = value;
  }
  return object;
}

function editYaml(text: string, { before, after }: Edit): string {
  const document = parseDocument(text, { version: '1.1', uniqueKeys: false });
  for (const [path, value] of changesOf(before, after)) {
    if (value === undefined) document.deleteIn(path);
    else document.setIn(path, typeof value === 'object' ? document.createNode(value) : value);
  }
  return document.toString({ indentSeq: !/^- /m.test(text), lineWidth: 0 });
}

/**
 * The text of a catalog's file after some edits. New objects go at its end. Comments, and fields
 * that OLM does not know, stay. `objects` are those that the file holds, each as JSON.
 */
export function editFile(
  { text, objects, format }: { text: string; objects: readonly string[]; format: 'json' | 'yaml' },
  edits: readonly Edit[],
): string {
  const changed = new Map(
    edits.flatMap((edit) => (edit.before ? [[identityOf(edit.before), edit]] : [])),
  );
  const editOf = (value: unknown) =>
    value ? changed.get(identityOf(decodeDocument(value))) : undefined;
  const added = edits
    .filter(({ before }) => !before)
    .map(({ after }) => formatDocument(after, format));
  let kept = [text];
  if (changed.size > 0 && format === 'json') {
    kept = objects.map((json) => {
      const object = JSON.parse(json) as object;
      const edit = editOf(object);
      return formatDocument(edit ? editJson(json, edit) : object, 'json');
    });
  } else if (changed.size > 0) {
    kept = text.split(/^(?=---(?:\s|$))/m).map((piece) => {
      const edit = editOf(parseYamlDocuments(piece, 'the catalog')[0]);
      return edit ? editYaml(piece, edit) : piece;
    });
  }
  return [...kept, ...added]
    .map((piece) => (piece && !piece.endsWith('\n') ? `${piece}\n` : piece))
    .join('');
}
