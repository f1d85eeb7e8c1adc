import { kinds, type ClusterServiceVersion, type KubeObject } from '@olm-ts/api';
import { abandonedConversions, ownedCrdNamesOf } from '@olm-ts/installer/internal';
import type { KubeClient } from '@olm-ts/kube';

/** Frees a leaving operator's CRDs from its converter. Call it while its pods still run. */
export async function releaseConversions(
  client: KubeClient,
  csv: ClusterServiceVersion,
  remaining: readonly ClusterServiceVersion[],
  signal: AbortSignal,
): Promise<void> {
  const type = kinds.CustomResourceDefinition;
  for (const name of ownedCrdNamesOf(csv)) {
    const live: KubeObject | undefined = await client.get(type, { name }, { signal });
    const get = <T>(_: unknown, key: { name: string }) =>
      (key.name === name ? live : undefined) as T;
    if (abandonedConversions(csv, remaining, { get }).length === 0) continue;
    const patch = { spec: { conversion: { strategy: 'None', webhook: null } } };
    await client.patch(type, { name }, patch, { signal });
  }
}
