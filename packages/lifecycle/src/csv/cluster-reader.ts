import {
  apiVersionOf,
  isConditionTrue,
  kinds,
  type ClusterServiceVersion,
  type GroupVersionKind,
  type KubeObject,
  type ObjectName,
  type ResourceType,
} from '@olm-ts/api';
import type { CacheDefinition, Watchable } from '@olm-ts/controller-kit';
import { checkKubeVersion, type ClusterView, type ProxySettings } from '@olm-ts/installer';
import { ApiError, type Informer } from '@olm-ts/kube';
import { apisToDiscover } from '@olm-ts/v0-rules';
import type { Runtime } from '../runtime/context.ts';
import { COMPONENT_CACHES, PROXY_CRD, proxyCache, secretCache } from './caches.ts';
import { foreignRbac } from './foreign-rbac.ts';

export type ClusterReader = ReturnType<typeof createClusterReader>;

/** Presents the caches as a `ClusterView`. `onCache` is called for each one that it starts late. */
export function createClusterReader(runtime: Runtime, onCache: (cache: Watchable) => void) {
  const { client, signal } = runtime;
  const secrets = runtime.cache(secretCache);
  const byKind = new Map(
    COMPONENT_CACHES.map((cache) => [
      cache.type.kind,
      runtime.cache(cache as CacheDefinition<KubeObject>),
    ]),
  );

  const get = <T extends KubeObject>({ kind }: ResourceType<T>, name: ObjectName) =>
    byKind.get(kind)?.get(name) as T | undefined;
  const list = <T extends KubeObject>({ kind }: ResourceType<T>, namespace?: string) =>
    (byKind.get(kind)?.list(namespace) ?? []) as T[];

  const cached: Omit<ClusterView, 'serves'> = {
    get,
    labelledFor: <T extends KubeObject>(type: ResourceType<T>, namespace: string) =>
      type.namespaced
        ? list(type, namespace)
        : ((byKind.get(type.kind)?.byIndex('ownerNamespace', namespace) ?? []) as T[]),
    certificate: (name) => secrets.get(name)?.certificate,
    account: (name) => get(kinds.ServiceAccount, name),
    rbac: {
      bindings: (namespace) =>
        list(namespace ? kinds.RoleBinding : kinds.ClusterRoleBinding, namespace),
      rules: (name, namespace) =>
        get(namespace ? kinds.Role : kinds.ClusterRole, { name, namespace })?.rules,
    },
  };

  async function isServed(api: GroupVersionKind): Promise<boolean> {
    try {
      return (await client.discover(apiVersionOf(api), api.kind, { signal })) !== undefined;
    } catch (error) {
      // An aggregated API that is down answers 503.
      if (error instanceof ApiError) return false;
      throw error;
    }
  }

  let serverVersion: string | undefined;
  let proxies: Informer<KubeObject & { status?: ProxySettings }> | undefined;

  return {
    cached,
    withForeignRbac: foreignRbac(runtime, { onCache }),

    /** Adds what only requests can tell. Answers that suffice are remembered. */
    async viewFor(csv: ClusterServiceVersion): Promise<ClusterView> {
      if (checkKubeVersion(csv, serverVersion)?.met === false) {
        serverVersion = (await client.serverVersion({ signal })).gitVersion;
      }
      const served = new Set<GroupVersionKind>();
      for (const api of apisToDiscover(csv, cached)) if (await isServed(api)) served.add(api);
      return { ...cached, serverVersion, serves: (api) => served.has(api) };
    },

    /** OpenShift's cluster-wide proxy. */
    async proxy(): Promise<ProxySettings | undefined> {
      const crd = get(kinds.CustomResourceDefinition, { name: PROXY_CRD });
      if (!isConditionTrue(crd?.status?.conditions, 'Established')) return undefined;
      if (!proxies) {
        proxies = runtime.cache(proxyCache);
        onCache(proxies);
      }
      await proxies.start(signal);
      return proxies.get({ name: 'cluster' })?.status;
    },
  };
}
