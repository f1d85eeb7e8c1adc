import { ANNOTATIONS, type ClusterServiceVersion, type OperatorGroup } from '@olm-ts/api';

/** The part of a CSV that says which APIs it owns. */
export interface ApiProvider {
  readonly spec: Pick<
    ClusterServiceVersion['spec'],
    'customresourcedefinitions' | 'apiservicedefinitions'
  >;
}

/** One API that a CSV owns, through a CRD or an APIService. */
export interface OwnedApi {
  /** `Kind.version.group`, as `olm.providedAPIs` lists it. */
  readonly id: string;
  readonly kind: string;
  readonly version: string;
  readonly group: string;
  readonly plural: string;
  readonly servedBy: { kind: 'CustomResourceDefinition' | 'APIService'; name: string };
}

/** The APIs that a CSV owns. */
export function ownedApis({ spec }: ApiProvider): OwnedApi[] {
  const crds = (spec.customresourcedefinitions?.owned ?? []).map(({ name, version, kind }) => {
    const [plural = '', ...group] = name.split('.');
    const servedBy = { kind: 'CustomResourceDefinition', name } as const;
    return { kind, version, group: group.join('.'), plural, servedBy };
  });
  const services = (spec.apiservicedefinitions?.owned ?? []).map((api) => {
    const { name: plural, version, kind, group } = api;
    const servedBy = { kind: 'APIService', name: `${version}.${group}` } as const;
    return { kind, version, group, plural, servedBy };
  });
  return [...crds, ...services].map((api) => ({
    ...api,
    id: `${api.kind}.${api.version}.${api.group}`,
  }));
}

/** The APIs that a CSV owns, each once as `Kind.version.group`, sorted. */
export function providedApis(csv: ApiProvider): string[] {
  return sortedSet(ownedApis(csv).map(({ id }) => id));
}

/** The APIs in a group's `olm.providedAPIs` annotation, sorted. */
export function listedApis({ metadata }: OperatorGroup): string[] {
  const listed = metadata.annotations?.[ANNOTATIONS.providedApis] ?? '';
  return sortedSet(listed.split(/[\s,]+/).filter(Boolean));
}

/** What a group should list, given its CSVs. A static group's list reserves APIs, so it stays. */
export function prunedApis(group: OperatorGroup, members: readonly ApiProvider[]): string[] {
  if (group.spec?.staticProvidedAPIs) return listedApis(group);
  const provided = new Set(members.flatMap(providedApis));
  return listedApis(group).filter((api) => provided.has(api));
}

/** `Kind.group`. All versions of a kind are views of the same objects, so they conflict. */
export function withoutVersion(api: string): string {
  return api.split('.').toSpliced(1, 1).join('.');
}

/** The `Kind.group` of each API that a CSV owns: what it can conflict over. */
export function providedKinds(csv: ApiProvider): string[] {
  return sortedSet(providedApis(csv).map(withoutVersion));
}

/** The `Kind.group` of each API that a group lists. */
export function listedKinds(group: OperatorGroup): string[] {
  return sortedSet(listedApis(group).map(withoutVersion));
}

export function sortedSet(values: Iterable<string>): string[] {
  return [...new Set(values)].sort();
}
