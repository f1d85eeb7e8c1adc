// What an admin of one namespace can write to cost the controller memory and time.
import { kinds, MANAGED, typeMeta } from '@olm-ts/api';
import { hasStatus } from '@olm-ts/kube';
import { subscription } from './objects.ts';

const FILLER = 'x'.repeat(250_000);
const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));

/** A range that takes minutes to test a catalog against. */
export const LONG_RANGE = times(130_000, String).join('||');

const POD = {
  metadata: { labels: { app: 'junk' } },
  spec: { nodeSelector: { node: 'none' }, containers: [{ name: 'a', image: 'example.test/a' }] },
};

/** The least that each kind needs, with the labels or fields that get it into a cache. */
const SELECTED = {
  ConfigMap: { metadata: { labels: { 'olm.stored-bundle': '' } } },
  Deployment: { spec: { replicas: 0, selector: { matchLabels: { app: 'junk' } }, template: POD } },
  Event: { reason: 'DisabledCopiedCSVs' },
  NetworkPolicy: { spec: { podSelector: { matchLabels: { app: 'junk' } } } },
  Pod: { metadata: { labels: { 'olm.catalogSource': 'junk' } }, spec: POD.spec },
  Role: {},
  RoleBinding: { roleRef: { apiGroup: kinds.Role.group, kind: 'Role', name: 'junk' } },
  Secret: {},
  Service: { spec: { clusterIP: 'None' } },
  ServiceAccount: {},
};
export const FLOODED_KINDS = Object.keys(SELECTED);

/** An object that claims to be OLM's. */
export function junk(kind, namespace, name, { labels = {}, ...metadata } = {}) {
  const body = SELECTED[kind];
  return {
    ...typeMeta(kinds[kind]),
    ...body,
    ...(kind === 'Event' && { involvedObject: { kind: 'ClusterServiceVersion', namespace, name } }),
    metadata: {
      name,
      namespace,
      labels: { ...MANAGED, ...body.metadata?.labels, ...labels },
      ...metadata,
    },
  };
}

/** Objects of a quarter of a megabyte. Its owner reference holds that, as no cache drops those. */
export function heavyObjects(kind, namespace, count) {
  const owner = { apiVersion: 'example.test/v1', kind: 'Junk', name: FILLER, uid: 'junk' };
  return times(count, (n) => junk(kind, namespace, `heavy-${n}`, { ownerReferences: [owner] }));
}

export function componentLabelled(namespace, operators) {
  const labels = Object.fromEntries(operators.map((name) => [`operators.coreos.com/${name}`, '']));
  return junk('ConfigMap', namespace, 'labelled', { labels });
}

export const manySubscriptions = (namespace, count, spec = {}) =>
  times(count, (n) => subscription(namespace, `many-${n}`, spec));

export const hugeConfig = () => ({ env: [{ name: 'HUGE', value: FILLER }] });

/** Creates objects a few at a time. One that the API server refuses as invalid is passed over. */
export async function createAll(client, objects) {
  const queue = objects.values();
  const work = async () => {
    for (const object of queue) {
      await client.create(object).catch((error) => {
        if (!hasStatus(error, 422)) throw error;
      });
    }
  };
  await Promise.all(times(4, work));
}

/** Everything at once. `spec` names a catalog that the namespace can see. */
export function abuses(namespace, { spec = {}, perKind = 40 } = {}) {
  return [
    subscription(namespace, 'long-range', { ...spec, version: LONG_RANGE }),
    subscription(namespace, 'huge-config', { ...spec, config: hugeConfig() }),
    componentLabelled(
      namespace,
      times(5000, (n) => `junk-${n}.kube-system`),
    ),
    ...manySubscriptions(namespace, 1000, spec),
    ...FLOODED_KINDS.flatMap((kind) => heavyObjects(kind, namespace, perKind)),
  ];
}
