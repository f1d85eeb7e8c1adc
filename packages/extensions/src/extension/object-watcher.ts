import { getOrCreate, gvkOf, V1_LABELS, v1Kinds, type KubeObject } from '@olm-ts/api';
import { defineCache, type CacheDefinition, type Watchable } from '@olm-ts/controller-kit';
import { servesKind } from '@olm-ts/installer';
import type { Informer } from '@olm-ts/kube';
import { COMPONENT_CACHES, crdCache } from '@olm-ts/lifecycle/shared';
import type { ObjectRef } from '@olm-ts/v1-rules';
import type { Context } from '../context.ts';

export type ObjectWatcher = ReturnType<typeof createObjectWatcher>;

const labelSelector = `${V1_LABELS.ownerKind}=${v1Kinds.ClusterExtension.kind}`;
const typeKey = ({ apiVersion, kind }: Omit<ObjectRef, 'name'>) => `${apiVersion} ${kind}`;

/**
 * Watches the kinds that extensions have objects of. Those that v0's controllers do not watch
 * already get a cache of metadata, from the first bundle that ships one. `onCache` hears of it.
 */
export function createObjectWatcher(context: Context, onCache: (cache: Watchable) => void) {
  const { client, signal } = context;
  const crds = context.cache(crdCache);
  const informers = new Map<string, Informer>(
    COMPONENT_CACHES.map((each) => [
      typeKey(each.type),
      context.cache(each as CacheDefinition<KubeObject>),
    ]),
  );
  const unserved = new Set<string>();
  const isDefined = (ref: ObjectRef) => crds.list().some((crd) => servesKind(crd, gvkOf(ref)));

  async function watchKind(ref: ObjectRef): Promise<void> {
    const key = typeKey(ref);
    if (!informers.has(key)) {
      if (unserved.has(key) && !isDefined(ref)) return;
      const type = await client.discover(ref.apiVersion, ref.kind, { signal });
      if (!type) return void unserved.add(key);
      getOrCreate(informers, key, () => {
        const informer = context.cache(defineCache(type, { labelSelector, metadataOnly: true }));
        onCache(informer);
        return informer;
      });
    }
    await informers.get(key)?.start(signal);
  }

  return {
    /** Whether a CRD serves the object's kind. Discovery learns of that a moment later. */
    isDefined,
    /** Resolves once `get` knows each of these objects whose kind the cluster serves. */
    async watch(refs: readonly ObjectRef[]): Promise<void> {
      await Promise.all(
        [...new Map(refs.map((ref) => [typeKey(ref), ref])).values()].map(watchKind),
      );
    },
    get: (ref: ObjectRef) => informers.get(typeKey(ref))?.get(ref),
  };
}
