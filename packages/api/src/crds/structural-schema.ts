import { z } from 'zod';
import type { JSONSchemaProps } from 'kubernetes-types/apiextensions/v1.js';

type JsonSchema = z.core.JSONSchema.JSONSchema;

const KEEP_UNKNOWN = 'x-kubernetes-preserve-unknown-fields';

/** Rewrites one node of zod's JSON Schema into the subset that Kubernetes calls structural. */
function makeStructural(node: JsonSchema): JsonSchema {
  const { properties, items, additionalProperties, ...rest } = node;
  const result: JsonSchema = rest;
  delete result.$schema;
  delete result.propertyNames;
  if (result.maximum === Number.MAX_SAFE_INTEGER) {
    delete result.minimum;
    delete result.maximum;
  }
  if (result['x-kubernetes-int-or-string']) {
    return { ...result, anyOf: [{ type: 'integer' }, { type: 'string' }] };
  }
  if (!result.type) result[KEEP_UNKNOWN] = true;
  if (items) result.items = makeStructural(items as JsonSchema);
  if (properties && Object.keys(properties).length > 0) {
    result.properties = Object.fromEntries(
      Object.entries(properties).map(([name, field]) => [
        name,
        makeStructural(field as JsonSchema),
      ]),
    );
  }
  if (typeof additionalProperties === 'object') {
    if (additionalProperties.type)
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
