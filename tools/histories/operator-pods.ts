import { createServer as createHttpsServer } from 'node:https';
import { createServer } from 'node:net';
import { json } from 'node:stream/consumers';
import { isConditionTrue, kinds, matchesSelector } from '@olm-ts/api';
import { CERTIFICATE_DIRECTORY, LISTENING_PORT, releaseOf } from './bundles.ts';

export const REFUSAL = 'the operator refuses this widget';

export const isServing = (pod) =>
  !pod.metadata.deletionTimestamp && isConditionTrue(pod.status?.conditions, 'Ready');

function convert(release, { objects, desiredAPIVersion }) {
  const unknown = [desiredAPIVersion, ...objects.map(({ apiVersion }) => apiVersion)].find(
    (apiVersion) => !release.served.includes(apiVersion.split('/')[1]),
  );
  if (unknown) {
    return { result: { status: 'Failure', message: `${release.version} lacks ${unknown}` } };
  }
  const [from, to] = desiredAPIVersion.endsWith('/v2')
    ? ['size', 'capacity']
    : ['capacity', 'size'];
  const convertedObjects = objects.map((object) => {
    if (object.apiVersion === desiredAPIVersion) return object;
    const { [from]: value, ...rest } = object.spec ?? {};
    return { ...object, apiVersion: desiredAPIVersion, spec: { ...rest, [to]: value } };
  });
  return { convertedObjects, result: { status: 'Success' } };
}

function answer(release, path, request) {
  if (path === '/convert' && release.converts) return convert(release, request);
  if (path === '/admit' && release.admits) {
    return { allowed: request.object.metadata.name !== 'refused', status: { message: REFUSAL } };
  }
}

/** The process in a pod. It reads its certificate once, from the Secret that the pod mounts. */
async function startProcess(client, pod) {
  const { volumes, containers } = pod.spec;
  const mount = containers[0].volumeMounts?.find((it) => it.mountPath === CERTIFICATE_DIRECTORY);
  const name = volumes?.find((volume) => volume.name === mount?.name)?.secret.secretName;
  const secret = name && (await client.get(kinds.Secret, { ...pod.metadata, name }));
  if (!secret) return undefined;
  const [cert, key] = ['tls.crt', 'tls.key'].map((file) => atob(secret.data[file]));
  return createHttpsServer({ cert, key }, async (incoming, reply) => {
    const review = await json(incoming).catch(() => undefined);
    const response = review && answer(releaseOf(pod), incoming.url.split('?')[0], review.request);
    if (!response) return reply.writeHead(404).end();
    const { apiVersion, kind, request } = review;
    reply.setHeader('content-type', 'application/json');
    reply.end(JSON.stringify({ apiVersion, kind, response: { uid: request.uid, ...response } }));
  });
}

/**
 * Stands in for kube-proxy and for the operators' processes. A sandbox's cluster IPs are on
 * loopback, so each Service gets a listener at its own address, which hands connections to a ready
 * pod that it selects. Connections end with their pod or Service.
 */
export function serveOperatorPods({ client, caches, servicePort, signal }) {
  const processes = new Map();
  const listeners = new Map();
  const connections = new Set();
  let turn = 0;

  function processOf(pod) {
    const { uid } = pod.metadata;
    const started = (processes.get(uid) ?? Promise.resolve())
      .then((running) => running ?? startProcess(client, pod))
      .catch(() => undefined);
    processes.set(uid, started);
    return started;
  }

  function disconnect({ metadata: { uid } }) {
    for (const { socket, through } of connections) if (through.includes(uid)) socket.destroy();
  }

  async function route(socket, serviceName) {
    socket.on('error', () => undefined);
    const { metadata, spec } = caches.Service.get(serviceName) ?? {};
    const port = spec?.ports.find((each) => each.port === servicePort);
    const pods = caches.Pod.list(serviceName.namespace)
      .filter(isServing)
      .filter((pod) => matchesSelector({ matchLabels: spec?.selector }, pod.metadata.labels));
    const pod = port?.targetPort === LISTENING_PORT && pods[turn++ % pods.length];
    if (!pod) return socket.destroy();
    const connection = { socket, through: [metadata.uid, pod.metadata.uid] };
    connections.add(connection);
    socket.on('close', () => connections.delete(connection));
    const server = await processOf(pod);
    if (server && !socket.destroyed) server.emit('connection', socket);
    else socket.destroy();
  }

  caches.Pod.onChange((pod, previous) => {
    if (pod && isServing(pod)) return void processOf(pod);
    disconnect(pod ?? previous);
    processes.delete((pod ?? previous).metadata.uid);
  });

  caches.Service.onChange((service, previous) => {
    if (service?.metadata.uid === previous?.metadata.uid) return;
    if (previous) {
      listeners.get(previous.metadata.uid)?.close();
      disconnect(previous);
    }
    if (!service?.spec.selector) return;
    const listener = createServer((socket) => void route(socket, service.metadata));
    listeners.set(service.metadata.uid, listener.listen(servicePort, service.spec.clusterIP));
  });

  signal.addEventListener('abort', () => {
    for (const listener of listeners.values()) listener.close();
    for (const { socket } of connections) socket.destroy();
  });
}
