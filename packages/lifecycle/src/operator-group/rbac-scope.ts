import { LABELS, type ClusterRole, type ClusterRoleBinding, type ResourceType } from '@olm-ts/api';
import type { Informer } from '@olm-ts/kube';
import { CLUSTER, type OwnRbac } from '@olm-ts/tenancy';
import {
  clusterRoleBindingCache,
  clusterRoleCache,
  roleBindingCache,
  roleCache,
} from '../runtime/caches.ts';
import type { Runtime } from '../runtime/context.ts';

/** Roles and bindings, either of the cluster or of namespaces. The two differ only in kind. */
interface RbacScope {
  readonly roles: Cached<ClusterRole>;
  readonly bindings: Cached<ClusterRoleBinding>;
}

type Cached<T extends ClusterRole> = Pick<Informer<T>, 'list' | 'byIndex' | 'onChange'> & {
  readonly type: ResourceType<T>;
};

/** A single install's shared caches end at its namespace, and its targets may lie outside. */
const CLONES = { allNamespaces: true, labelSelector: LABELS.copiedFrom };
const clonedRoleCache = { ...roleCache, ...CLONES };
const clonedBindingCache = { ...roleBindingCache, ...CLONES };

export function namespacedRbac({ cache, scope }: Runtime): RbacScope {
  return scope.watchedNamespace
    ? { roles: cache(clonedRoleCache), bindings: cache(clonedBindingCache) }
    : { roles: cache(roleCache), bindings: cache(roleBindingCache) };
}

export function rbacOf(runtime: Runtime, target: string): RbacScope {
  if (target !== CLUSTER) return namespacedRbac(runtime);
  return {
    roles: runtime.cache(clusterRoleCache),
    bindings: runtime.cache(clusterRoleBindingCache),
  };
}

export function ownRbac({ cache }: Runtime, namespace: string): OwnRbac {
  return {
    roles: cache(roleCache).list(namespace),
    bindings: cache(roleBindingCache).list(namespace),
  };
}
