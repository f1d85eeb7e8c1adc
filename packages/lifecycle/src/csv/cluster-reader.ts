import {
  apiServiceName,
  apiVersionOf,
  isConditionTrue,
  kinds,
  type ClusterServiceVersion,
  type GroupVersionKind,
  type KubeObject,
  type ObjectName,
  type ResourceType,
} from '@olm-ts/api';
import { checkCsv, type ClusterView, type ProxySettings } from '@olm-ts/installer';
import { ApiError, type Informer } from '@olm-ts/kube';
import {
  clusterRoleBindingCache,
  clusterRoleCache,
  crdCache,
  deploymentCache,
  operatorConditionCache,
  roleBindingCache,
  roleCache,
  serviceAccountCache,
  serviceCache,
} from '../runtime/caches.ts';
import type { Runtime } from '../runtime/context.ts';
import * as own from './caches.ts';
import { foreignRbac } from './foreign-rbac.ts';

type AnyInformer = Pick<Informer, 'type' | 'get' | 'list' | 'byIndex' | 'onChange'>;

export interface ReaderHooks {
  /** Called for each cache as it joins the reader. */
  onCache(informer: AnyInformer): void;
  onProxyChange(): void;
}

export type ClusterReader = ReturnType<typeof createClusterReader>;

/** Presents the caches as the installer's `ClusterView`. */
export function createClusterReader(runtime: Runtime, hooks: ReaderHooks) {
  const { client, signal } = runtime;
  const secrets = runtime.cache(own.secretCache);
  const informers: AnyInformer[] = [
    secrets,
    runtime.cache(crdCache),
    runtime.cache(deploymentCache),
    runtime.cache(serviceCache),
    runtime.cache(serviceAccountCache),
    runtime.cache(roleCache),
    runtime.cache(roleBindingCache),
    runtime.cache(clusterRoleCache),
    runtime.cache(clusterRoleBindingCache),
    runtime.cache(operatorConditionCache),
    runtime.cache(own.apiServiceCache),
    runtime.cache(own.mutatingWebhookCache),
    runtime.cache(own.validatingWebhookCache),
  ];
  informers.forEach((informer) => hooks.onCache(informer));
  const byKind = new Map(informers.map((informer) => [informer.type.kind, informer]));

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
    withForeignRbac: foreignRbac(runtime, hooks),

    /** Adds what only requests can tell. Answers that suffice are remembered. */
    async viewFor(csv: ClusterServiceVersion): Promise<ClusterView> {
      const { minKubeVersion, nativeAPIs = [], apiservicedefinitions: apis } = csv.spec;
      if (minKubeVersion && (!serverVersion || checkCsv(csv, { serverVersion }).length > 0)) {
        serverVersion = (await client.serverVersion({ signal })).gitVersion;
      }
      const aggregated = [...(apis?.owned ?? []), ...(apis?.required ?? [])].filter((api) => {
        const live = get(kinds.APIService, { name: apiServiceName(api) });
        return isConditionTrue(live?.status?.conditions, 'Available');
      });
      const served = new Set<GroupVersionKind>();
      for (const api of [...nativeAPIs, ...aggregated]) if (await isServed(api)) served.add(api);
      return { ...cached, serverVersion, serves: (api) => served.has(api) };
    },

    /** OpenShift's cluster-wide proxy. */
    async proxy(): Promise<ProxySettings | undefined> {
      const crd = get(kinds.CustomResourceDefinition, { name: own.PROXY_CRD });
      if (!isConditionTrue(crd?.status?.conditions, 'Established')) return undefined;
      if (!proxies) {
        proxies = runtime.cache(own.proxyCache);
        proxies.onChange(() => hooks.onProxyChange());
      }
      await proxies.start(signal);
      return proxies.get({ name: 'cluster' })?.status;
    },
  };
}
