import { getOrCreate, keyOf, type KubeObject, type ResourceType } from '@olm-ts/api';
import { defineCache } from '../cache-set.ts';
import type { CacheDefinition } from '../runtime.ts';
import type { KindController } from './definition.ts';

/** Marks what an operator owns, so that it caches none of the kind's other objects. */
export const OWNER_LABEL = 'olm-ts.dev/operator';

type Definition = CacheDefinition<KubeObject>;

/** The caches of one kind: one for each target namespace, or one for all under `''`. */
export type KindCaches = ReadonlyMap<string, Definition>;

export const cacheFor = (caches: KindCaches, namespace = '') =>
  caches.get(namespace) ?? caches.get('');

/** Declares what a controller caches. Controllers that share `known` share their watches. */
export function defineCaches(
  controller: KindController,
  operator: string,
  targets: readonly string[],
  known: Map<string, Definition>,
) {
  const { for: primary, owns = [], watches = [] } = controller;
  // The owners of a whole cluster may have their objects anywhere.
  const namespacesOf = (type: ResourceType) =>
    type.namespaced && primary.namespaced && targets.length > 0 ? targets : [''];

  function cachesOf(
    type: ResourceType,
    use: string,
    options: Omit<Definition, 'type'>,
  ): KindCaches {
    const cacheIn = (namespace: string) =>
      getOrCreate(known, `${use} ${type.apiVersion} ${type.kind} ${namespace}`, () =>
        defineCache(type, { ...options, namespace, share: 'unlimited' }),
      );
    return new Map(namespacesOf(type).map((namespace) => [namespace, cacheIn(namespace)]));
  }

  // Each reference has an index, named by its place in `watches`.
  const indexes = watches.flatMap((watched, place) => {
    if (!('named' in watched)) return [];
    const keysOf = (object: KubeObject) => {
      const namespace = watched.kind.namespaced ? object.metadata.namespace : undefined;
      return [watched.named(object) ?? []].flat().map((name) => keyOf({ namespace, name }));
    };
    return [[String(place), keysOf] as const];
  });
  const labelSelector = `${OWNER_LABEL}=${operator}`;
  return {
    primary: cachesOf(primary, 'for', { indexes: Object.fromEntries(indexes) }),
    owned: owns.map((type) => ({ type, caches: cachesOf(type, 'owns', { labelSelector }) })),
    watched: watches.map((watched) => {
      const use = 'named' in watched ? 'named' : 'map';
      return { watched, caches: cachesOf(watched.kind, use, { metadataOnly: use === 'named' }) };
    }),
  };
}

export type ControllerCaches = ReturnType<typeof defineCaches>;
