import * as z from 'zod';
import type { JSONSchemaProps } from 'kubernetes-types/apiextensions/v1.js';
import { recordOf } from '../json.ts';

type JsonSchema = z.core.JSONSchema.JSONSchema;

const KEEP_UNKNOWN = 'x-kubernetes-preserve-unknown-fields';
const INT_OR_STRING = 'x-kubernetes-int-or-string';

/** What a CRD has no word for. */
const UNSPOKEN =
  /^(\$.*|allOf|contentEncoding|contentMediaType|deprecated|examples|id|prefixItems|propertyNames|readOnly)$/;
/** The API server's regular expressions have no look-around or back-reference, and other escapes. */
const BEYOND_RE2 = /\(\?<?[=!]|\\[1-9ku]/;

/** Gives a union one type where it has one. Any other is kept whole, unchecked. */
function withoutUnion({ anyOf, oneOf, ...node }: JsonSchema): JsonSchema {
  const types = Array.isArray(node.type) ? (node.type as JsonSchema['type'][]) : undefined;
  const all = anyOf ?? oneOf ?? types?.map((type): JsonSchema => ({ type }));
  if (!all) return node;
  const choices = all.filter(({ type }) => type !== 'null');
  const { type, ...rest } = node;
  const common = { ...rest, ...(choices.length < all.length && { nullable: true }) };
  if (choices.length === 1) return withoutUnion({ ...choices[0], ...common });
  const distinct = [...new Set(choices.map(({ type }) => type))].sort();
  if (distinct.join() === 'integer,string') return { ...common, [INT_OR_STRING]: true };
  const values = choices.flatMap((each) => each.enum ?? [each.const]);
  if (distinct.length > 1 || values.includes(undefined)) return common;
  return { ...common, type: distinct[0], enum: values as JsonSchema['enum'] };
}

/** Rewrites one node of zod's JSON Schema into the subset that Kubernetes calls structural. */
function makeStructural(node: JsonSchema): JsonSchema {
  const { properties, items, additionalProperties, const: only, ...rest } = withoutUnion(node);
  const result: JsonSchema = Object.fromEntries(
    Object.entries(rest).filter(([word]) => !UNSPOKEN.test(word)),
  );
  if (only !== undefined) result.enum = [only];
  if (BEYOND_RE2.test(result.pattern ?? '')) delete result.pattern;
  if (result.maximum === Number.MAX_SAFE_INTEGER) delete result.maximum;
  if (result.minimum === Number.MIN_SAFE_INTEGER) delete result.minimum;
  if (typeof result.exclusiveMinimum === 'number')
    Object.assign(result, { minimum: result.exclusiveMinimum, exclusiveMinimum: true });
  if (typeof result.exclusiveMaximum === 'number')
    Object.assign(result, { maximum: result.exclusiveMaximum, exclusiveMaximum: true });
  result.required &&= result.required.filter(
    (name) => recordOf(properties?.[name]).default === undefined,
  );
  if (!result.required?.length) delete result.required;
  const { [INT_OR_STRING]: isIntOrString, ...others } = result;
  if (isIntOrString)
    return { ...others, anyOf: [{ type: 'integer' }, { type: 'string' }], [INT_OR_STRING]: true };
  if (!result.type) result[KEEP_UNKNOWN] = true;
  if (result.type === 'array')
    result.items = makeStructural(node.prefixItems ? {} : recordOf(items));
  if (properties && Object.keys(properties).length > 0) {
    result.properties = Object.fromEntries(
      Object.entries(properties).map(([name, field]) => [
        name,
        makeStructural(field as JsonSchema),
      ]),
    );
  }
  if (typeof additionalProperties === 'object') {
    if (!result.properties && withoutUnion(additionalProperties).type)
      result.additionalProperties = makeStructural(additionalProperties);
    else result[KEEP_UNKNOWN] = true;
  }
  return result;
}

/** The `openAPIV3Schema` of a kind. */
export function structuralSchema(schema: z.ZodType): JSONSchemaProps {
  const root = makeStructural(z.toJSONSchema(schema));
  return {
    ...root,
    // The API server checks these itself, and refuses a schema that says more about metadata.
    properties: { ...root.properties, metadata: { type: 'object' } },
    required: root.required?.filter((name) => name !== 'apiVersion' && name !== 'kind'),
  } as JSONSchemaProps;
}
