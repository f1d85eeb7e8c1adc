import { once, setMaxListeners } from 'node:events';
import { createServer } from 'node:net';
import { kinds, typeMeta, v1Kinds } from '@olm-ts/api';
import { extensionCrds, olmCrds } from '@olm-ts/api/crds';
import { connect, Informer } from '@olm-ts/kube';
import { DEFAULT_SETTINGS } from '@olm-ts/lifecycle';
import { startSandbox } from '@olm-ts/sandbox';
import { startRegistry } from '@olm-ts/testing/registry';
import { startEngine } from './engine.ts';
import { serveOperatorPods } from './operator-pods.ts';

const WATCHED = [
  kinds.ClusterServiceVersion,
  kinds.CustomResourceDefinition,
  kinds.Deployment,
  kinds.Pod,
  kinds.Service,
  kinds.Subscription,
  kinds.ValidatingWebhookConfiguration,
  v1Kinds.ClusterExtension,
];
const COUNTED = Object.values(kinds).filter((type) => ![kinds.Event, kinds.Lease].includes(type));
const CENSUS_FRESH_MS = 1000;
/** An operator for all namespaces is copied to those of every history on its cluster. */
const MOST_HISTORIES_WITH_COPIES = 12;
/** A kill hits every history on the cluster, and all need time to get somewhere between two. */
const LIFE_PER_HISTORY_MS = 300;

/** Every name in a history holds its id, which tells whose an object or a write is. */
export const historyId = (index) => `hist${String(index).padStart(3, '0')}`;
const idIn = (text) => /hist\d{3}/.exec(text)?.[0];
const idOf = ({ namespace, name, labels } = {}) =>
  idIn(`${name} ${namespace}`) ?? idIn(JSON.stringify(labels));

/** Lists the metadata of everything, by history. Callers who come together share one listing. */
function censusTaker(client) {
  let latest;
  let staleAt = 0;
  async function take() {
    staleAt = Infinity;
    const lists = COUNTED.map((type) => client.list(type, { metadataOnly: true }));
    const objects = (await Promise.all(lists)).flat();
    staleAt = Date.now() + CENSUS_FRESH_MS;
    return objects.map((object) => ({ object, id: idOf(object.metadata) }));
  }
  return async (id) => {
    if (Date.now() > staleAt) latest = take();
    return (await latest).filter((each) => each.id === id).map(({ object }) => object);
  };
}

/** A cluster with a controller, for so many histories at once. Each adds itself to `worlds`. */
export async function startTestbed(histories) {
  const sandbox = await startSandbox({ crds: [...olmCrds(), ...extensionCrds()] });
  const registry = await startRegistry();
  const client = await connect({ kubeconfig: sandbox.kubeconfig, userAgent: 'person' });
  const stopping = new AbortController();
  const { signal } = stopping;
  setMaxListeners(0, signal);
  const worlds = new Map();

  const { namespace } = DEFAULT_SETTINGS;
  await client.create({ ...typeMeta(kinds.Namespace), metadata: { name: namespace } });
  await client.create({
    ...typeMeta(kinds.OLMConfig),
    metadata: { name: 'cluster' },
    spec: { features: { disableCopiedCSVs: histories > MOST_HISTORIES_WITH_COPIES } },
  });

  const caches = {};
  for (const type of WATCHED) {
    caches[type.kind] = new Informer(client, type, { labelSelector: '!olm.copiedFrom' });
    caches[type.kind].onChange((current, previous) =>
      worlds.get(idOf((current ?? previous).metadata))?.emit('change', current, previous),
    );
  }
  await Promise.all(Object.values(caches).map((cache) => cache.start(signal)));

  // Sandboxes share their range of cluster IPs, so each holds a port that is its alone.
  const reservation = createServer().listen(0, '127.0.0.1');
  await once(reservation, 'listening');
  const servicePort = reservation.address().port;
  serveOperatorPods({ client, caches, servicePort, signal });

  const engine = await startEngine(sandbox, {
    registry,
    shortestLifeMs: histories * LIFE_PER_HISTORY_MS,
    onWrite({ method, path, body }, status) {
      // A copy lies in one history's namespace, and is named after the CSV of another.
      const id = idIn(body?.metadata?.name) ?? idIn(path.split('/').reverse());
      const name = method === 'POST' ? `/${body.metadata?.name}` : '';
      worlds.get(id ?? idOf(body?.metadata))?.emit('write', { method, path: path + name, status });
    },
    onLog({ err, key }, message) {
      const text = [message, key, err?.message].filter(Boolean).join(': ');
      const id = idIn(text);
      for (const world of worlds.values()) {
        if (id === world.id || ['killed', 'stopped'].includes(message))
          world.note(`controller: ${text}`);
      }
    },
  });

  return {
    client,
    caches,
    engine,
    registry,
    worlds,
    servicePort,
    /** How many histories want upgrades paused, and the last write that says so. */
    freezes: 0,
    pausing: Promise.resolve(),
    /** By namespace, the only packages that it may have. */
    allowed: new Map(),
    census: censusTaker(client),
    async stop() {
      await engine.stop();
      stopping.abort();
      reservation.close();
      client.close();
      await Promise.all([sandbox.stop(), registry.stop()]);
    },
  };
}
