import {
  getOrCreate,
  parseTolerantVersion,
  recordOf,
  type GroupVersionKind,
  type Property,
  type Version,
} from '@olm-ts/api';
import type { Budget } from './budget.ts';
import type { Exclusion } from './conflict.ts';
import type { InstalledOperator } from './request.ts';

/** What an operator's properties say that it is and provides. */
export interface Traits {
  readonly package: string | undefined;
  readonly version: Version | undefined;
  /** Its package and its APIs, which no other selected operator may have. */
  readonly claims: Claims;
  readonly labels: readonly string[];
  readonly deprecated: boolean;
  readonly properties: readonly Property[];
}

export type Matcher = (operator: Traits, budget: Budget) => boolean;

export type Claims = ReadonlyMap<string, Exclusion>;

/** A string field of a property's value. An absent one is empty, as it is in OLM. */
export function textOf(value: unknown, field: string): string {
  const text = recordOf(value)[field];
  return typeof text === 'string' ? text : '';
}

export function apiOf(value: unknown): GroupVersionKind {
  return {
    group: textOf(value, 'group'),
    version: textOf(value, 'version'),
    kind: textOf(value, 'kind'),
  };
}

/** An API as OLM prints it, which also identifies it. */
export function apiKey({ group, version, kind }: GroupVersionKind): string {
  return `${kind} (${group}/${version})`;
}

export function apiClaim(api: GroupVersionKind): [string, Exclusion] {
  return [apiKey(api), { kind: 'one-per-api', api }];
}

export function packageClaim(name: string): [string, Exclusion] {
  return [`package ${name}`, { kind: 'one-per-package', package: name }];
}

export function packageProperty(properties: readonly Property[]) {
  const value = properties.find(({ type }) => type === 'olm.package')?.value;
  if (value === undefined) return undefined;
  return { name: textOf(value, 'packageName'), version: textOf(value, 'version') };
}

const traits = new WeakMap<InstalledOperator, Traits>();
/** A catalog's entries share their properties, and so they share these. */
const apiClaims = new WeakMap<Property, [string, Exclusion]>();

/** Reads an installed operator or a catalog entry, once. */
export function traitsOf(operator: InstalledOperator): Traits {
  return getOrCreate(traits, operator, () => readTraits(operator));
}

function readTraits({ package: packageName, version, properties }: InstalledOperator): Traits {
  const valuesOf = (wanted: string) =>
    properties.filter(({ type }) => type === wanted).map(({ value }) => value);
  const declared = packageProperty(properties);
  const implied = { type: 'olm.package', value: { packageName, version } };
  const name = declared?.name || packageName;
  const apis = properties
    .filter(({ type }) => type === 'olm.gvk')
    .map((property) => getOrCreate(apiClaims, property, () => apiClaim(apiOf(property.value))));
  return {
    package: name,
    version: parseTolerantVersion(version) ?? parseTolerantVersion(declared?.version ?? ''),
    claims: new Map(name ? [packageClaim(name), ...apis] : apis),
    labels: valuesOf('olm.label').map((value) => textOf(value, 'label')),
    deprecated: valuesOf('olm.deprecated').length > 0,
    properties: declared || !packageName ? properties : [...properties, implied],
  };
}
