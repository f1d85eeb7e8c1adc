import {
  gvkOf,
  kinds,
  typeInCrd,
  type KubeObject,
  type Manifest,
  type ResourceType,
} from '@olm-ts/api';
import { isKind } from '@olm-ts/installer';
import type { Access, PlannedObject } from './objects.ts';

export interface Location {
  /** Undefined if neither the cluster nor the set itself provides the kind. */
  readonly type: ResourceType<Manifest> | undefined;
  /** The name of the set's own CRD for the kind, which must be established first. */
  readonly definedBy?: string;
}

const CRD = kinds.CustomResourceDefinition;

/** The object, if it is a CRD in the version that Kubernetes serves. */
export const asCrd = (object: KubeObject) =>
  object.apiVersion === CRD.apiVersion && isKind(object, CRD) ? object : undefined;

/** Finds where a kind is served, counting the CRDs among `objects` as present. */
export function createLocator({ client, signal }: Access, objects: readonly PlannedObject[]) {
  const crds = objects.flatMap(({ object }) => asCrd(object) ?? []);
  const wellKnown: ResourceType[] = Object.values(kinds);

  return async ({ apiVersion, kind }: Omit<KubeObject, 'metadata'>): Promise<Location> => {
    const { group, version } = gvkOf({ apiVersion, kind });
    const crd = crds.find(
      ({ spec }) =>
        spec.group === group &&
        spec.names.kind === kind &&
        spec.versions.some(({ name, served }) => served && name === version),
    );
    const type = crd
      ? typeInCrd(crd, version)
      : (wellKnown.find((each) => each.apiVersion === apiVersion && each.kind === kind) ??
        (await client.discover(apiVersion, kind, { signal })));
    return { type: type as ResourceType<Manifest> | undefined, definedBy: crd?.metadata.name };
  };
}

/** One after the other, so that each API group is discovered once. */
export async function locateAll<T extends PlannedObject>(access: Access, objects: readonly T[]) {
  const locate = createLocator(access, objects);
  const located: (T & Location)[] = [];
  for (const each of objects) located.push({ ...each, ...(await locate(each.object)) });
  return located;
}
