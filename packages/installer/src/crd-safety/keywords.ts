import { getOrCreate, isRecord } from '@olm-ts/api';
import { contentHash } from '@olm-ts/naming';
import { Ajv, type ErrorObject, type ValidateFunction } from 'ajv';
import { RE2JS } from 're2js';
import { STRING_FORMATS } from './formats.ts';
import { EMBEDDED, fieldPath, type Place, type Schema, type Violation } from './schema-walk.ts';

/** Patterns in CRDs are Go's, which JavaScript's engine would misread or take for ever on. */
const goRegExp = Object.assign(
  (pattern: string) => {
    const compiled = RE2JS.compile(pattern);
    return { test: (text: string) => compiled.matcher(text).find(), toString: () => pattern };
  },
  { code: 'goRegExp' },
);

/** The API server divides whole numbers by a whole factor, and allows others a rounding error. */
function isMultiple(factor: number, value: number): boolean {
  if (Number.isInteger(value) && factor >= 1)
    return !Number.isSafeInteger(value) || value % Math.trunc(factor) === 0;
  const times = value / factor;
  return Math.abs(times - Math.round(times)) <= 2e-9 * Math.abs(times);
}

/** OpenAPI marks a bound as exclusive, where JSON Schema gives it another name. */
function bounds(schema: Schema, round = (bound: number) => bound): object {
  const { minimum, maximum, exclusiveMinimum, exclusiveMaximum } = schema;
  return {
    [exclusiveMinimum ? 'exclusiveMinimum' : 'minimum']: minimum && round(minimum),
    [exclusiveMaximum ? 'exclusiveMaximum' : 'maximum']: maximum && round(maximum),
  };
}

/** The formats of numbers, such as `int32`, are left out: only Kubernetes 1.36 and later check them. */
function typeAndFormat(schema: Schema): object {
  const { type, format = '' } = schema;
  const name = format.replaceAll('-', '');
  const known = Object.hasOwn(STRING_FORMATS, name) ? name : undefined;
  if (schema['x-kubernetes-int-or-string']) return { type: ['integer', 'string'], format: known };
  // The API server lets a list pass for a string that has a format.
  return { type: type === 'string' && known ? [type, 'array'] : type, format: known };
}

/** Our formats may pass too much, which under `not` or `oneOf` would turn into a refusal. */
const usesFormat = (schemas: unknown) => JSON.stringify(schemas ?? {}).includes('"format":');

/** What a schema asks of a value itself, as JSON Schema. Its fields and items are other places. */
function ownKeywords(schema: Schema): object {
  const { minLength, maxLength, minItems, maxItems, minProperties, maxProperties } = schema;
  const { pattern, multipleOf, required, allOf = [], anyOf, oneOf, not } = schema;
  const branches = (schemas?: Schema[]) => (schemas?.length ? schemas.map(nested) : undefined);
  const isExact = !usesFormat(oneOf);
  return {
    ...typeAndFormat(schema),
    ...{ minLength, maxLength, minItems, maxItems, minProperties, maxProperties },
    ...{ pattern, multipleOf, required },
    // The API server cuts the fraction off a bound before it compares a whole number with it.
    if: { type: 'integer' },
    then: bounds(schema, Math.trunc),
    else: bounds(schema),
    enum: schema.enum?.length ? schema.enum : undefined,
    additionalProperties: schema.additionalProperties === false ? false : undefined,
    allOf: branches(isExact ? allOf : [...allOf, { anyOf: oneOf ?? [] }]),
    anyOf: branches(anyOf),
    oneOf: isExact ? branches(oneOf) : undefined,
    not: not && !usesFormat(not) ? nested(not) : undefined,
  };
}

/** A branch of `allOf`, `anyOf`, `oneOf` or `not`. Of all its keywords, a null fails only `enum`. */
function nested(schema: Schema): object {
  const { properties = {}, items } = schema;
  const fields = Object.entries(properties).map(([name, field]) => [name, nested(field)] as const);
  return {
    if: { type: 'null' },
    then: !schema.enum?.length,
    else: {
      ...ownKeywords(schema),
      properties: Object.fromEntries(fields),
      items: isRecord(items) ? nested(items) : undefined,
    },
  };
}

