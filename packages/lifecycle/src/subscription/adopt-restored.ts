import { kinds, labelledOwner, MANAGED, ownerReferenceTo, type ResourceType } from '@olm-ts/api';
import { componentLabels } from '@olm-ts/installer';
import { hasLostOwner, type NamespaceView } from '@olm-ts/v0-rules';
import { csvCache } from '../runtime/caches.ts';
import type { Context } from '../runtime/context.ts';

const ADOPTED: readonly ResourceType[] = [
  kinds.ConfigMap,
  kinds.Deployment,
  kinds.NetworkPolicy,
  kinds.Role,
  kinds.RoleBinding,
  kinds.Secret,
  kinds.Service,
  kinds.ServiceAccount,
];

/** Ties what a restore from backup brought back to its CSV again, since no plan may come to do so. */
export async function adoptRestored(context: Context, view: NamespaceView): Promise<void> {
  const { client, signal } = context;
  const { namespace } = view;
  for (const { subscription, csv } of view.progress) {
    const component = componentLabels(subscription.spec.name, namespace);
    if (!csv || Object.keys(component).length === 0) continue;
    const labelSelector = { matchLabels: { ...MANAGED, ...component } };
    for (const type of ADOPTED) {
      const found = await client.list(type, {
        namespace,
        labelSelector,
        metadataOnly: true,
        signal,
      });
      for (const { metadata } of found.filter(hasLostOwner)) {
        const { resourceVersion } = metadata;
        // In a backup from the middle of an upgrade, some objects are to go with the older CSV.
        const named = labelledOwner(metadata, 'ClusterServiceVersion');
        const owner = (named?.namespace === namespace && context.cache(csvCache).get(named)) || csv;
        const patch = { metadata: { resourceVersion, ownerReferences: [ownerReferenceTo(owner)] } };
        await client.patch(type, metadata, patch, { signal });
      }
    }
  }
}
