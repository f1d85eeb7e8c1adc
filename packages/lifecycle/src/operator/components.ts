import { kinds, MANAGED_SELECTOR, type KubeObject, type ResourceType } from '@olm-ts/api';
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
 * Nothing is indexed by label or owner, of which a tenant can write any number.
 */
export function findComponents(
  { cache }: Runtime,
  namespaces: readonly string[] | undefined,
  matches: (object: KubeObject) => boolean,
): { type: ResourceType; object: KubeObject }[] {
  // An aggregated API's operator has a binding in kube-system.
  const searched = namespaces ? [...new Set([...namespaces, 'kube-system'])] : [undefined];
  return COMPONENT_CACHES.flatMap((definition) =>
    (definition.type.namespaced ? searched : [undefined])
      .flatMap((namespace) => cache(definition).list(namespace))
      .filter(matches)
      .map((object) => ({ type: definition.type, object })),
  );
}
