import type * as z from 'zod';
// Through `z.core`, a bundler would keep all of zod's translations.
import { toDotPath } from 'zod/v4/core';

/**
 * What is wrong with an object, one line a field. Use this rather than `schema.parse`, whose result
 * lacks the fields that the schema does not know.
 */
export function problemsIn(schema: z.ZodType, object: unknown): string[] {
  const issues = schema.safeParse(object).error?.issues ?? [];
  return issues.map(({ path, message }) => `${toDotPath(path) || 'object'}: ${message}`);
}

export interface CheckedList<T> {
  readonly valid: T[];
  readonly malformed: { readonly object: unknown; readonly problems: string[] }[];
}

/** Sets malformed objects aside, so that one never costs the whole list. Objects are not changed. */
export function checkList<T>(schema: z.ZodType<T>, objects: Iterable<unknown>): CheckedList<T> {
  const list: CheckedList<T> = { valid: [], malformed: [] };
  for (const object of objects) {
    const problems = problemsIn(schema, object);
    if (problems.length > 0) list.malformed.push({ object, problems });
    else list.valid.push(object as T);
  }
  return list;
}
