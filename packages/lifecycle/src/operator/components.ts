import { kinds, MANAGED_SELECTOR, type KubeObject, type ResourceType } from '@olm-ts/api';
import { apiServiceCache, secretCache } from '../csv/caches.ts';
import * as shared from '../runtime/index.ts';

const configMapCache = shared.defineCache(kinds.ConfigMap, {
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
export function watchComponents(runtime: shared.Runtime, onChange: (object: KubeObject) => void) {
  const informers = [
    runtime.cache(shared.subscriptionCache),
    runtime.cache(shared.installPlanCache),
    runtime.cache(shared.csvCache),
    runtime.cache(shared.crdCache),
    runtime.cache(shared.operatorConditionCache),
    runtime.cache(shared.namespaceCache),
    runtime.cache(shared.deploymentCache),
    runtime.cache(shared.serviceCache),
    runtime.cache(shared.serviceAccountCache),
    runtime.cache(shared.roleCache),
    runtime.cache(shared.roleBindingCache),
    runtime.cache(shared.clusterRoleCache),
    runtime.cache(shared.clusterRoleBindingCache),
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
