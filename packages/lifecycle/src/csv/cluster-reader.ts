import {
  apiVersionOf,
  isConditionTrue,
  kinds,
  type ClusterServiceVersion,
  type GroupVersionKind,
  type KubeObject,
} from '@olm-ts/api';
import type { CacheDefinition, Watchable } from '@olm-ts/controller-kit';
import { checkKubeVersion, type ClusterView, type ProxySettings } from '@olm-ts/installer';
import { ApiError, ignoring, type Informer } from '@olm-ts/kube';
import { apisToDiscover } from '@olm-ts/v0-rules';
import type { Runtime } from '../runtime/context.ts';
import { cachedView, foreignRbac } from './cached-view.ts';
import { COMPONENT_CACHES, PROXY_CRD, proxyCache } from './caches.ts';

export type ClusterReader = ReturnType<typeof createClusterReader>;

/** Presents the caches as a `ClusterView`. `onCache` is called for each one that it starts late. */
export function createClusterReader(runtime: Runtime, onCache: (cache: Watchable) => void) {
  const { client, signal } = runtime;
  const informers = COMPONENT_CACHES.map((each) =>
    runtime.cache(each as CacheDefinition<KubeObject>),
  );
  const cached = cachedView(informers);

  // An aggregated API that is down answers 503.
  const unlessRefused = ignoring((error) => error instanceof ApiError);
  const discover = (api: GroupVersionKind) =>
    client.discover(apiVersionOf(api), api.kind, { signal }).catch(unlessRefused);

  let serverVersion: string | undefined;
  let proxies: Informer<KubeObject & { status?: ProxySettings }> | undefined;

  return {
    cached,
    foreignRbac: foreignRbac(runtime, onCache, informers),

    /** Adds what only requests can tell. Answers that suffice are remembered. */
    async viewFor(csv: ClusterServiceVersion): Promise<ClusterView> {
      if (checkKubeVersion(csv, serverVersion)?.met === false) {
        serverVersion = (await client.serverVersion({ signal })).gitVersion;
      }
      const served = new Set<GroupVersionKind>();
      for (const api of apisToDiscover(csv, cached)) if (await discover(api)) served.add(api);
      return { ...cached, serverVersion, serves: (api) => served.has(api) };
    },

    /** OpenShift's cluster-wide proxy. */
    async proxy(): Promise<ProxySettings | undefined> {
      const crd = cached.get(kinds.CustomResourceDefinition, { name: PROXY_CRD });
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
