import { isRecord } from '@olm-ts/api';
import { RAW_JSON, type Field } from './field.ts';
import { stepsOf } from './keyed-list.ts';
import { fieldPath } from './paths.ts';
import { childField, rootField } from './schema.ts';
import { isEmptyTextOrList, type JsonObject } from './values.ts';

/** Something that can have an owner of its own: a field, a map's entry or a list's item. */
export interface Part {
  /** A field's name, or an item's step in the path. */
  readonly name: string;
  readonly path: string;
  readonly value: unknown;
  readonly field: Field;
  /** Whether nobody else may add to it. */
  readonly exact: boolean;
  readonly isItem?: boolean;
}

export function versionAndKindOf({ apiVersion, kind }: JsonObject): string {
  return `${String(apiVersion)}/${String(kind)}`;
}

export function rootPart(value: JsonObject, versionAndKind: string): Part {
  const field = rootField(versionAndKind);
  return { name: '', path: '', value, field, exact: field.exact ?? false };
}

/** What a part is made of, or undefined if it can only be written whole. */
export function partsOf({ path, value, field, exact, isItem }: Part): Part[] | undefined {
  if (field.type === RAW_JSON || (isItem && field.set)) return undefined;
  if (isRecord(value)) {
    return Object.entries(value).flatMap(([name, inner]) => {
      const child = childField(field, name);
      const isLeftToServer = child.filled && (!inner || isEmptyTextOrList(inner));
      if (inner == null || isLeftToServer) return [];
      const place = { name, path: fieldPath(path, name), exact: child.exact ?? exact };
      return { ...place, value: inner, field: child };
    });
  }
  if (!Array.isArray(value)) return undefined;
  const items: unknown[] = value;
  const steps = field.set
    ? items.map((item) => `[${JSON.stringify(item, withoutZeros)}]`)
    : field.keys && items.every(isRecord) && stepsOf(items, field);
  if (!steps) return undefined;
  return steps.map((name, index) => {
    return { name, path: path + name, value: items[index], field, exact, isItem: true };
  });
}

/** Every part below `part`, in an order that does not depend on the order of an object's keys. */
export function* allParts(part: Part): Generator<Part> {
  const parts = partsOf(part) ?? [];
  if (isRecord(part.value)) parts.sort((a, b) => (a.name < b.name ? -1 : 1));
  for (const each of parts) {
    yield each;
    yield* allParts(each);
  }
}

// The server reorders an item's fields, and drops the empty ones.
function withoutZeros(_key: string, value: unknown): unknown {
  if (!isRecord(value)) return value;
  const entries = Object.entries(value).filter(([, inner]) => inner);
  return Object.fromEntries(entries.sort(([a], [b]) => (a < b ? -1 : 1)));
}
