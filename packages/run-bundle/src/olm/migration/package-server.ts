import { CSV_FINALIZER, kinds, labelledOwner, LABELS, type ObjectName } from '@olm-ts/api';
import { pause, waitFor } from '@olm-ts/kube';
import { certificateSecretName, PACKAGE_API_SERVICE } from '@olm-ts/package-server/names';
import { dropFinalizer, untilGone, type ClusterTask } from '../../cluster/cluster-task.ts';
import { NAMES } from '../installation.ts';

/** Keeps the garbage collector from upstream's package server while the APIService points at it. */
const HOLD = 'olm-ts.dev/migration';
const API_SERVICE = { name: PACKAGE_API_SERVICE };
const CSV = kinds.ClusterServiceVersion;

export function packageServerName(namespace: string): Required<ObjectName> {
  return { namespace, name: 'packageserver' };
}

/** Leaves upstream's package server serving, as a CSV that no controller will install again. */
export async function retirePackageServer(task: ClusterTask, namespace: string): Promise<void> {
  const { client, signal } = task;
  const name = packageServerName(namespace);
  const api = await client.get(kinds.APIService, API_SERVICE, { signal });
  // These labels would have the APIService deleted with the CSV.
  if (api && labelledOwner(api.metadata, CSV.kind)) {
    const owner = [LABELS.owner, LABELS.ownerKind, LABELS.ownerNamespace];
    const labels = Object.fromEntries(owner.map((label) => [label, null]));
    await client.patch(kinds.APIService, API_SERVICE, { metadata: { labels } }, { signal });
  }
  const csv = await client.get(CSV, name, { metadataOnly: true, signal });
  if (!csv || csv.metadata.deletionTimestamp) return;
  const finalizers = [...new Set([...(csv.metadata.finalizers ?? []), CSV_FINALIZER, HOLD])];
  await client.patch(CSV, name, { metadata: { finalizers } }, { signal });
  await client.delete(CSV, name, { signal });
}

/** Points the APIService at our server in one write, once the API server can reach that. */
export async function repointPackageApi(task: ClusterTask, namespace: string): Promise<void> {
  const { client, signal } = task;
  const service = { namespace, name: NAMES.packageService };
  const api = await client.get(kinds.APIService, API_SERVICE, { signal });
  if (!api || api.spec.service?.name === service.name) return;

  const { probeService } = await import('@olm-ts/package-server');
  const certificate = { namespace, name: certificateSecretName(service.name) };
  const secret = await waitFor(client, kinds.Secret, certificate, Boolean, { signal });
  let probe = await probeService({ client, service }, signal);
  for (let attempt = 1; 'problem' in probe; attempt++) {
    // A Service takes a moment to learn of a ready pod, which is no news.
    if (attempt > 5) task.retrying(probe.problem);
    await pause(1000, signal);
    probe = await probeService({ client, service }, signal);
  }
  const patch = {
    metadata: { ownerReferences: secret?.metadata.ownerReferences ?? null },
    spec: { service: { ...service, port: probe.port }, caBundle: secret?.data?.['ca.crt'] },
  };
  await client.patch(kinds.APIService, API_SERVICE, patch, { signal });
}

/** Lets the retired CSV go with its pods. Without a controller, its other finalizer must go too. */
export async function releasePackageServer(
  task: ClusterTask,
  namespace: string,
  { hasController }: { hasController: boolean },
): Promise<void> {
  const { client, signal } = task;
  const csv = await client.get(CSV, packageServerName(namespace), { metadataOnly: true, signal });
  if (!csv) return;
  await dropFinalizer(task, CSV, csv, HOLD);
  if (hasController || !csv.metadata.deletionTimestamp) return;
  await dropFinalizer(task, CSV, csv, CSV_FINALIZER);
  await untilGone(task, CSV, csv);
}
