import { isRecord } from '@olm-ts/api';
import type { BundleDocument, CatalogDocument } from '@olm-ts/catalog';
import { decodeDocument, withSortedKeys } from '@olm-ts/catalog/fbc';
import { invalidInput } from '../errors.ts';

/** A template that has been read: the bundle images that it needs, and what it makes of them. */
export interface Template {
  readonly images: readonly string[];
  render(
    bundleOf: (image: string) => BundleDocument,
  ): CatalogDocument[] | Promise<CatalogDocument[]>;
}

/** An object's fields, whose keys may be in any case. An unknown one is refused. */
export function fieldsOf(
  value: unknown,
  subject: string,
  known: readonly string[],
): Record<string, unknown> {
  if (!isRecord(value))
    throw invalidInput(`${subject} must be an object with: ${known.join(', ')}.`);
  return Object.fromEntries(
    Object.entries(value).map(([key, field]) => {
      const name = known.find((each) => each.toLowerCase() === key.toLowerCase());
      if (!name)
        throw invalidInput(`${subject} has the unknown field "${key}". Use: ${known.join(', ')}.`);
      return [name, field];
    }),
  );
}

export function listOf(value: unknown, subject: string): unknown[] {
  if (value == null || Array.isArray(value)) return value ?? [];
  throw invalidInput(`The template's ${subject} must be a list.`);
}

/** The catalog objects under a template's `entries`. */
export function entriesOf(value: unknown): CatalogDocument[] {
  const entries = listOf(value, 'entries');
  if (entries.length === 0)
    throw invalidInput("The template has no entries. List the catalog's objects there.");
  return entries.map((entry, index) => {
    try {
      return decodeDocument(withSortedKeys(entry));
    } catch (cause) {
      throw invalidInput(
        `The template's entries[${index}] is malformed: ${(cause as Error).message}.`,
        { cause },
      );
    }
  });
}
