/** Whether a JSON value is an object, and so neither null nor a list. */
export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** The fields of a JSON value. One that is no object has none. */
export const recordOf = (value: unknown) => (isRecord(value) ? value : {});

/** A JSON value if it is a string, and else `''`. */
export const textOf = (value: unknown) => (typeof value === 'string' ? value : '');

/** The value of a JSON text, or undefined if it is malformed. */
export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** Orders text the same way everywhere, which `localeCompare` does not. */
export function compareText(a: string, b: string): number {
  return a < b ? -1 : a > b ? 1 : 0;
}
