import { kinds, MANAGED_SELECTOR, type KubeObject, type ResourceType } from '@olm-ts/api';
import { defineCache } from '@olm-ts/controller-kit';
import { apiServiceCache, secretCache } from '../csv/caches.ts';
import {
  clusterRoleBindingCache,
  clusterRoleCache,
  crdCache,
  csvCache,
  deploymentCache,
  installPlanCache,
  namespaceCache,
  operatorConditionCache,
  roleBindingCache,
  roleCache,
  serviceAccountCache,
  serviceCache,
  subscriptionCache,
} from '../runtime/caches.ts';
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

export interface Typed {
  readonly type: ResourceType;
  readonly object: KubeObject;
}

/**
 * Calls `onChange` with each state of every object that can be part of an Operator, and returns a
 * search of them. Nothing is indexed by label or owner, of which a tenant can write any number.
 */
export function watchComponents(runtime: Runtime, onChange: (object: KubeObject) => void) {
  const informers = [
    runtime.cache(subscriptionCache),
    runtime.cache(installPlanCache),
    runtime.cache(csvCache),
    runtime.cache(crdCache),
    runtime.cache(operatorConditionCache),
    runtime.cache(namespaceCache),
    runtime.cache(deploymentCache),
    runtime.cache(serviceCache),
    runtime.cache(serviceAccountCache),
    runtime.cache(roleCache),
    runtime.cache(roleBindingCache),
    runtime.cache(clusterRoleCache),
    runtime.cache(clusterRoleBindingCache),
    runtime.cache(apiServiceCache),
    runtime.cache(secretCache),
    runtime.cache(configMapCache),
  ];
  for (const informer of informers) {
    informer.onChange((current?: KubeObject, previous?: KubeObject) => {
      if (previous) onChange(previous);
      if (current) onChange(current);
    });
  }

  /** Looks at cluster-scoped objects and those of `homes`, or with no `homes` at all objects. */
  return (homes: readonly string[] | undefined, matches: (object: KubeObject) => boolean) => {
    // An aggregated API's operator has a binding in kube-system.
    const namespaces = homes ? [...new Set([...homes, 'kube-system'])] : [undefined];
    return informers.flatMap((informer): Typed[] =>
      (informer.type.namespaced ? namespaces : [undefined])
        .flatMap((namespace): KubeObject[] => informer.list(namespace))
        .filter(matches)
        .map((object) => ({ type: informer.type, object })),
    );
  };
}
