import { isRecord, type JSONSchemaProps } from '@olm-ts/api';

export interface ValidationRule {
  readonly rule: string;
  readonly message?: string;
}

/** A CRD's schema, with the extensions that Kubernetes' type definitions leave out. */
export interface Schema extends JSONSchemaProps {
  readonly 'x-kubernetes-preserve-unknown-fields'?: boolean;
  readonly 'x-kubernetes-embedded-resource'?: boolean;
  readonly 'x-kubernetes-int-or-string'?: boolean;
  readonly 'x-kubernetes-list-type'?: string;
  readonly 'x-kubernetes-list-map-keys'?: readonly string[];
  readonly 'x-kubernetes-validations'?: readonly ValidationRule[];
}

export const PRESERVE = 'x-kubernetes-preserve-unknown-fields';
export const EMBEDDED = 'x-kubernetes-embedded-resource';

/** What the API server stores of every resource, whatever its schema says. */
export const RESOURCE_FIELDS: Readonly<Record<string, Schema>> = {
  apiVersion: { type: 'string' },
  kind: { type: 'string' },
  metadata: { type: 'object', [PRESERVE]: true },
};

/** The schema of one field of an object, unless the object's schema does not know the field. */
export function fieldSchema(
  { properties = {}, additionalProperties }: Schema,
  name: string,
): Schema | undefined {
  if (Object.hasOwn(properties, name)) return properties[name];
  return isRecord(additionalProperties) ? additionalProperties : undefined;
}

/** The schemas of a value's fields, items and map values. */
export function childrenOf({ properties = {}, items, additionalProperties }: Schema): Schema[] {
  return [...Object.values<Schema>(properties), items, additionalProperties].filter(isRecord);
}

/** Extends a path such as `spec.ports`. Unusual names are quoted, so that no two paths read alike. */
export function fieldPath(parent: string, name: string): string {
  if (!/^[\w-]+$/.test(name)) return `${parent}[${JSON.stringify(name)}]`;
  return parent ? `${parent}.${name}` : name;
}

// prettier-ignore
const RESERVED = new Set([
  'true', 'false', 'null', 'in', 'as', 'break', 'const', 'continue', 'else', 'for', 'function', 'if',
  'import', 'let', 'loop', 'package', 'namespace', 'return', 'var', 'void', 'while',
]);
const ESCAPES: Record<string, string> = {
  __: 'underscores',
  '.': 'dot',
  '-': 'dash',
  '/': 'slash',
};

/** The names by which a rule may select a field. */
export function spellings(name: string): string[] {
  if (RESERVED.has(name)) return [name, `__${name}__`];
  return [name.replaceAll(/__|[.\-/]/g, (found) => `__${ESCAPES[found]}__`)];
}

export interface Place {
  readonly value: unknown;
  readonly schema: Schema;
  readonly path: string;
}

export interface Violation {
  readonly path: string;
  /** The value at fault: the one at `path`, or a field that is missing from it. */
  readonly about: string;
  /** The keyword, or the text of the rule. */
  readonly check: string;
  readonly message: string;
}

/** Each value that has a schema, parents first. Fields added to a parent on the way are visited. */
export function* placesIn(value: unknown, schema: Schema, path = ''): Generator<Place> {
  yield { value, schema, path };
  if (Array.isArray(value) && isRecord(schema.items)) {
    for (const [index, item] of value.entries())
      yield* placesIn(item, schema.items, `${path}[${index}]`);
  } else if (isRecord(value)) {
    for (const [name, field] of Object.entries(value)) {
      const known = fieldSchema(schema, name);
      if (known) yield* placesIn(field, known, fieldPath(path, name));
    }
  }
}
