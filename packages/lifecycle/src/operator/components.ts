import {
  keyOf,
  kinds,
  MANAGED_SELECTOR,
  type KubeObject,
  type ObjectName,
  type ResourceType,
} from '@olm-ts/api';
import { defineCache, type CacheDefinition } from '@olm-ts/controller-kit';
import { LABELLED_CACHES } from '../csv/caches.ts';
import * as shared from '../runtime/caches.ts';
import type { Runtime } from '../runtime/context.ts';

const configMapCache = defineCache(kinds.ConfigMap, {
  labelSelector: MANAGED_SELECTOR,
  metadataOnly: true,
  transform: ({ apiVersion, kind, metadata: { annotations, ...metadata } }) => ({
    apiVersion,
    kind,
    metadata,
  }),
});

/** The caches of every kind that can be part of an Operator. */
export const COMPONENT_CACHES = [
  shared.subscriptionCache,
  shared.installPlanCache,
  shared.csvCache,
  shared.namespaceCache,
  ...LABELLED_CACHES,
  configMapCache,
] as CacheDefinition<KubeObject>[];

/**
 * Searches cluster-scoped objects and those of `namespaces`, or with no `namespaces` all objects.
 * Nothing in a namespace is indexed by label or owner, of which a tenant can write any number.
 * With `csv`, the cluster-scoped objects that do not name it as their owner are not searched.
 */
export function findComponents(
  { cache }: Runtime,
  namespaces: readonly string[] | undefined,
  matches: (object: KubeObject) => boolean,
  csv?: ObjectName,
): { type: ResourceType; object: KubeObject }[] {
  // An aggregated API's operator has a binding in kube-system.
  const searched = namespaces ? [...new Set([...namespaces, 'kube-system'])] : [undefined];
  function candidatesIn(definition: CacheDefinition<KubeObject>) {
    const objects = cache(definition);
    if (definition.type.namespaced) return searched.flatMap((namespace) => objects.list(namespace));
    return csv ? objects.byIndex('owningCsv', keyOf(csv)) : objects.list();
  }
  return COMPONENT_CACHES.flatMap((definition) =>
    candidatesIn(definition)
      .filter(matches)
      .map((object) => ({ type: definition.type, object })),
  );
}
