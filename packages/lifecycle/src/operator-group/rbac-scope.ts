import {
  kinds,
  LABELS,
  type ClusterRole,
  type ClusterRoleBinding,
  type ResourceType,
} from '@olm-ts/api';
import type { Informer } from '@olm-ts/kube';
import {
  clusterRoleBindingCache,
  clusterRoleCache,
  roleBindingCache,
  roleCache,
} from '../runtime/caches.ts';
import type { Runtime } from '../runtime/context.ts';

/** Roles and bindings, either of the cluster or of namespaces. The two differ only in kind. */
export interface RbacScope {
  readonly roleType: ResourceType<ClusterRole>;
  readonly bindingType: ResourceType<ClusterRoleBinding>;
  readonly roles: Cached<ClusterRole>;
  readonly bindings: Cached<ClusterRoleBinding>;
}

type Cached<T extends ClusterRole> = Pick<Informer<T>, 'get' | 'list' | 'byIndex' | 'onChange'>;

/** A single install's shared caches end at its namespace, and its targets may lie outside. */
const CLONES = { allNamespaces: true, labelSelector: LABELS.copiedFrom };
const clonedRoleCache = { ...roleCache, ...CLONES };
const clonedBindingCache = { ...roleBindingCache, ...CLONES };

/** The target that stands for the whole cluster. */
export const CLUSTER = '';

export function clusterScope(runtime: Runtime): RbacScope {
  return {
    roleType: kinds.ClusterRole,
    bindingType: kinds.ClusterRoleBinding,
    roles: runtime.cache(clusterRoleCache),
    bindings: runtime.cache(clusterRoleBindingCache),
  };
}

export function namespacedScope(runtime: Runtime): RbacScope {
  const { only } = runtime.settings;
  return {
    roleType: kinds.Role,
    bindingType: kinds.RoleBinding,
    roles: runtime.cache(only ? clonedRoleCache : roleCache),
    bindings: runtime.cache(only ? clonedBindingCache : roleBindingCache),
  };
}

export function scopeOf(runtime: Runtime, target: string): RbacScope {
  return target === CLUSTER ? clusterScope(runtime) : namespacedScope(runtime);
}
