import { kinds } from '@olm-ts/api';
import { installCrds } from '@olm-ts/kube';
import { startOlm } from '@olm-ts/lifecycle';
import type { ClusterTask } from '../cluster/cluster-task.ts';
import { catalogName, type Install } from '../marks.ts';

/** Adds those of OLM's CRDs that the cluster lacks. Existing ones are never changed. */
export async function ensureOlmCrds({ client, signal, step }: ClusterTask): Promise<void> {
  const { olmCrds } = await import('@olm-ts/api/crds');
  const crds = olmCrds();
  const live = await Promise.all(
    crds.map(({ metadata }) =>
      client.get(kinds.CustomResourceDefinition, metadata, { metadataOnly: true, signal }),
    ),
  );
  const missing = crds.filter((_, index) => !live[index]);
  if (missing.length === 0) return;
  step("Adding OLM's CRDs, as the cluster has no OLM");
  await installCrds(client, missing, { signal });
}

/** Reconciles one install in this process while `work` runs, and until the engine has settled. */
export async function withEngine<T>(
  { client, signal }: ClusterTask,
  install: Install,
  work: () => Promise<T>,
): Promise<T> {
  const only = { namespace: install.namespace, catalogSource: catalogName(install) };
  const olm = await startOlm({ client, signal, settings: { only } });
  try {
    const result = await Promise.race([
      work(),
      olm.stopped.then(() => Promise.reject(signal.reason as Error)),
    ]);
    await olm.idle();
    return result;
  } finally {
    await olm.stop();
  }
}