/** Ajv also reports the `if` around a failure, and how each branch of a failed choice failed. */
const isCause = ({ keyword, schemaPath }: ErrorObject) =>
  keyword !== 'if' && !/\/(anyOf|oneOf)\/\d/.test(schemaPath);

function asViolation(
  { keyword, instancePath, params, message }: ErrorObject,
  at: string,
): Violation {
  const path = instancePath.split('/').slice(1).reduce(fieldPath, at);
  const { missingProperty, allowedValues } = params;
  const choices = keyword === 'enum' ? `: ${JSON.stringify(allowedValues).slice(0, 200)}` : '';
  return {
    path,
    about: typeof missingProperty === 'string' ? fieldPath(path, missingProperty) : path,
    check: keyword,
    message: `${message}${choices}`,
  };
}

function* repeatedItems({ value, schema, path }: Place): Generator<Violation> {
  const listType = schema['x-kubernetes-list-type'];
  if (!Array.isArray(value) || (listType !== 'set' && listType !== 'map')) return;
  const keys = schema['x-kubernetes-list-map-keys'];
  const seen = new Set<string>();
  for (const [index, item] of value.entries()) {
    const identity = contentHash(keys && isRecord(item) ? keys.map((key) => item[key]) : item);
    const at = `${path}[${index}]`;
    const message = `must not repeat ${keys ? `the ${keys.join(' and ')} of ` : ''}an earlier item`;
    if (seen.has(identity)) yield { path: at, about: at, check: 'unique', message };
    seen.add(identity);
  }
}

function* missingTypeMeta({ value, schema, path }: Place): Generator<Violation> {
  if (!schema[EMBEDDED] || !isRecord(value)) return;
  for (const name of ['apiVersion', 'kind']) {
    if (typeof value[name] === 'string' && value[name]) continue;
    const message = `must have required property '${name}'`;
    yield { path, about: fieldPath(path, name), check: 'required', message };
  }
}

function* refusedNull({ schema, path }: Place): Generator<Violation> {
  const isTyped = schema.type ?? schema['x-kubernetes-int-or-string'];
  const refusal = { path, about: path, message: 'must not be null' };
  if (isTyped && !schema.nullable) yield { ...refusal, check: 'type' };
  if (schema.enum?.length) yield { ...refusal, check: 'enum' };
}

/** Gives a function that lists the keywords of its schema that a value breaks, except CEL rules. */
export function createKeywordCheck(): (place: Place) => Violation[] {
  const ajv = new Ajv({
    allErrors: true,
    strict: false,
    validateSchema: false,
    ownProperties: true,
    code: { regExp: goRegExp },
    formats: STRING_FORMATS,
  });
  ajv.removeKeyword('multipleOf').addKeyword({
    keyword: 'multipleOf',
    type: 'number',
    errors: false,
    validate: isMultiple,
    error: { message: ({ schema }) => `must be a multiple of ${schema}` },
  });

  // One level at a time, because compiling a whole CRD takes seconds and an object uses little of it.
  const byText = new Map<string, ValidateFunction>();
  const bySchema = new Map<Schema, ValidateFunction>();
  function compile(schema: Schema): ValidateFunction {
    try {
      const text = JSON.stringify(ownKeywords(schema));
      return getOrCreate(byText, text, () => ajv.compile(JSON.parse(text) as object));
    } catch {
      // A malformed schema is for the API server to refuse, which says what is wrong with it.
      return ajv.compile(true);
    }
  }

  return (place) => {
    const { value, schema, path } = place;
    if (value === null) return [...refusedNull(place)];
    const validate = getOrCreate(bySchema, schema, () => compile(schema));
    const errors = validate(value) ? [] : (validate.errors ?? []);
    return [
      ...errors.filter(isCause).map((error) => asViolation(error, path)),
      ...repeatedItems(place),
      ...missingTypeMeta(place),
    ];
  };
}
