import { randomUUID } from 'node:crypto';
import { kinds, ownerReferenceTo, type KubeObject } from '@olm-ts/api';
import { runAsLeader } from '@olm-ts/kube';
import { LEASE_NAME } from '@olm-ts/lifecycle';
import type { Connection } from '../../cluster/writes.ts';
import { NAMES } from '../installation.ts';
import { ALLOW_DELETION } from './guard.ts';
import { releaseFinalizers, stopController } from './stop-controller.ts';

/** Whether the manifests' Deployment exists, and is not on its way out. */
export async function isDeployed(
  { client, signal }: Connection,
  namespace: string,
): Promise<boolean> {
  const name = { namespace, name: NAMES.deployment };
  const live = await client.get(kinds.Deployment, name, { signal });
  return live !== undefined && !live.metadata.deletionTimestamp;
}

/** What Helm runs before it deletes a release. It needs no working controller. */
export async function prepareRemoval(connection: Connection, namespace: string): Promise<void> {
  await stopController(connection, namespace);
  await releaseFinalizers(connection);
}

/**
 * What a stopping pod does last. Only if its Deployment has gone does it take the finalizers off:
 * after a restart, an upgrade or scaling to 0, a controller comes back. Tells whether it did.
 */
export async function leaveIfRemoved(connection: Connection, namespace: string): Promise<boolean> {
  const { client, signal } = connection;
  const isRemoved = async () => !(await isDeployed(connection, namespace));
  if (!(await isRemoved())) return false;

  let hasLeft = false;
  // Under the Lease, so that no other replica puts a finalizer back.
  const lease = { namespace, name: LEASE_NAME, identity: `removal_${randomUUID()}`, signal };
  await runAsLeader(client, lease, async (term) => {
    if (!(await isRemoved())) return;
    await releaseFinalizers({ client, signal: term });
    hasLeft = true;
  });
  // A Deployment that is deleted by itself may be about to be made again.
  const service = { namespace, name: NAMES.packageService };
  if (hasLeft && !(await client.get(kinds.Service, service, { signal })) && (await isRemoved()))
    await giveUpAccess(connection, namespace);
  return hasLeft;
}

/** No account can delete all three in turn, so the garbage collector takes two after the role. */
async function giveUpAccess({ client, signal }: Connection, namespace: string): Promise<void> {
  const annotations = { [ALLOW_DELETION]: 'true' };
  const allow = { metadata: { annotations } };
  const role = await client.patch(kinds.ClusterRole, { name: NAMES.clusterRole }, allow, {
    signal,
  });
  const patch = { metadata: { annotations, ownerReferences: [ownerReferenceTo(role)] } };
  for (const [type, name] of [
    [kinds.ServiceAccount, { namespace, name: NAMES.serviceAccount }],
    [kinds.ClusterRoleBinding, { name: NAMES.clusterRoleBinding }],
  ] as const)
    await client.patch<KubeObject>(type, name, patch, { signal });
  await client.delete(kinds.ClusterRole, role.metadata, { signal });
}
