import { createHash } from 'node:crypto';

/**
 * 32 hex digits, so a legal label value, that identify `value` as JSON. The order of keys and
 * fields that are `undefined` make no difference.
 */
export function contentHash(value: unknown): string {
  const json = JSON.stringify(value ?? null, withSortedKeys);
  return createHash('sha256').update(json).digest('hex').slice(0, 32);
}

function withSortedKeys(_key: string, value: unknown): unknown {
  if (typeof value !== 'object' || value === null || Array.isArray(value)) return value;
  // The API server sends most objects sorted, and those need no copy.
  if (Object.keys(value).every((key, index, keys) => (keys[index - 1] ?? '') <= key)) return value;
  return Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)));
}
