import { isRecord } from '@olm-ts/api';
import { allowDroppingKept } from './immutable-parents.ts';
import {
  ANYTHING,
  asResource,
  FIELDLESS,
  isResourceField,
  namesField,
  storedField,
  storedItems,
  storedOthers,
} from './pruning.ts';
import { EMBEDDED, fieldPath, PRESERVE, RESOURCE_FIELDS, type Schema } from './schema-walk.ts';

/**
 * Paths are those of the wanted schema. `spec.ports[*].name` is a property, `spec.limits.*` the
 * fields that have no name in either schema, and `spec.size=null` a null that was allowed.
 */
export interface KeptFields {
  readonly schema: Schema;
  readonly kept: string[];
  /** Where the type changes so that no schema could store both the old values and the new. */
  readonly unkeepable: string[];
}

/** The live schemas of the values in one place: several where a struct becomes a map. */
type Sources = readonly Schema[];

interface Keeping extends Omit<KeptFields, 'schema'> {
  readonly held: ReadonlySet<string> | undefined;
}

const othersPath = (parent: string) => (parent ? `${parent}.*` : '*');
const itemsPath = (parent: string) => `${parent}[*]`;
const nullPath = (path: string) => `${path}=null`;

function mayBe(type: 'object' | 'array', schema: Schema): boolean {
  return schema.type ? schema.type === type : !schema['x-kubernetes-int-or-string'];
}

const distinct = (schemas: (Schema | undefined)[]): Sources =>
  [...new Set(schemas)].filter((schema) => schema !== undefined);

/** Whether a value could have a field somewhere inside. Pruning takes nothing else. */
function mayHoldFields(schema: Schema): boolean {
  if (schema === FIELDLESS) return false;
  if (mayBe('object', schema)) return namesIn([schema]).length > 0 || !!storedOthers(schema);
  return mayBe('array', schema) && mayHoldFields(storedItems(schema));
}

function namesIn(sources: Sources): string[] {
  const names = sources.flatMap((source) =>
    Object.keys({ ...source.properties, ...(source[EMBEDDED] && RESOURCE_FIELDS) }),
  );
  return [...new Set(names)];
}

const objectsOf = (sources: Sources) => sources.filter((source) => mayBe('object', source));

const itemSources = (sources: Sources) =>
  distinct(sources.filter((source) => mayBe('array', source)).map(storedItems));

const fieldSources = (sources: Sources, name: string) =>
  distinct(objectsOf(sources).map((source) => storedField(source, name)));

/** The live fields that the wanted schema does not name. */
const droppedNames = (sources: Sources, wanted: Schema) =>
  namesIn(objectsOf(sources)).filter(
    (name) => !namesField(wanted, name) && !isResourceField(wanted, name),
  );

const otherSources = (sources: Sources, wanted: Schema) =>
  distinct([
    ...objectsOf(sources).map(storedOthers),
    ...droppedNames(sources, wanted).flatMap((name) => fieldSources(sources, name)),
  ]);

/**
 * A dropped property as it is kept: its shape and the limits on single values. Nothing fills it in
 * or asks for it, and the rules go, since they may count on defaults and their cost has a budget.
 * Only the keys of a list stay required or defaulted, as the API server demands.
 */
function retired(schema: Schema, keys: readonly string[] = [], isKey = false): Schema {
  const { properties, additionalProperties, items, required = [], ...rest } = schema;
  const { default: fallback, enum: choices, minProperties, ...own } = rest;
  const { allOf, anyOf, oneOf, not, 'x-kubernetes-validations': rules, ...shape } = own;
  const requiredKeys = required.filter((name) => keys.includes(name));
  const fields = Object.entries(properties ?? {}).map(
    ([name, field]) => [name, retired(field, [], keys.includes(name))] as const,
  );
  return {
    ...shape,
    ...(isKey && fallback !== undefined && { default: fallback }),
    ...(choices && !mayHoldFields(schema) && { enum: choices }),
    ...(requiredKeys.length > 0 && { required: requiredKeys }),
    ...(properties && { properties: Object.fromEntries(fields) }),
    ...(isRecord(items) && { items: retired(items, schema['x-kubernetes-list-map-keys']) }),
    ...(additionalProperties !== undefined && {
      additionalProperties: isRecord(additionalProperties)
        ? retired(additionalProperties)
        : additionalProperties,
    }),
  };
}

/** Records that a path is kept, unless no object holds it. */
function keeps(path: string, { held, kept }: Keeping): boolean {
  if (held && !held.has(path)) return false;
  kept.push(path);
  return true;
}

/** Lets an object have any field, of which there may then be any number. */
function opened({ additionalProperties, maxProperties, ...schema }: Schema): Schema {
  return { ...schema, [PRESERVE]: true };
}

function keepInField(sources: Sources, wanted: Schema, path: string, keeping: Keeping): Schema {
  const schema = keepIn(sources, wanted, path, keeping);
  // An operator may write nulls and count on their pruning, so only a stored one is worth keeping.
  const losesNull = !wanted.nullable && keeping.held && sources.some(({ nullable }) => nullable);
  return losesNull && keeps(nullPath(path), keeping) ? { ...schema, nullable: true } : schema;
}

