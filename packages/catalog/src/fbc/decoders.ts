import { isRecord } from '@olm-ts/api';

/**
 * Decoders with the rules of Go's encoding/json, which catalogs are written against and schema
 * libraries lack: keys match in any letter case, null means absent, and unknown fields are dropped.
 */
export type Decoder<T> = (value: unknown) => T;

export class ShapeError extends Error {
  readonly #path: string;
  readonly #complaint: string;

  constructor(complaint: string, path = '') {
    super(`${path.replace(/^\./, '') || 'the document'} ${complaint}`);
    this.#path = path;
    this.#complaint = complaint;
  }

  within(step: string): ShapeError {
    return new ShapeError(this.#complaint, step + this.#path);
  }
}

export function fieldOf(object: Record<string, unknown>, key: string): unknown {
  const exact = object[key];
  if (exact !== undefined) return exact;
  const folded = key.toLowerCase();
  for (const other in object) {
    if (other.length === key.length && other.toLowerCase() === folded) return object[other];
  }
  return undefined;
}

export const anything: Decoder<unknown> = (value) => value;

export const text: Decoder<string> = (value) => {
  if (typeof value === 'string' || value == null) return value ?? '';
  if (typeof value === 'object') throw new ShapeError('must be a string');
  const found = `${typeof value} ${JSON.stringify(value)}`;
  throw new ShapeError(`must be a string, but reads as the ${found}: put it in quotes`);
};

export function listOf<T>(decode: Decoder<T>): Decoder<T[]> {
  return (value) => {
    if (value == null) return [];
    if (!Array.isArray(value)) throw new ShapeError('must be a list');
    return value.map((item, index) => decodeAt(decode, item, index));
  };
}

/** The result has its keys in the order of `fields`. */
export function objectOf<T>(fields: { [K in keyof T]-?: Decoder<T[K]> }): Decoder<T> {
  const decoders = Object.entries<Decoder<unknown>>(fields).map(([key, decode]) => ({
    key,
    decode,
  }));
  return (value) => {
    const object = value ?? {};
    if (!isRecord(object)) throw new ShapeError('must be an object with named fields');
    const result: Record<string, unknown> = {};
    for (const { key, decode } of decoders) {
      const decoded = decodeAt(decode, fieldOf(object, key), key);
      if (decoded !== undefined) result[key] = decoded;
    }
    return result as T;
  };
}

/** Leaves out what is absent or empty. */
export function optional<T>(decode: Decoder<T>): Decoder<T | undefined> {
  return (value) =>
    value == null || value === '' || (Array.isArray(value) && value.length === 0)
      ? undefined
      : decode(value);
}

export function decodeAt<T>(decode: Decoder<T>, value: unknown, step: string | number): T {
  try {
    return decode(value);
  } catch (error) {
    if (!(error instanceof ShapeError)) throw error;
    throw error.within(typeof step === 'number' ? `[${step}]` : `.${step}`);
  }
}
