import { isRecord, parseDuration } from '@olm-ts/api';
import { BYTES, QUANTITY, UNKNOWN } from './field.ts';
import { equalQuantities } from './quantity.ts';

export type JsonObject = Readonly<Record<string, unknown>>;

/** The field `name` of an object, and never something that it inherits. */
export function fieldValue(object: unknown, name: string): unknown {
  return isRecord(object) && Object.hasOwn(object, name) ? object[name] : undefined;
}

export function isEmptyTextOrList(value: unknown): boolean {
  return value === '' || (Array.isArray(value) && value.length === 0);
}

/** Whether two values that are not identical are spellings of the same thing. */
export function areSynonyms(desired: unknown, live: unknown, type: string | undefined): boolean {
  if (type === QUANTITY)
    return isAmount(desired) && isAmount(live) && equalQuantities(desired, live);
  if (typeof desired !== 'string' || typeof live !== 'string') return false;
  if (type === BYTES) return Buffer.from(desired, 'base64').equals(Buffer.from(live, 'base64'));
  if (type !== UNKNOWN) return false;
  // A Go program that rewrites a custom resource turns `1h` into `1h0m0s`.
  const duration = parseDuration(desired);
  return duration !== undefined && duration === parseDuration(live);
}

function isAmount(value: unknown): value is string | number {
  return typeof value === 'string' || typeof value === 'number';
}
