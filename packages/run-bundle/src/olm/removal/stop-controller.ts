import { kinds, LABELS, type KubeObject, type Role, type RoleBinding } from '@olm-ts/api';
import { CSV_FINALIZER } from '@olm-ts/installer/internal';
import { nameSelector, type KubeClient } from '@olm-ts/kube';
import { LEASE_NAME, UNINSTALL_FINALIZER } from '@olm-ts/lifecycle';
import { certificateSecretName, PACKAGE_API_SERVICE } from '@olm-ts/package-server/names';
import { servesOlmApi } from '../../cluster/home.ts';
import { dropFinalizer, removeAndWait, type Connection } from '../../cluster/writes.ts';
import { isOurs } from '../find-controllers.ts';
import { NAMES, PART_OF } from '../installation.ts';
import { liftGuard } from './guard.ts';

const PARALLEL_WRITES = 16;

/** Removes our Deployment, and what only its pods used. */
export async function stopController(
  { client, signal }: Connection,
  namespace: string,
): Promise<void> {
  const name = { namespace, name: NAMES.deployment };
  await liftGuard(client, namespace, signal);
  const deployment = await client.get(kinds.Deployment, name, { signal });
  if (deployment && isOurs(deployment)) {
    await removeAndWait(client, kinds.Deployment, name, signal, 'Foreground');
    // A pod that was just starting has put it back.
    await liftGuard(client, namespace, signal);
  }
  const packageApi = await client.get(kinds.APIService, { name: PACKAGE_API_SERVICE }, { signal });
  if (packageApi?.spec.service?.name === NAMES.packageService) {
    await client.delete(kinds.APIService, packageApi.metadata, { signal });
  }
  await removeCopyViewers(client, [], signal);
  await client.delete(kinds.Lease, { namespace, name: LEASE_NAME }, { signal });
  await client.delete(
    kinds.Secret,
    { namespace, name: certificateSecretName(NAMES.packageService) },
    { signal },
  );
}

/** With no controller, its finalizers would hang every namespace that has an operator. */
export async function releaseFinalizers(connection: Connection): Promise<void> {
  const { client, signal } = connection;
  if (!(await servesOlmApi(client, signal))) return;
  for (const [type, finalizer, labelSelector] of [
    [kinds.Subscription, UNINSTALL_FINALIZER, undefined],
    [kinds.ClusterServiceVersion, CSV_FINALIZER, `!${LABELS.copiedFrom}`],
  ] as const) {
    const options = { labelSelector, metadataOnly: true, signal };
    const queue = (await client.list<KubeObject>(type, options)).values();
    // A stopping pod has only its grace period for this.
    const workers = Array.from({ length: PARALLEL_WRITES }, async () => {
      for (const object of queue) await dropFinalizer(connection, type, object, finalizer);
    });
    await Promise.all(workers);
  }
}

/** Takes back the right to read copied CSVs in every namespace but those in `keep`. */
export async function removeCopyViewers(
  client: KubeClient,
  keep: readonly string[],
  signal: AbortSignal,
): Promise<void> {
  const fieldSelector = nameSelector(NAMES.copyViewer);
  for (const type of [kinds.RoleBinding, kinds.Role]) {
    for (const { metadata } of await client.list<Role | RoleBinding>(type, {
      labelSelector: { matchLabels: PART_OF },
      fieldSelector,
      signal,
    })) {
      if (!keep.includes(metadata.namespace)) await client.delete(type, metadata, { signal });
    }
  }
}
