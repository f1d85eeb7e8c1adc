import { keyOf, kinds, type CustomResourceDefinition, type JSONSchemaProps } from '@olm-ts/api';
import { contentHash } from '@olm-ts/naming';
import type { CrdDecision } from '../crd/decision.ts';
import { crdStateOf } from '../crd/state.ts';
import { storedVersionsOf } from '../crd/versions.ts';
import type { ObjectChange } from './objects.ts';

/** In words, how `next` differs from the CRD on the cluster. Descriptions do not count. */
export function crdChanges(
  live: CustomResourceDefinition | undefined,
  next: CustomResourceDefinition,
): string[] {
  if (!live) return ['is new'];
  const before = new Map(live.spec.versions.map((version) => [version.name, version]));
  const removed = [...before.keys()].filter(
    (name) => !next.spec.versions.some((each) => each.name === name),
  );
  return [
    ...removed.map((name) => `removes version ${name}`),
    ...next.spec.versions.flatMap(({ name, served, storage, schema }) => {
      const old = before.get(name);
      const stored = storage && !old?.storage ? [`stores version ${name}`] : [];
      if (!old) return [`adds version ${name}`, ...stored];
      const serving =
        served === old.served ? [] : [`${served ? 'serves' : 'stops serving'} version ${name}`];
      const fields = fieldChanges(
        old.schema?.openAPIV3Schema ?? {},
        schema?.openAPIV3Schema ?? {},
        name,
      );
      return [...serving, ...stored, ...fields];
    }),
  ];
}

/** As `crdChanges`, without the fields that an earlier version dropped and that OLM still keeps. */
export function newCrdChanges(
  live: CustomResourceDefinition | undefined,
  next: CustomResourceDefinition,
): string[] {
  const known = Object.entries(crdStateOf(live).keptFields ?? {}).flatMap(([version, paths]) =>
    paths.map((path) => `removes ${version}.${path.replaceAll('[*]', '[]')}`),
  );
  return crdChanges(live, next).filter((change) => !known.includes(change));
}

/** What `crdChanges` does not tell of a CRD: that it is dropped, or its names, columns or subresources change. */
export function otherCrdChanges({ kind, change, fields }: ObjectChange): string[] {
  if (kind !== kinds.CustomResourceDefinition.kind || change === 'added') return [];
  if (change === 'removed') return ['is no longer shipped'];
  const told =
    /^metadata\.|\.description$|^spec\.versions\[[^\]]*\]($|\.(schema|served|storage|name)\b)/;
  return fields.filter(({ path }) => !told.test(path)).map(({ path }) => `changes ${path}`);
}

/** In words, what OLM does beyond what the bundle asks, for the sake of stored objects and other installs. */
export function safeguards({ crd, staysFor, migrateFirst }: CrdDecision): string[] {
  const { keptFields = {}, pending } = crdStateOf(crd);
  const storage = migrateFirst ?? pending?.storage;
  const moves = (name: string) =>
    name !== storage && (migrateFirst ?? pending?.drop.includes(name));
  return [
    ...(staysFor ? [`stays as it is, for ${keyOf(staysFor)}`] : []),
    ...Object.entries(keptFields).flatMap(([version, paths]) =>
      paths.map((path) => `keeps ${version}.${path} for the objects that hold it`),
    ),
    ...(staysFor ? [] : storedVersionsOf(crd).filter(moves)).map(
      (name) => `migrates stored objects from ${name} to ${storage}, unless one would lose a value`,
    ),
  ];
}

function fieldChanges(old: JSONSchemaProps, next: JSONSchemaProps, path: string): string[] {
  const [had, has] = [childrenOf(old), childrenOf(next)];
  const nowRequired = (next.required ?? []).filter((name) => !old.required?.includes(name));
  return [
    ...(contentHash(ownRules(old)) === contentHash(ownRules(next))
      ? []
      : [`changes the rules of ${path}`]),
    ...[...had.keys()].filter((step) => !has.has(step)).map((step) => `removes ${path}${step}`),
    ...[...has].flatMap(([step, child]) => {
      const before = had.get(step);
      return before ? fieldChanges(before, child, path + step) : `adds ${path}${step}`;
    }),
    ...nowRequired.map((name) => `requires ${path}.${name}`),
  ];
}

function childrenOf({ properties = {}, items, additionalProperties }: JSONSchemaProps) {
  const children = new Map(Object.entries(properties).map(([name, child]) => [`.${name}`, child]));
  if (items) children.set('[]', items as JSONSchemaProps);
  if (typeof additionalProperties === 'object') children.set('.*', additionalProperties);
  return children;
}

function ownRules({
  description,
  properties,
  items,
  additionalProperties,
  required,
  ...rules
}: JSONSchemaProps) {
  return rules;
}
