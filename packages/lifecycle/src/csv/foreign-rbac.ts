import { kinds, LABELS, type KubeObject, type ResourceType } from '@olm-ts/api';
import { defineCache } from '@olm-ts/controller-kit';
import type { ClusterView } from '@olm-ts/installer';
import type { Informer } from '@olm-ts/kube';
import type { Runtime } from '../runtime/context.ts';

function foreign<T extends KubeObject>(type: ResourceType<T>) {
  return defineCache(type, {
    labelSelector: `${LABELS.managed}!=true`,
    transform: (object): T => {
      const { name, namespace, uid, resourceVersion, ownerReferences } = object.metadata;
      return { ...object, metadata: { name, namespace, uid, resourceVersion, ownerReferences } };
    },
  });
}

const accountCache = foreign(kinds.ServiceAccount);
const roleCache = foreign(kinds.Role);
const roleBindingCache = foreign(kinds.RoleBinding);
const clusterRoleCache = foreign(kinds.ClusterRole);
const clusterRoleBindingCache = foreign(kinds.ClusterRoleBinding);

/**
 * Returns a function that adds to a view the accounts and RBAC that OLM did not make. Any binding
 * meets a requirement, but few CSVs rely on these, so they are watched only from its first call.
 */
export function foreignRbac(
  runtime: Runtime,
  hooks: { onCache(cache: Pick<Informer, 'type' | 'list' | 'onChange'>): void },
) {
  let watching = false;

  return async (view: ClusterView): Promise<ClusterView> => {
    const accounts = runtime.cache(accountCache);
    const roles = runtime.cache(roleCache);
    const bindings = runtime.cache(roleBindingCache);
    const clusterRoles = runtime.cache(clusterRoleCache);
    const clusterBindings = runtime.cache(clusterRoleBindingCache);
    const informers = [accounts, roles, bindings, clusterRoles, clusterBindings];
    if (!watching) informers.forEach((informer) => hooks.onCache(informer));
    watching = true;
    await Promise.all(informers.map((informer) => informer.start(runtime.signal)));

    return {
      ...view,
      account: (name) => view.account(name) ?? accounts.get(name),
      rbac: {
        bindings: (namespace) => [
          ...view.rbac.bindings(namespace),
          ...(namespace ? bindings.list(namespace) : clusterBindings.list()),
        ],
        rules: (name, namespace) =>
          view.rbac.rules(name, namespace) ??
          (namespace ? roles : clusterRoles).get({ name, namespace })?.rules,
      },
    };
  };
}
