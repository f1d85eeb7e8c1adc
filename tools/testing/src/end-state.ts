import { kinds, v1Kinds } from '@olm-ts/api';

const { Event, Lease, Namespace, Pod, ReplicaSet, Job, ...COMPARED } = kinds;
const INCIDENTAL_FIELD =
  /^(resourceVersion|managedFields|caBundle|clusterIPs?|tls\.(crt|key)|olmCAKey|observedGeneration)$|hash$|^olm\.(fields|admitted-hash)\./i;
/** Times, UIDs (which a name may hold cut short) and hashes. */
const INCIDENTAL_TEXT =
  /\d{4}-\d\d-\d\dT[\d:.]+Z|[\da-f]{8}-[\da-f]{4}-[\da-z-]+|\b[\da-f]{10,}\b|(?<=[-"])[\dA-Za-z]{34,}\b|(?<=ReplicaSet )"[^"]*"/g;

/** A name is cut to make room for its hash, whose length varies. */
const CUT_ID = /-trial\d*-#/g;

function masked(value, id) {
  if (typeof value === 'string')
    return value.replace(INCIDENTAL_TEXT, '#').replaceAll(id, 'ID').replace(CUT_ID, '-ID-#');
  if (Array.isArray(value)) return sorted(value.map((each) => masked(each, id)));
  if (typeof value !== 'object' || value === null) return value;
  const entries = Object.entries(value).filter(([key]) => !INCIDENTAL_FIELD.test(key));
  return Object.fromEntries(
    sorted(entries.map(([key, each]) => [masked(key, id), masked(each, id)])),
  );
}

const sorted = (list) => list.sort((a, b) => (JSON.stringify(a) < JSON.stringify(b) ? -1 : 1));

/** Drops the record of how an object got where it is, which a fault is free to change. */
function withoutHistory(object, liveUids) {
  const { kind, metadata, status } = object;
  delete metadata.generation;
  for (const owner of metadata.ownerReferences ?? []) owner.exists = liveUids.has(owner.uid);
  if (kind === 'ClusterServiceVersion') delete status?.conditions;
  // A conversion deletes any plan that its Subscription happened to make meanwhile. This counts those.
  if (kind === 'Subscription' && !status?.installPlanRef) delete status?.installPlanGeneration;
  if (kind === 'Deployment') delete object.status;
  for (const step of status?.plan ?? []) if (step.status === 'Present') step.status = 'Created';
  return object;
}

export const isStoredBundle = ({ metadata }) => 'olm.stored-bundle' in (metadata.labels ?? {});

/** Whether the garbage collector has yet to deal with an owner that is gone. */
async function hasGarbage(client, objects, liveUids) {
  for (const { metadata } of objects) {
    for (const { kind, name, uid } of metadata.ownerReferences ?? []) {
      if (liveUids.has(uid)) continue;
      const type = kinds[kind] ?? v1Kinds[kind];
      const owner = await client.get(type, {
        name,
        namespace: type.namespaced ? metadata.namespace : undefined,
      });
      if (owner?.metadata.uid !== uid) return true;
    }
  }
  return false;
}

/**
 * Everything that a journey has left on the cluster, in a form that is equal for any two.
 * Undefined while the garbage collector has work left.
 */
export async function endStateOf(client, { id, namespaces, widgetType, otherTypes = [] }) {
  const lists = [...Object.values(COMPARED), widgetType, ...otherTypes].flatMap((type) =>
    type.namespaced
      ? [...namespaces, 'kube-system'].map((namespace) => client.list(type, { namespace }))
      : client.list(type),
  );
  const objects = (await Promise.all(lists))
    .flat()
    // Stored bundles go on a timer.
    .filter((each) => JSON.stringify(each.metadata).includes(id) && !isStoredBundle(each));
  const liveUids = new Set(objects.map(({ metadata }) => metadata.uid));
  if (await hasGarbage(client, objects, liveUids)) return undefined;
  const named = objects.map((each) => [
    masked(`${each.kind} ${each.metadata.namespace ?? ''}/${each.metadata.name}`, id),
    masked(withoutHistory(each, liveUids), id),
  ]);
  const state = {};
  for (const [name, object] of sorted(named)) (state[name] ??= []).push(object);
  return state;
}
