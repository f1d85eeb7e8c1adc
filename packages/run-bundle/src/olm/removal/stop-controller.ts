import { randomUUID } from 'node:crypto';
import {
  CSV_FINALIZER,
  EXTENSION_FINALIZER,
  kinds,
  LABELS,
  ownerReferenceTo,
  v1Kinds,
  type KubeObject,
  type Role,
  type RoleBinding,
} from '@olm-ts/api';
import { ignoring, isNotFound, nameSelector, runAsLeader } from '@olm-ts/kube';
import { LEASE_NAME } from '@olm-ts/lifecycle';
import { certificateSecretName, PACKAGE_API_SERVICE } from '@olm-ts/package-server/names';
import { UNINSTALL_FINALIZER } from '@olm-ts/v0-rules';
import { dropFinalizer, removeAndWait, type Connection } from '../../cluster/cluster-task.ts';
import { isOurs } from '../../cluster/detect-olm.ts';
import { NAMES, PART_OF } from '../installation.ts';
import { ALLOW_DELETION, liftGuard } from './guard.ts';

const PARALLEL_WRITES = 16;

/** Removes our Deployment, and what only its pods used. */
export async function stopController(task: Connection, namespace: string): Promise<void> {
  const { client, signal } = task;
  const name = { namespace, name: NAMES.deployment };
  await liftGuard(task, namespace);
  const deployment = await client.get(kinds.Deployment, name, { signal });
  if (deployment && isOurs(deployment)) {
    await removeAndWait(task, kinds.Deployment, name, 'Foreground');
    // A pod that was just starting has put it back.
    await liftGuard(task, namespace);
  }
  const packageApi = await client.get(kinds.APIService, { name: PACKAGE_API_SERVICE }, { signal });
  if (packageApi?.spec.service?.name === NAMES.packageService) {
    await client.delete(kinds.APIService, packageApi.metadata, { signal });
  }
  for (const { type, object } of await listCopyViewers(task))
    await client.delete(type, object.metadata, { signal });
  await client.delete(kinds.Lease, { namespace, name: LEASE_NAME }, { signal });
  const certificate = { namespace, name: certificateSecretName(NAMES.packageService) };
  await client.delete(kinds.Secret, certificate, { signal });
}

/** With no controller, its finalizers would hang every namespace that has an operator. */
export async function releaseFinalizers(task: Connection): Promise<void> {
  const { client, signal } = task;
  for (const [type, finalizer, labelSelector] of [
    [kinds.Subscription, UNINSTALL_FINALIZER, undefined],
    [kinds.ClusterServiceVersion, CSV_FINALIZER, `!${LABELS.copiedFrom}`],
    [v1Kinds.ClusterExtension, EXTENSION_FINALIZER, undefined],
  ] as const) {
    const options = { labelSelector, metadataOnly: true, signal };
    const objects = await client.list<KubeObject>(type, options).catch(ignoring(isNotFound));
    const queue = (objects ?? []).values();
    // A stopping pod has only its grace period for this.
    const workers = Array.from({ length: PARALLEL_WRITES }, async () => {
      for (const object of queue) await dropFinalizer(task, type, object, finalizer);
    });
    await Promise.all(workers);
  }
}

/** The roles and bindings that let everyone read copied CSVs in protected namespaces. */
export async function listCopyViewers({ client, signal }: Connection) {
  const labelSelector = { matchLabels: PART_OF };
  const options = { labelSelector, fieldSelector: nameSelector(NAMES.copyViewer), signal };
  const lists = [kinds.RoleBinding, kinds.Role].map(async (type) =>
    (await client.list<Role | RoleBinding>(type, options)).map((object) => ({ type, object })),
  );
  return (await Promise.all(lists)).flat();
}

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
export async function prepareRemoval(task: Connection, namespace: string): Promise<void> {
  await stopController(task, namespace);
  await releaseFinalizers(task);
}

/**
 * What a stopping pod does last. Only if its Deployment has gone does it take the finalizers off:
 * after a restart, an upgrade or scaling to 0, a controller comes back. Tells whether it did.
 */
export async function leaveIfRemoved(task: Connection, namespace: string): Promise<boolean> {
  const { client, signal } = task;
  const isRemoved = async () => !(await isDeployed(task, namespace));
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
    await giveUpAccess(task, namespace);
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
