import { kinds, LABELS, type KubeObject, type ObjectName, type ResourceType } from '@olm-ts/api';
import { defineCache } from '@olm-ts/controller-kit';
import type { ClusterView } from '@olm-ts/installer';
import type { Informer } from '@olm-ts/kube';
import type { Runtime } from '../runtime/context.ts';
import type { SecretSummary } from './caches.ts';

/** What the informers hold. Where two hold an object of one name, the first counts. */
export function cachedView(informers: readonly Informer[]): Omit<ClusterView, 'serves'> {
  const byKind = ({ kind }: ResourceType) => informers.filter(({ type }) => type.kind === kind);
  const list = <T extends KubeObject>(type: ResourceType<T>, namespace?: string) =>
    byKind(type).flatMap((cache) => cache.list(namespace) as T[]);
  const get = <T extends KubeObject>(type: ResourceType<T>, name: ObjectName) =>
    byKind(type).flatMap((cache) => cache.get(name) ?? [])[0] as T | undefined;
  return {
    get,
    labelledFor: <T extends KubeObject>(type: ResourceType<T>, namespace: string) =>
      type.namespaced
        ? list(type, namespace)
        : byKind(type).flatMap((cache) => cache.byIndex('ownerNamespace', namespace) as T[]),
    certificate: (name) => get<SecretSummary>(kinds.Secret, name)?.certificate,
    account: (name) => get(kinds.ServiceAccount, name),
    rbac: {
      bindings: (namespace) =>
        list(namespace ? kinds.RoleBinding : kinds.ClusterRoleBinding, namespace),
      rules: (name, namespace) =>
        get(namespace ? kinds.Role : kinds.ClusterRole, { name, namespace })?.rules,
    },
  };
}

const { ServiceAccount, Role, RoleBinding, ClusterRole, ClusterRoleBinding } = kinds;
const FOREIGN_CACHES = [ServiceAccount, Role, RoleBinding, ClusterRole, ClusterRoleBinding].map(
  (type) =>
    defineCache<KubeObject>(type, {
      labelSelector: `${LABELS.managed}!=true`,
      transform(object) {
        const { name, namespace, uid, resourceVersion, ownerReferences } = object.metadata;
        return { ...object, metadata: { name, namespace, uid, resourceVersion, ownerReferences } };
      },
    }),
);

/**
 * Returns a reader of the accounts and RBAC that OLM did not make, with those in `managed`. Any binding
 * meets a requirement, but few CSVs rely on these, so they are watched only from its first call.
 */
export function foreignRbac(
  runtime: Runtime,
  onCache: (cache: Informer) => void,
  managed: readonly Informer[] = [],
) {
  let foreign: Informer[] | undefined;
  return async () => {
    if (!foreign) {
      foreign = FOREIGN_CACHES.map((cache) => runtime.cache(cache));
      foreign.forEach(onCache);
    }
    await Promise.all(foreign.map((cache) => cache.start(runtime.signal)));
    const { account, rbac } = cachedView([...managed, ...foreign]);
    return { account, rbac };
  };
}
