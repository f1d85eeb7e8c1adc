import { isRecord } from '@olm-ts/api';
import { spellings, type Schema } from './schema-walk.ts';

const IMMUTABLE = /^\s*(self\s*==\s*oldSelf|oldSelf\s*==\s*self)\s*$/;

/** A rule cannot name a field that has no type, or a list or map of such values. */
function isVisibleToRules(schema: Schema): boolean {
  const inner = schema.items ?? schema.additionalProperties;
  if (isRecord(inner)) return isVisibleToRules(inner);
  return !!(schema.type ?? schema['x-kubernetes-int-or-string']);
}

/** For each property that only `kept` has, the selections that lead to it, such as `.a` and `.a.b`. */
function addedFields(wanted: Schema, kept: Schema, parents: string[] = []): string[][] {
  return Object.entries(kept.properties ?? {}).flatMap(([name, field]) => {
    const spelling = spellings(name).at(-1) ?? '';
    if (!/^[a-z_]\w*$/i.test(spelling) || !isVisibleToRules(field)) return [];
    const steps = [...parents, `${parents.at(-1) ?? ''}.${spelling}`];
    const before = wanted.properties?.[name];
    return before ? addedFields(before, field, steps) : [steps];
  });
}

/**
 * The new operator writes objects back without the kept fields, which it does not know. Where the
 * parent is immutable it could then not even remove a finalizer, so that one write is let through.
 * Lists and maps are left alone: there a longer rule could pass the API server's cost limit.
 */
export function allowDroppingKept(wanted: Schema, kept: Schema): Schema {
  if (!kept.properties) return kept;
  const fields = Object.entries(kept.properties).map(([name, field]) => {
    const before = wanted.properties?.[name];
    return [name, before ? allowDroppingKept(before, field) : field] as const;
  });
  const rules = kept['x-kubernetes-validations']?.map((validation) => {
    if (!IMMUTABLE.test(validation.rule)) return validation;
    const drops = addedFields(wanted, kept).map((steps) => {
      const holds = (object: string) => steps.map((step) => `has(${object}${step})`).join(' && ');
      return `${holds('oldSelf')} && !(${holds('self')})`;
    });
    return { ...validation, rule: [validation.rule.trim(), ...drops].join(' || ') };
  });
  return {
    ...kept,
    properties: Object.fromEntries(fields),
    ...(rules && { 'x-kubernetes-validations': rules }),
  };
}
