import { CSV_FINALIZER, kinds, type ClusterServiceVersion } from '@olm-ts/api';
import { tearDown } from '@olm-ts/applier';
import type { ClusterView, LeavingCsv } from '@olm-ts/installer';
import { isOwnedBy } from '@olm-ts/v0-rules';
import { csvCache } from '../runtime/caches.ts';
import type { Runtime } from '../runtime/context.ts';
import { removeAsSeen } from './write-components.ts';

/** Removes what garbage collection cannot, before a CSV goes or after it has gone. */
export async function clearUpAfter(runtime: Runtime, owner: LeavingCsv): Promise<void> {
  const { client, settings, signal } = runtime;
  // The cache of a single install holds only its own namespace.
  const csvs = settings.only ? undefined : () => runtime.cache(csvCache).list();
  await tearDown(client, owner, { csvs, signal });
}

/** Clears up after a CSV, then lets it go. CRDs and their objects stay. */
export async function retireCsv(runtime: Runtime, csv: ClusterServiceVersion): Promise<void> {
  const { client, signal } = runtime;
  const { uid, resourceVersion, deletionTimestamp, finalizers = [] } = csv.metadata;
  const held = finalizers.includes(CSV_FINALIZER);
  const remove = () => client.delete(kinds.ClusterServiceVersion, csv.metadata, { uid, signal });
  if (held && !deletionTimestamp) return void (await remove());
  if (!held && deletionTimestamp) return;

  await clearUpAfter(runtime, { ...csv.metadata, csv });
  if (!held) return void (await remove());
  const metadata = { resourceVersion, finalizers: finalizers.filter((f) => f !== CSV_FINALIZER) };
  await client.patch(kinds.ClusterServiceVersion, csv.metadata, { metadata }, { signal });
}

/** Stops an operator whose APIs belong to another. */
export async function removeDeployments(
  runtime: Runtime,
  { metadata }: ClusterServiceVersion,
  cached: Pick<ClusterView, 'labelledFor'>,
): Promise<void> {
  const owned = cached
    .labelledFor(kinds.Deployment, metadata.namespace)
    .filter((deployment) => isOwnedBy(deployment, metadata));
  await Promise.all(owned.map((deployment) => removeAsSeen(runtime, kinds.Deployment, deployment)));
}
