import {
  CSV_FINALIZER,
  keyOf,
  kinds,
  LABELS,
  type ClusterServiceVersion,
  type KubeObject,
} from '@olm-ts/api';
import { findObjects, tearDown } from '@olm-ts/applier';
import { setFinalizer, type Watch } from '@olm-ts/controller-kit';
import { SHAREABLE_KINDS, type LeavingCsv } from '@olm-ts/installer';
import { csvCache } from '../runtime/caches.ts';
import type { Runtime } from '../runtime/context.ts';

const OWNER_KINDS = [kinds.ClusterServiceVersion.kind, 'Shared'];

/** Removes what garbage collection cannot, before a CSV goes or after it has gone. */
export async function clearUpAfter(runtime: Runtime, owner: LeavingCsv): Promise<void> {
  const { client, scope, signal } = runtime;
  // The cache of a single install holds only its own namespace.
  const csvs = scope.watchedNamespace ? undefined : () => runtime.cache(csvCache).list();
  await tearDown(client, owner, { csvs, signal });
}

/** Clears up after a CSV, then lets it go. CRDs and their objects stay. */
export async function retireCsv(runtime: Runtime, csv: ClusterServiceVersion): Promise<void> {
  const { client, signal } = runtime;
  const { uid, deletionTimestamp, finalizers = [] } = csv.metadata;
  const held = finalizers.includes(CSV_FINALIZER);
  const remove = () => client.delete(kinds.ClusterServiceVersion, csv.metadata, { uid, signal });
  if (held && !deletionTimestamp) return void (await remove());
  if (!held && deletionTimestamp) return;

  await clearUpAfter(runtime, { ...csv.metadata, csv });
  await (held
    ? setFinalizer(runtime, kinds.ClusterServiceVersion, csv, CSV_FINALIZER, false)
    : remove());
}

/** The key of the CSV that an object's labels name, if that is gone or going. */
function leftBy(
  runtime: Pick<Runtime, 'cache'>,
  { metadata: { labels = {} } }: KubeObject,
): string[] {
  const { [LABELS.owner]: name, [LABELS.ownerNamespace]: namespace } = labels;
  if (!name || !namespace || !OWNER_KINDS.includes(labels[LABELS.ownerKind] ?? '')) return [];
  const csv = runtime.cache(csvCache).get({ name, namespace });
  return csv && !csv.metadata.deletionTimestamp ? [] : [keyOf({ name, namespace })];
}

/** The CSVs that went while no controller ran, and left cluster-scoped objects. */
export async function goneOwners(runtime: Runtime): Promise<string[]> {
  const labelSelector = `${LABELS.ownerKind} in (${OWNER_KINDS.join(',')})`;
  const lists = SHAREABLE_KINDS.map((type) => findObjects(runtime, { type, labelSelector }));
  return (await Promise.all(lists)).flat().flatMap((object) => leftBy(runtime, object));
}

/** Queues each CSV for which a plan still writes after its removal began. Most kinds have no watch. */
export const lateWrites: Watch = (runtime, enqueue) => {
  for (const type of SHAREABLE_KINDS) {
    const stop = runtime.client.onWrite(type, (write) => {
      if ('object' in write) enqueue(leftBy(runtime, write.object));
    });
    runtime.signal.addEventListener('abort', stop, { once: true });
  }
};
