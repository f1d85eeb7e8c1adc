import { isDeepStrictEqual } from 'node:util';
import { isRecord } from '@olm-ts/api';
import { fieldPath } from '../crd-safety/schema-walk.ts';

/** `before` is absent for a field that is added, and `after` for one that is removed. */
export interface FieldChange {
  /** Such as `spec.ports[name=https].port`. */
  readonly path: string;
  readonly before?: unknown;
  readonly after?: unknown;
}

/** Every difference between two JSON values. Unlike a check for drift, it overlooks nothing. */
export function fieldChanges(before: unknown, after: unknown, path = ''): FieldChange[] {
  if (before === after) return [];
  if (Array.isArray(before) && Array.isArray(after))
    return namedItemChanges(before, after, path) ?? itemChanges(before, after, path);
  if (isRecord(before) && isRecord(after)) {
    const [had, has] = [new Map(Object.entries(before)), new Map(Object.entries(after))];
    return [...new Set([...had.keys(), ...has.keys()])]
      .sort()
      .flatMap((key) => fieldChanges(had.get(key), has.get(key), fieldPath(path, key)));
  }
  return [{ path, ...(before !== undefined && { before }), ...(after !== undefined && { after }) }];
}

function byName(list: readonly unknown[]): Map<string, unknown> | undefined {
  const named = new Map<string, unknown>();
  for (const item of list)
    if (isRecord(item) && typeof item.name === 'string') named.set(item.name, item);
  return named.size === list.length ? named : undefined;
}

function namedItemChanges(before: unknown[], after: unknown[], path: string) {
  const [had, has] = [byName(before), byName(after)];
  if (!had || !has) return undefined;
  const oldOrder = [...had.keys()].filter((name) => has.has(name));
  const newOrder = [...has.keys()].filter((name) => had.has(name));
  return [
    ...[...new Set([...had.keys(), ...has.keys()])].flatMap((name) =>
      fieldChanges(had.get(name), has.get(name), `${path}[name=${name}]`),
    ),
    ...(isDeepStrictEqual(oldOrder, newOrder)
      ? []
      : [{ path: `${path}[*].name`, before: oldOrder, after: newOrder }]),
  ];
}

/** Skips what both lists end with, so that one insertion does not change every later item. */
function itemChanges(before: unknown[], after: unknown[], path: string): FieldChange[] {
  const shortest = Math.min(before.length, after.length);
  let tail = 0;
  while (tail < shortest && isDeepStrictEqual(before.at(-1 - tail), after.at(-1 - tail))) tail++;
  const [had, has] = [before.slice(0, before.length - tail), after.slice(0, after.length - tail)];
  return Array.from({ length: Math.max(had.length, has.length) }).flatMap((_, index) =>
    fieldChanges(had[index], has[index], `${path}[${index}]`),
  );
}
