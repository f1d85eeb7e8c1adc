import { isRecord, recordOf } from '@olm-ts/api';
import { stepsOf } from './keyed-list.ts';
import { allParts, partsOf, type Part } from './parts.ts';
import { fieldValue } from './values.ts';

/** The parts of an object that the API server attributes to one writer. */
export interface Managed {
  readonly manager: unknown;
  readonly paths: readonly string[];
}

/** Reads `metadata.managedFields`, which caches and some backups leave out. */
export function managedFieldsOf(live: Part): Managed[] {
  const entries = fieldValue(fieldValue(live.value, 'metadata'), 'managedFields');
  const named = (Array.isArray(entries) ? entries : []).map((entry) => ({
    manager: fieldValue(entry, 'manager'),
    parts: [...partsNamedIn(fieldValue(entry, 'fieldsV1'), live)],
  }));
  const namedPaths = new Set(named.flatMap(({ parts }) => parts.map(({ path }) => path)));
  // The server names nothing inside a value that it takes as a whole.
  const inside = (part: Part) => [...allParts(part)].filter(({ path }) => !namedPaths.has(path));
  return named.map(({ manager, parts }) => ({
    manager,
    paths: parts
      .flatMap((part) => [part, ...(part.isLeaf ? inside(part) : [])])
      .map(({ path }) => path),
  }));
}

function* partsNamedIn(fields: unknown, parent: Part): Generator<Part & { isLeaf: boolean }> {
  const parts = new Map(partsOf(parent)?.map((part) => [part.name, part]));
  for (const [key, inner] of Object.entries(recordOf(fields))) {
    const part = parts.get(nameOf(key, parent));
    if (!part) continue;
    yield { ...part, isLeaf: isRecord(inner) && Object.keys(inner).length === 0 };
    yield* partsNamedIn(inner, part);
  }
}

/** A key is `f:` and a field's name, `k:` and an item's keys, or `v:` and an item of a set. */
function nameOf(key: string, { field }: Part): string {
  const text = key.slice(2);
  if (key.startsWith('k:')) return stepsOf([JSON.parse(text)], field).join('');
  return key.startsWith('v:') ? `[${text}]` : text;
}
