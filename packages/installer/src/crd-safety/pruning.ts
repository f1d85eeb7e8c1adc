import { isRecord } from '@olm-ts/api';
import { EMBEDDED, fieldPath, PRESERVE, RESOURCE_FIELDS, type Schema } from './schema-walk.ts';

/** Stores any value whole. */
export const ANYTHING: Schema = { [PRESERVE]: true, nullable: true };
/** Stores any value but no field inside it. A boolean `additionalProperties` comes to this. */
export const FIELDLESS: Schema = { nullable: true };

// prettier-ignore
const METADATA_FIELDS = new Set([
  'name', 'generateName', 'namespace', 'selfLink', 'uid', 'resourceVersion', 'generation',
  'creationTimestamp', 'deletionTimestamp', 'deletionGracePeriodSeconds', 'labels', 'annotations',
  'ownerReferences', 'finalizers', 'managedFields',
]);

/** How the API server stores the fields that a schema does not name. Undefined if it prunes them. */
export function storedOthers(schema: Schema): Schema | undefined {
  const { additionalProperties } = schema;
  if (additionalProperties === undefined) return schema[PRESERVE] ? ANYTHING : undefined;
  return isRecord(additionalProperties) ? additionalProperties : FIELDLESS;
}

/** How the API server stores one field. Undefined if it prunes it. */
export function storedField(schema: Schema, name: string): Schema | undefined {
  if (isResourceField(schema, name)) return RESOURCE_FIELDS[name];
  return namesField(schema, name) ? schema.properties?.[name] : storedOthers(schema);
}

/** How the API server stores a list's items. They inherit the keeping of unknown fields. */
export function storedItems(schema: Schema): Schema {
  if (!isRecord(schema.items)) return schema[PRESERVE] ? ANYTHING : FIELDLESS;
  return schema[PRESERVE] ? { ...schema.items, [PRESERVE]: true } : schema.items;
}

export const isResourceField = (schema: Schema, name: string): boolean =>
  schema[EMBEDDED] === true && Object.hasOwn(RESOURCE_FIELDS, name);

export const namesField = ({ properties = {} }: Schema, name: string): boolean =>
  Object.hasOwn(properties, name);

/** The root of a schema is stored as an embedded resource is. */
export const asResource = (root: Schema): Schema => ({ ...root, [EMBEDDED]: true });

function* prunedBelow(value: unknown, schema: Schema, path: string): Generator<string> {
  if (Array.isArray(value)) {
    const items = storedItems(schema);
    for (const [index, item] of value.entries())
      yield* prunedBelow(item, items, `${path}[${index}]`);
  }
  if (!isRecord(value)) return;
  for (const [name, field] of Object.entries(value)) {
    const stored = storedField(schema, name);
    const at = fieldPath(path, name);
    if (!stored || (field === null && !stored.nullable)) yield at;
    else if (!isResourceField(schema, name)) yield* prunedBelow(field, stored, at);
    else if (isRecord(field)) {
      for (const key of Object.keys(field)) if (!METADATA_FIELDS.has(key)) yield fieldPath(at, key);
    }
  }
}

/** The values that the API server would drop from an object, such as `spec.ports[0].name`. */
export function prunedFields(schema: Schema, resource: object): string[] {
  return [...prunedBelow({ ...resource, metadata: {} }, asResource(schema), '')];
}
