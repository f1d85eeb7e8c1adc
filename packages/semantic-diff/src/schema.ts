import { getOrCreate } from '@olm-ts/api';
import { UNKNOWN, type Field, type Fields } from './field.ts';
import generated from './kubernetes-types.json' with { type: 'json' };
import { EXACT_TYPES, REFINEMENTS } from './server-behaviour.ts';

const KINDS = new Map(Object.entries(generated.kinds));
const TYPES = generated.types as Readonly<Record<string, Fields>>;

// Custom resources embed parts of pods and metadata, which go by the same names everywhere.
const EMBEDDED = {
  'core.v1.Container': ['env', 'volumeMounts'],
  'core.v1.PodSpec': ['containers', 'initContainers', 'nodeSelector', 'tolerations', 'volumes'],
  'core.v1.PodTemplateSpec': ['metadata'],
  'core.v1.ResourceRequirements': ['limits', 'requests'],
  'meta.v1.LabelSelector': ['matchLabels'],
  'meta.v1.ObjectMeta': ['annotations', 'labels'],
};

const PLAIN: Field = {};
const UNKNOWN_FIELD: Field = { type: UNKNOWN };
const fieldsByType = new Map<string, ReadonlyMap<string, Field>>();

/** How to compare a whole object of this `apiVersion/kind`. */
export function rootField(versionAndKind: string): Field {
  return withExactness({ type: KINDS.get(versionAndKind) ?? UNKNOWN });
}

/** How to compare the field `name` of a value of `type`. */
export function fieldOf(type: string | undefined, name: string): Field {
  if (!type) return PLAIN;
  const fields = getOrCreate(fieldsByType, type, () =>
    type === UNKNOWN ? embeddedFields() : definedFields(type),
  );
  return fields.get(name) ?? (type === UNKNOWN ? UNKNOWN_FIELD : PLAIN);
}

/** How to compare the field or map entry `name` of a value. */
export function childField({ map, type }: Field, name: string): Field {
  return map ? { type, presenceMatters: true } : fieldOf(type, name);
}

function definedFields(type: string): Map<string, Field> {
  const defined = TYPES[type] ?? {};
  const refined = REFINEMENTS[type] ?? {};
  const names = Object.keys({ ...defined, ...refined });
  return new Map(
    names.map((name) => [name, withExactness({ ...defined[name], ...refined[name] })]),
  );
}

function embeddedFields(): Map<string, Field> {
  return new Map(
    Object.entries(EMBEDDED).flatMap(([type, names]) =>
      names.map((name) => [name, fieldOf(type, name)] as const),
    ),
  );
}

function withExactness(field: Field): Field {
  // Anyone may label or annotate anything.
  if (field.type === 'meta.v1.ObjectMeta') return { ...field, exact: false };
  const exact = field.map === 'atomic' || EXACT_TYPES.has(field.type ?? '');
  return exact ? { ...field, exact } : field;
}
