import { isDeepStrictEqual } from 'node:util';
import { isRecord } from '@olm-ts/api';
import { childrenOf, fieldSchema, type Schema } from './schema-walk.ts';

const RULES = 'x-kubernetes-validations';
const SIZE_LIMITS = ['maxItems', 'maxLength', 'maxProperties'] as const;
const LOWER_LIMITS = ['minimum', 'minItems', 'minLength', 'minProperties'] as const;
/** Of two different checks of these kinds, neither is known to be the wider. */
// prettier-ignore
const INCOMPARABLE = [
  'pattern', 'format', 'multipleOf', 'exclusiveMinimum', 'exclusiveMaximum', 'allOf', 'anyOf', 'oneOf', 'not',
] as const;

const hasRules = (schema: Schema): boolean => !!schema[RULES] || childrenOf(schema).some(hasRules);

function loosenedChildren(live: Schema, wanted: Schema): Schema {
  const { properties, items, additionalProperties: values } = wanted;
  const fields = Object.entries<Schema>(properties ?? {}).map(([name, field]) => {
    const old = fieldSchema(live, name);
    return [name, old ? loosened(old, field) : field] as const;
  });
  return {
    ...wanted,
    ...(properties && { properties: Object.fromEntries(fields) }),
    ...(isRecord(items) &&
      isRecord(live.items) && {
        items: loosened(live.items, items, wanted['x-kubernetes-list-map-keys']),
      }),
    ...(isRecord(values) &&
      isRecord(live.additionalProperties) && {
        additionalProperties: loosened(live.additionalProperties, values),
      }),
  };
}

/**
 * The wanted schema, without the checks that would reject what the live one accepts. What the API
 * server demands stays: a list's `keys`, and the size limits by which it reckons the cost of rules.
 */
export function loosened(live: Schema, wanted: Schema, keys: readonly string[] = []): Schema {
  if (live.type !== wanted.type) return wanted;
  const unlessEmpty = <T>(list: T[] | undefined) => (list?.length ? list : undefined);
  const schema: Schema = {
    ...loosenedChildren(live, wanted),
    required: unlessEmpty(
      wanted.required?.filter(
        (name) =>
          keys.includes(name) ||
          live.required?.includes(name) ||
          wanted.properties?.[name]?.default !== undefined,
      ),
    ),
    [RULES]: unlessEmpty(
      wanted[RULES]?.filter(({ rule }) => live[RULES]?.some((old) => old.rule === rule)),
    ),
  };
  const wider = (key: keyof Schema, pick: (a: number, b: number) => number) => {
    const [old, next] = [live[key], wanted[key]];
    return [key, typeof old === 'number' && typeof next === 'number' ? pick(old, next) : undefined];
  };
  const choices = wanted.enum;
  const dropped = live.enum?.filter((old) => !choices?.some((it) => isDeepStrictEqual(it, old)));
  const checks = [
    ...['maximum' as const, ...(hasRules(schema) ? [] : SIZE_LIMITS)].map((key) =>
      wider(key, Math.max),
    ),
    ...LOWER_LIMITS.map((key) => wider(key, Math.min)),
    // These spell out the two types of such a value, in a form that the API server prescribes.
    ...INCOMPARABLE.filter((key) => !(wanted['x-kubernetes-int-or-string'] && key.endsWith('Of')))
      .filter((key) => !isDeepStrictEqual(live[key], wanted[key]))
      .map((key) => [key, undefined]),
    ['enum', choices && dropped && [...choices, ...dropped]],
  ];
  const entries = Object.entries({ ...schema, ...(Object.fromEntries(checks) as Schema) });
  return Object.fromEntries(entries.filter(([, value]) => value !== undefined));
}