function keepOthers(sources: Sources, wanted: Schema, path: string, keeping: Keeping): Schema {
  const others = storedOthers(wanted);
  const at = othersPath(path);
  if (others === ANYTHING) return wanted;
  if (others === FIELDLESS) {
    const loses = otherSources(sources, wanted).some(mayHoldFields);
    return loses && wanted.additionalProperties && keeps(at, keeping) ? opened(wanted) : wanted;
  }
  if (others) {
    const values = keepInField(otherSources(sources, wanted), others, at, keeping);
    return { ...wanted, additionalProperties: values };
  }
  const added = droppedNames(sources, wanted)
    .filter((name) => keeps(fieldPath(path, name), keeping))
    .map((name) => {
      const [only, second] = fieldSources(sources, name);
      return [name, only && !second && only !== FIELDLESS ? retired(only) : ANYTHING] as const;
    });
  const { properties, maxProperties } = wanted;
  const schema = {
    ...wanted,
    ...(added.length > 0 && { properties: { ...properties, ...Object.fromEntries(added) } }),
    ...(maxProperties !== undefined && { maxProperties: maxProperties + added.length }),
  };
  return objectsOf(sources).some(storedOthers) && keeps(at, keeping) ? opened(schema) : schema;
}

/** Whether the wanted type rules out objects or lists that have fields, which empties them. */
function losesByType(source: Schema, wanted: Schema): boolean {
  return (['object', 'array'] as const).some(
    (type) => mayBe(type, source) && !mayBe(type, wanted) && mayHoldFields(source),
  );
}

function keepIn(sources: Sources, wanted: Schema, path: string, keeping: Keeping): Schema {
  if (sources.length === 0) return wanted;
  if (sources.some((source) => losesByType(source, wanted))) keeping.unkeepable.push(path);
  if (wanted.type === 'array' && isRecord(wanted.items)) {
    const inherited = storedItems(wanted);
    const before = keeping.kept.length;
    const items = keepIn(itemSources(sources), inherited, itemsPath(path), keeping);
    return keeping.kept.length > before ? { ...wanted, items } : wanted;
  }
  if (!mayBe('object', wanted)) return wanted;
  const fields = Object.entries(wanted.properties ?? {}).map(([name, field]) => {
    const live = isResourceField(wanted, name) ? [] : fieldSources(sources, name);
    return [name, keepInField(live, field, fieldPath(path, name), keeping)] as const;
  });
  const named = wanted.properties ? { ...wanted, properties: Object.fromEntries(fields) } : wanted;
  return keepOthers(sources, named, path, keeping);
}

/**
 * The wanted schema, widened so that it prunes nothing that the live one stores.
 * With `held`, the `heldPaths` of all stored objects, it keeps only what some object holds.
 */
export function keepDroppedFields(
  live: Schema,
  wanted: Schema,
  held?: ReadonlySet<string>,
): KeptFields {
  const keeping: Keeping = { held, kept: [], unkeepable: [] };
  const root = keepIn([asResource(live)], asResource(wanted), '', keeping);
  const { [EMBEDDED]: isResource, ...schema } = root;
  return {
    schema: keeping.kept.length > 0 ? allowDroppingKept(wanted, schema) : wanted,
    kept: keeping.kept.sort(),
    unkeepable: keeping.unkeepable.sort(),
  };
}

function holdsFields(value: unknown): boolean {
  if (Array.isArray(value)) return value.some(holdsFields);
  return isRecord(value) && Object.keys(value).length > 0;
}

function* heldIn(
  value: unknown,
  sources: Sources,
  wanted: Schema,
  path: string,
): Generator<string> {
  if (Array.isArray(value) && wanted.type === 'array') {
    const [live, items] = [itemSources(sources), storedItems(wanted)];
    for (const item of value) yield* heldIn(item, live, items, itemsPath(path));
  }
  if (!isRecord(value) || !mayBe('object', wanted)) return;
  let others: Sources | undefined;
  let dropped: ReadonlySet<string> | undefined;
  for (const [name, field] of Object.entries(value)) {
    const stored = storedField(wanted, name);
    if (stored === ANYTHING || isResourceField(wanted, name)) continue;
    if (!stored) {
      dropped ??= new Set(droppedNames(sources, wanted));
      yield dropped.has(name) ? fieldPath(path, name) : othersPath(path);
    } else if (stored === FIELDLESS) {
      if (holdsFields(field)) yield othersPath(path);
    } else {
      const [at, live] = namesField(wanted, name)
        ? [fieldPath(path, name), fieldSources(sources, name)]
        : [othersPath(path), (others ??= otherSources(sources, wanted))];
      if (field === null && !stored.nullable) yield nullPath(at);
      yield* heldIn(field, live, stored, at);
    }
  }
}

/** The paths that `keepDroppedFields` has to keep for the sake of one stored object. */
export function heldPaths(live: Schema, wanted: Schema, resource: object): string[] {
  return [...new Set(heldIn(resource, [asResource(live)], asResource(wanted), ''))];
}
