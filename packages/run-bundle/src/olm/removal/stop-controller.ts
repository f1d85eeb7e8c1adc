import {
  CSV_FINALIZER,
  kinds,
  LABELS,
  type KubeObject,
  type Role,
  type RoleBinding,
} from '@olm-ts/api';
import { nameSelector } from '@olm-ts/kube';
import { LEASE_NAME } from '@olm-ts/lifecycle';
import { UNINSTALL_FINALIZER } from '@olm-ts/v0-rules';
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
  for (const { type, object } of await listCopyViewers({ client, signal }))
    await client.delete(type, object.metadata, { signal });
  await client.delete(kinds.Lease, { namespace, name: LEASE_NAME }, { signal });
  const certificate = { namespace, name: certificateSecretName(NAMES.packageService) };
  await client.delete(kinds.Secret, certificate, { signal });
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

/** The roles and bindings that let everyone read copied CSVs in protected namespaces. */
export async function listCopyViewers({ client, signal }: Connection) {
  const labelSelector = { matchLabels: PART_OF };
  const options = { labelSelector, fieldSelector: nameSelector(NAMES.copyViewer), signal };
  const lists = [kinds.RoleBinding, kinds.Role].map(async (type) =>
    (await client.list<Role | RoleBinding>(type, options)).map((object) => ({ type, object })),
  );
  return (await Promise.all(lists)).flat();
}
