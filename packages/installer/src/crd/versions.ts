import {
  findCondition,
  isConditionTrue,
  isRecord,
  type CustomResourceDefinition,
} from '@olm-ts/api';
import { keepDroppedFields } from '../crd-safety/kept-fields.ts';
import { ANYTHING, asResource, storedField } from '../crd-safety/pruning.ts';
import { childrenOf, type Schema } from '../crd-safety/schema-walk.ts';

export type Crd = CustomResourceDefinition;
export type CrdVersion = Crd['spec']['versions'][number];

export const NO_CONVERSION = { strategy: 'None' } as const;

export const namesOf = (versions: readonly CrdVersion[]) => versions.map(({ name }) => name);
export const servedOf = ({ spec }: Crd) => spec.versions.filter(({ served }) => served);
/** A CRD's version of that name. */
export const versionOf = ({ spec }: Crd, name: string) =>
  spec.versions.find((version) => version.name === name);
/** The version that new writes are stored in. */
export const storageOf = ({ spec }: Crd) =>
  spec.versions.find(({ storage }) => storage)?.name ?? '';
/** The versions that objects may still be stored in. */
export const storedVersionsOf = (crd: Crd) => crd.status?.storedVersions ?? [storageOf(crd)];
/** Whether a webhook converts between its versions. */
export const hasWebhook = ({ spec }: Crd) => spec.conversion?.strategy === 'Webhook';
export const schemaOf = ({ schema }: CrdVersion): Schema => schema?.openAPIV3Schema ?? ANYTHING;

/** Whether the API server serves a CRD yet. Throws if it never will. */
export function isServed(crd: Crd | undefined): boolean {
  const names = findCondition(crd?.status?.conditions, 'NamesAccepted');
  if (names?.status !== 'False') return isConditionTrue(crd?.status?.conditions, 'Established');
  throw new Error(
    `the names of CustomResourceDefinition ${crd?.metadata.name} clash with another's: ${names.message}`,
  );
}

export function withSchema(version: CrdVersion, openAPIV3Schema: Schema): CrdVersion {
  return openAPIV3Schema === schemaOf(version)
    ? version
    : { ...version, schema: { openAPIV3Schema } };
}

export function mapVersions(crd: Crd, change: (version: CrdVersion) => CrdVersion): Crd {
  return { ...crd, spec: { ...crd.spec, versions: crd.spec.versions.map(change) } };
}

/** The fields of `source` that `version` would prune. */
export function fieldsMissingFrom(version: CrdVersion, source: CrdVersion): string[] {
  const { kept, unkeepable } = keepDroppedFields(schemaOf(writable(source)), schemaOf(version));
  return [...kept, ...unkeepable];
}

export function widened(version: CrdVersion, sources: readonly CrdVersion[]): CrdVersion {
  const schema = sources.reduce(
    (wider, source) => keepDroppedFields(schemaOf(writable(source)), wider).schema,
    schemaOf(version),
  );
  return withSchema(version, schema);
}

/** Whether an object could lose a field by being relabelled from one of these to another. */
export function differ(versions: readonly CrdVersion[]): boolean {
  return versions.some((a) => versions.some((b) => a !== b && fieldsMissingFrom(a, b).length > 0));
}

const leavesIn = (schema: Schema): number =>
  childrenOf(schema).reduce((sum, child) => sum + leavesIn(child), 0) || 1;

export const countFields = (version: CrdVersion | undefined) =>
  version ? leavesIn(schemaOf(writable(version))) : 0;

/** A top-level field that gets one write past a read-only version. */
export const FORCE_WRITE = 'olmForceWrite';
/** What the API server says when it refuses a write to a read-only version. */
export const READ_ONLY_MESSAGE =
  'OLM keeps this version read-only until its operator can convert it without loss';

// The second rule is a transition rule, which the server applies to unchanged objects too.
const READ_ONLY_RULES = ['self', 'oldSelf'].map((object) => ({
  rule: `has(self.${FORCE_WRITE}) || !has(${object}.kind)`,
  message: READ_ONLY_MESSAGE,
}));

/** Whether OLM has sealed a version against writes. */
export function isReadOnly(version: CrdVersion): boolean {
  return schemaOf(version).properties?.[FORCE_WRITE] !== undefined;
}

/** A version that can be read and watched, so that an operator starts, but takes no write. */
export function readOnly(version: CrdVersion): CrdVersion {
  const schema = schemaOf(version);
  if (isReadOnly(version) || !version.schema) return version;
  return withSchema(version, {
    ...schema,
    type: 'object',
    properties: { ...schema.properties, [FORCE_WRITE]: { type: 'boolean' } },
    'x-kubernetes-validations': [...(schema['x-kubernetes-validations'] ?? []), ...READ_ONLY_RULES],
  });
}

export function writable(version: CrdVersion): CrdVersion {
  if (!isReadOnly(version)) return version;
  const { properties = {}, 'x-kubernetes-validations': all = [], ...schema } = schemaOf(version);
  const { [FORCE_WRITE]: force, ...own } = properties;
  const rules = all.filter(({ message }) => message !== READ_ONLY_MESSAGE);
  return withSchema(version, {
    ...schema,
    ...(Object.keys(own).length > 0 && { properties: own }),
    ...(rules.length > 0 && { 'x-kubernetes-validations': rules }),
  });
}

function refusingDropped(live: Schema, next: Schema | undefined): Schema {
  if (!next) return { ...live, not: {} };
  if (next === ANYTHING) return live;
  const { properties, items, additionalProperties: values } = live;
  const fields = Object.entries<Schema>(properties ?? {}).map(
    ([name, field]) => [name, refusingDropped(field, storedField(next, name))] as const,
  );
  return {
    ...live,
    ...(properties && { properties: Object.fromEntries(fields) }),
    ...(isRecord(items) && isRecord(next.items) && { items: refusingDropped(items, next.items) }),
    ...(isRecord(values) &&
      isRecord(next.additionalProperties) && {
        additionalProperties: refusingDropped(values, next.additionalProperties),
      }),
  };
}

/** `live`, but refusing the fields that `next` drops, so that none is stored after the last look. */
export function refusingDroppedFields(live: Crd, next: Crd): Crd {
  return mapVersions(live, (version) => {
    const successor = versionOf(next, version.name);
    if (!successor || isReadOnly(version)) return version;
    return withSchema(version, refusingDropped(schemaOf(version), asResource(schemaOf(successor))));
  });
}
