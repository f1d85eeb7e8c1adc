import { networkInterfaces } from 'node:os';
import { isConditionTrue, keyOf, kinds, type OwnerReference } from '@olm-ts/api';
import { toError, type KubeClient } from '@olm-ts/kube';

/** Where the replicas run, and who owns what they create. */
export interface Installation {
  readonly client: KubeClient;
  readonly service: { readonly namespace: string; readonly name: string };
  readonly ownerReferences: OwnerReference[] | undefined;
}

/** Has the API server call the Service, without registering anything. */
export async function probeService(
  { client, service: name }: Pick<Installation, 'client' | 'service'>,
  signal: AbortSignal,
): Promise<{ port: number } | { problem: string }> {
  const service = await client.get(kinds.Service, name, { signal });
  if (!service) return { problem: `Service ${keyOf(name)} does not exist` };
  const port = service.spec?.ports?.[0]?.port ?? 443;
  // The API server proxies only to pods, so here registering is the one way to find out.
  if (service.spec?.type === 'ExternalName') return { port };

  const path = `/api/v1/namespaces/${name.namespace}/services/https:${name.name}:${port}/proxy/healthz`;
  try {
    await client.request({ method: 'GET', path, maxSilenceMs: 5000, signal });
    return { port };
  } catch (error) {
    return { problem: toError(error).message };
  }
}

/** Whether a ready pod other than this one stands behind the Service. */
export async function hasOtherReplica(
  { client, service: name }: Installation,
  signal: AbortSignal,
): Promise<boolean> {
  const matchLabels = (await client.get(kinds.Service, name, { signal }))?.spec?.selector;
  if (!matchLabels) return false;
  const pods = await client.list(kinds.Pod, {
    namespace: name.namespace,
    labelSelector: { matchLabels },
    signal,
  });
  const ownAddresses = Object.values(networkInterfaces()).flatMap((each = []) =>
    each.map(({ address }) => address),
  );
  return pods.some(
    ({ metadata, status }) =>
      !metadata.deletionTimestamp &&
      isConditionTrue(status?.conditions, 'Ready') &&
      !ownAddresses.includes(status?.podIP ?? ''),
  );
}
