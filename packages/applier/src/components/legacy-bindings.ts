import { kinds, type KubeObject, type ResourceType } from '@olm-ts/api';
import { authDelegation, mayAdopt, ownersOf, serversOf } from '@olm-ts/installer';
import type { ComponentWriter } from './write-components.ts';

/**
 * OLM v0 left a webhook server's bindings without labels at times. Where the install's account does
 * not keep them in place, this claims those that exist, so that they go when their owner does.
 */
export async function claimLegacyBindings(writer: ComponentWriter): Promise<void> {
  const { client, install, memory, signal } = writer;
  if (memory.legacyBindingsClaimed || install.webhookDelegation === 'kept') return;
  async function claim(type: ResourceType, { metadata }: KubeObject): Promise<void> {
    const live = await client.get(type, metadata, { signal });
    if (!live || ownersOf(live.metadata, install.owner.kind).length > 0 || !mayAdopt(install, live))
      return;
    await client.patch(type, metadata, { metadata: { labels: metadata.labels } }, { signal });
  }

  for (const server of serversOf(install.csv).filter(({ servesApi }) => !servesApi)) {
    const [delegator, reader] = authDelegation(install.owner, server);
    await claim(kinds.ClusterRoleBinding, delegator);
    await claim(kinds.RoleBinding, reader);
  }
  memory.legacyBindingsClaimed = true;
}
