import { isRecord, type KubeObject } from '@olm-ts/api';
import { Ajv, type ValidateFunction } from 'ajv';
import { RE2JS } from 're2js';
import { fieldSchema, placesIn, type Place, type Schema } from './schema-walk.ts';

const RESOURCE_FIELDS = new Set(['apiVersion', 'kind', 'metadata']);
/** Defaults can multiply, while no object that the API server stores has nearly this many. */
const MAX_PLACES = 500_000;

/** Patterns in CRDs are Go's, which JavaScript's engine would misread or take for ever on. */
const goRegExp = Object.assign(
  (pattern: string) => {
    const compiled = RE2JS.compile(pattern);
    return { test: (text: string) => compiled.matcher(text).find(), toString: () => pattern };
  },
  { code: 'goRegExp' },
);

/**
 * OpenAPI marks a bound as exclusive, where JSON Schema gives it another name. References and
 * `uniqueItems` are dropped: they can cost without limit, and the API server will refuse them.
 */
function asJsonSchema(_key: string, value: unknown): unknown {
  if (!isRecord(value)) return value;
  const bound = (flag: unknown, limit: unknown) =>
    typeof flag === 'boolean' ? (flag ? limit : undefined) : flag;
  return {
    ...value,
    $ref: undefined,
    uniqueItems: undefined,
    exclusiveMinimum: bound(value.exclusiveMinimum, value.minimum),
    exclusiveMaximum: bound(value.exclusiveMaximum, value.maximum),
  };
}

/** What the API server does to a stored object before it validates it. */
function applyDefaults({ value, schema }: Place): void {
  if (!isRecord(value)) return;
  for (const [name, field] of Object.entries<Schema>(schema.properties ?? {})) {
    if (value[name] === null && !field.nullable) delete value[name];
    if (value[name] === undefined && field.default !== undefined)
      value[name] = structuredClone(field.default);
  }
}

function droppedField({ value, schema, path }: Place): string | undefined {
  if (!isRecord(value) || path === 'metadata') return undefined;
  if (schema['x-kubernetes-preserve-unknown-fields'] || schema.additionalProperties)
    return undefined;
  const isResource = path === '' || schema['x-kubernetes-embedded-resource'];
  const unknown = Object.keys(value).find(
    (name) => !fieldSchema(schema, name) && !(isResource && RESOURCE_FIELDS.has(name)),
  );
  return unknown && `its field ${unknown} would be dropped`;
}

/** Gives a function that finds the first way in which an object breaks a CRD's schema. */
export function createValidator(
  root: Schema,
  { keepFields }: { keepFields?: boolean | undefined },
) {
  const ajv = new Ajv({
    strict: false,
    validateSchema: false,
    validateFormats: false,
    code: { regExp: goRegExp },
  });
  const compiled = new Map<string, ValidateFunction>();

  // One level at a time, because compiling a whole CRD takes seconds and an object uses little of it.
  function brokenKeyword({ value, schema }: Place): string | undefined {
    const { properties, additionalProperties, items, description, id, nullable, ...own } = schema;
    if (value === null && nullable) return undefined;
    const text = JSON.stringify(own, asJsonSchema);
    const validate = compiled.get(text) ?? ajv.compile(JSON.parse(text) as object);
    compiled.set(text, validate);
    return validate(value) ? undefined : ajv.errorsText(validate.errors, { dataVar: '' }).trim();
  }

  return async (resource: KubeObject): Promise<string | undefined> => {
    const places = [];
    for (const place of placesIn(structuredClone(resource), root)) {
      applyDefaults(place);
      if (places.push(place) > MAX_PLACES)
        return `its defaults add up to over ${MAX_PLACES} values`;
    }
    for (const place of places) {
      let violation = brokenKeyword(place) ?? (keepFields ? droppedField(place) : undefined);
      if (!violation && place.schema['x-kubernetes-validations']) {
        violation = await (await import('./validation-rules.ts')).brokenRule(place);
      }
      if (violation) return `${place.path || 'the object'}: ${violation}`;
    }
    return undefined;
  };
}

/**
 * Gives a function that lists what the API server would newly reject in an object that was read
 * under the live schema. Import this file on first use: it loads Ajv.
 */
export function createMisfitCheck(live: Schema, next: Schema) {
  const before = createValidator(live, {});
  const after = createValidator(next, {});
  return async (resource: KubeObject): Promise<string[]> => {
    const violation = await after(resource);
    return violation && violation !== (await before(resource)) ? [violation] : [];
  };
}
