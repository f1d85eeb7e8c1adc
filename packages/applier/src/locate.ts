import {
  gvkOf,
  kinds,
  resourceType,
  type CustomResourceDefinition,
  type KubeObject,
  type Manifest,
  type ResourceType,
} from '@olm-ts/api';
import { isKind } from '@olm-ts/installer';
import type { KubeClient } from '@olm-ts/kube';

/** One object that an install writes. */
export interface PlannedObject {
  readonly object: Manifest;
  /** The name of the CSV that it comes with. */
  readonly resolving: string;
  readonly optional?: boolean | undefined;
}

export interface Located extends PlannedObject {
  /** Undefined if neither the cluster nor the install itself provides the kind. */
  readonly type: ResourceType | undefined;
  /** The install's own CRD for the kind, which must be established first. */
  readonly definedBy?: CustomResourceDefinition;
}

export function objectsOfKind<T extends KubeObject>(
  planned: readonly PlannedObject[],
  type: ResourceType<T>,
): T[] {
  return planned.flatMap(({ object }): T[] =>
    object.apiVersion === type.apiVersion && isKind(object, type) ? [object] : [],
  );
}

/** Finds where a kind is served, counting the CRDs among `planned` as present. */
export function createLocator(
  client: KubeClient,
  planned: readonly PlannedObject[],
  signal: AbortSignal,
) {
  const crds = objectsOfKind(planned, kinds.CustomResourceDefinition);
  const wellKnown: ResourceType[] = Object.values(kinds);

  return async (apiVersion: string, kind: string): Promise<Pick<Located, 'type' | 'definedBy'>> => {
    const { group, version } = gvkOf({ apiVersion, kind });
    const definedBy = crds.find(
      ({ spec }) =>
        spec.group === group &&
        spec.names.kind === kind &&
        spec.versions.some(({ name, served }) => served && name === version),
    );
    if (definedBy) {
      const { scope, names } = definedBy.spec;
      return {
        definedBy,
        type: resourceType(
          apiVersion,
          kind,
          scope === 'Cluster' ? scope : 'Namespaced',
          names.plural,
        ),
      };
    }
    const known = wellKnown.find((type) => type.apiVersion === apiVersion && type.kind === kind);
    return { type: known ?? (await client.discover(apiVersion, kind, { signal })) };
  };
}

export async function locateAll<T extends PlannedObject>(
  client: KubeClient,
  planned: readonly T[],
  signal: AbortSignal,
): Promise<(T & Located)[]> {
  const locate = createLocator(client, planned, signal);
  const located = [];
  for (const each of planned)
    located.push({ ...each, ...(await locate(each.object.apiVersion, each.object.kind)) });
  return located;
}
