import { keyOf, kinds, LABELS, type KubeObject } from '@olm-ts/api';
import { findObjects } from '@olm-ts/applier';
import { SHAREABLE_KINDS } from '@olm-ts/installer';
import { csvCache } from '../runtime/caches.ts';
import type { Runtime } from '../runtime/context.ts';

const OWNER_KINDS = [kinds.ClusterServiceVersion.kind, 'Shared'];

/** The key of the CSV that an object's labels name, if that is gone or going. */
function leftBy(runtime: Runtime, { metadata: { labels = {} } }: KubeObject): string[] {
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

/** Reports each CSV for which a plan still writes after its removal began. Most kinds have no watch. */
export function onLateWrite(runtime: Runtime, enqueue: (key: string) => void): void {
  for (const type of SHAREABLE_KINDS) {
    const stop = runtime.client.onWrite(type, (write) => {
      if ('object' in write) leftBy(runtime, write.object).forEach(enqueue);
    });
    runtime.signal.addEventListener('abort', stop, { once: true });
  }
}
