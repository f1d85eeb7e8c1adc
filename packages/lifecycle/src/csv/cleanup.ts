import {
  CSV_FINALIZER,
  keyOf,
  kinds,
  LABELS,
  type ClusterServiceVersion,
  type KubeObject,
  type ResourceType,
} from '@olm-ts/api';
import { findObjects, tearDown } from '@olm-ts/applier';
import { defineCache, setFinalizer, type Watch } from '@olm-ts/controller-kit';
import { SHAREABLE_KINDS, type LeavingCsv } from '@olm-ts/installer';
import {
  clusterRoleBindingCache,
  clusterRoleCache,
  crdCache,
  csvCache,
} from '../runtime/caches.ts';
import type { Runtime } from '../runtime/context.ts';
import { apiServiceCache } from './caches.ts';

const OWNER_KINDS = [kinds.ClusterServiceVersion.kind, 'Shared'];

const OWNED = `${LABELS.ownerKind} in (${OWNER_KINDS.join(',')})`;

/** What an older OLM left without `olm.managed`, which on most clusters is nothing. */
const LEGACY_CACHES = [kinds.ClusterRole, kinds.ClusterRoleBinding].map((type) =>
  defineCache<KubeObject>(type, {
    labelSelector: `${OWNED},${LABELS.managed}!=true`,
    metadataOnly: true,
  }),
);

/**
 * The kinds that grow with the number of operators, from caches. A server reads all of a kind to
 * answer one search, so searching it for each of many upgrades would take quadratic time.
 */
async function cachedKinds({ cache, signal }: Runtime) {
  const legacy = LEGACY_CACHES.map((each) => cache(each));
  await Promise.all(legacy.map((each) => each.start(signal)));
  const caches = [
    cache(clusterRoleCache),
    cache(clusterRoleBindingCache),
    cache(apiServiceCache),
    ...legacy,
  ];
  return ({ kind, group, plural }: ResourceType) => {
    // Only OpenShift has the console's kinds.
    const isCustom = group !== '' && !group.endsWith('.k8s.io');
    if (isCustom && !cache(crdCache).get({ name: `${plural}.${group}` })) return [];
    const holders = caches.filter(({ type }) => type.kind === kind);
    return holders.length > 0 ? holders.flatMap<KubeObject>((each) => each.list()) : undefined;
  };
}

/**
 * Removes what garbage collection cannot, before a CSV goes or after it has gone. Only an upgrade
 * searches caches: the operator's last removal asks the server, and finds what earlier ones left.
 */
export async function clearUpAfter(
  runtime: Runtime,
  owner: LeavingCsv,
  isReplaced: boolean,
): Promise<void> {
  const { client, scope, signal } = runtime;
  // The cache of a single install holds only its own namespace.
  const csvs = scope.watchedNamespace ? undefined : () => runtime.cache(csvCache).list();
  const cached = csvs && isReplaced ? await cachedKinds(runtime) : undefined;
  await tearDown(client, owner, { csvs, cached, signal });
}

/** Clears up after a CSV, then lets it go. CRDs and their objects stay. */
export async function retireCsv(
  runtime: Runtime,
  csv: ClusterServiceVersion,
  isReplaced: boolean,
): Promise<void> {
  const { client, signal } = runtime;
  const { uid, deletionTimestamp, finalizers = [] } = csv.metadata;
  const held = finalizers.includes(CSV_FINALIZER);
  const remove = () => client.delete(kinds.ClusterServiceVersion, csv.metadata, { uid, signal });
  if (held && !deletionTimestamp) return void (await remove());
  if (!held && deletionTimestamp) return;

  await clearUpAfter(runtime, { ...csv.metadata, csv }, isReplaced);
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
  const lists = SHAREABLE_KINDS.map((type) => findObjects(runtime, { type, labelSelector: OWNED }));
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
