import { kinds, LABELS, MANAGED, type KubeObject, type OperatorGroup } from '@olm-ts/api';
import { defineCache } from '@olm-ts/controller-kit';
import { serviceAccountCache } from '../runtime/caches.ts';
import type { Runtime } from '../runtime/context.ts';

const unmanagedAccountCache = defineCache(kinds.ServiceAccount, {
  labelSelector: `${LABELS.managed}!=true`,
  metadataOnly: true,
  transform: ({ apiVersion, kind, metadata: { name, namespace, uid, resourceVersion } }) => ({
    apiVersion,
    kind,
    metadata: { name, namespace, uid, resourceVersion },
  }),
});

/**
 * Returns a function that finds a group's `serviceAccountName` and labels it as managed.
 * `onChange` gets the namespace of each account that appears or goes.
 */
export function watchGroupAccounts(runtime: Runtime, onChange: (namespace: string) => void) {
  const { client, signal } = runtime;
  const managed = runtime.cache(serviceAccountCache);
  const listener = (current?: KubeObject, previous?: KubeObject) => {
    if (current?.metadata.uid !== previous?.metadata.uid) {
      onChange((current ?? previous)?.metadata.namespace ?? '');
    }
  };
  managed.onChange(listener);
  let watchingAll = false;

  return async ({ metadata, spec }: OperatorGroup): Promise<KubeObject | undefined> => {
    if (!spec?.serviceAccountName) return undefined;
    const name = { name: spec.serviceAccountName, namespace: metadata.namespace };
    const known = managed.get(name);
    if (known) return known;
    if (await client.get(kinds.ServiceAccount, name, { signal })) {
      const patch = { metadata: { labels: MANAGED } };
      return client.patch(kinds.ServiceAccount, name, patch, { signal });
    }
    // Every account in the cluster is watched only once a group has had to wait for one.
    if (!watchingAll) runtime.cache(unmanagedAccountCache).onChange(listener);
    watchingAll = true;
    return undefined;
  };
}
