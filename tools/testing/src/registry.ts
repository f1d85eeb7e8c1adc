import { once } from 'node:events';
import http, { type IncomingMessage, type ServerResponse } from 'node:http';
import https from 'node:https';
import type { AddressInfo } from 'node:net';
import { buffer } from 'node:stream/consumers';
import { digestOf, dockerConfigCredentials } from '@olm-ts/oci';
import { pushImage, type LayerFiles } from '@olm-ts/oci/push';

/** Answers a request itself and returns true, or leaves it to the registry. */
type Interceptor = (request: IncomingMessage, response: ServerResponse) => unknown;

export interface RegistrySettings {
  /** Asks for this login, directly (`basic`) or through a token service (`bearer`). */
  readonly login?: { scheme: 'basic' | 'bearer'; username: string; password: string };
  readonly tls?: { key: string; cert: string; ca: string };
}

const ROUTE = /^\/v2\/(.+)\/(manifests|blobs)\/([^/]+|uploads\/)$/;
const TOKEN = 'granted';

/** A registry in memory, on a loopback port. */
export async function startRegistry({ login, tls }: RegistrySettings = {}) {
  const blobs = new Map<string, Buffer>();
  const tags = new Map<string, string>();
  const basic = `Basic ${btoa(`${login?.username}:${login?.password}`)}`;

  function admit(request: IncomingMessage, response: ServerResponse, url: URL): boolean {
    const { authorization } = request.headers;
    if (url.pathname === '/token') {
      response.writeHead(authorization === basic ? 200 : 401).end(JSON.stringify({ token: TOKEN }));
      return false;
    }
    const bearer = login?.scheme === 'bearer';
    if (!login || authorization === (bearer ? `Bearer ${TOKEN}` : basic)) return true;
    const challenge = bearer ? `Bearer realm="${url.origin}/token",service="test"` : 'Basic';
    response.writeHead(401, { 'www-authenticate': challenge }).end();
    return false;
  }

  async function serve(request: IncomingMessage, response: ServerResponse) {
    const url = new URL(request.url!, `${tls ? 'https' : 'http'}://${request.headers.host}`);
    registry.requests.push(`${request.method} ${url.pathname}`);
    if ((await registry.intercept?.(request, response)) || !admit(request, response, url)) return;
    const [, repository, folder, id = ''] = ROUTE.exec(url.pathname) ?? [];
    if (request.method === 'POST') return response.writeHead(202, { location: url.href }).end();
    if (request.method === 'PUT') {
      // A client breaks off an upload that it finds damaged.
      const body = await buffer(request).catch(() => undefined);
      if (!body) return;
      const { digest } = registry.put(body);
      if (folder === 'manifests') tags.set(`${repository}:${id}`, digest);
      return response.writeHead(201).end();
    }
    const digest = tags.get(`${repository}:${id}`) ?? id;
    const bytes = blobs.get(digest);
    if (!bytes) return response.writeHead(404).end('{"errors":[{"message":"manifest unknown"}]}');
    const start = Number(/\d+/.exec(request.headers.range ?? '')?.[0] ?? 0);
    const headers = { 'docker-content-digest': digest, 'content-length': bytes.length - start };
    response.writeHead(start ? 206 : 200, headers).end(bytes.subarray(start));
  }

  const server = tls ? https.createServer(tls, serve) : http.createServer(serve);
  server.on('connection', () => registry.connections++);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const host = `127.0.0.1:${(server.address() as AddressInfo).port}`;
  const dockerConfig = { auths: login ? { [host]: login } : {} };

  const registry = {
    host,
    /** What a pull secret for this registry holds. */
    dockerConfig,
    /** Pull options that reach this registry and log in to it. */
    options: {
      plainHttp: !tls,
      ca: tls?.ca,
      credentials: dockerConfigCredentials([dockerConfig]),
    },
    /** Each request so far, such as `HEAD /v2/catalog/manifests/latest`. */
    requests: [] as string[],
    connections: 0,
    intercept: undefined as Interceptor | undefined,
    blobs,
    tags,

    /** Pushes a one-layer image as `repository:tag`, and resolves to its whole reference. */
    async add(name: string, files: LayerFiles, labels: Record<string, string> = {}) {
      await pushImage(`${host}/${name}`, { files, config: { Labels: labels } }, registry.options);
      return `${host}/${name}`;
    },

    /** Stores bytes, or a value as JSON, and returns their descriptor. */
    put(content: object) {
      const bytes = Buffer.isBuffer(content) ? content : Buffer.from(JSON.stringify(content));
      blobs.set(digestOf(bytes), bytes);
      return { digest: digestOf(bytes), size: bytes.length };
    },

    /** Stores an image of ready-made layers, bottom first, and returns its reference by digest. */
    addLayers(...layers: Buffer[]) {
      const { digest } = registry.put({
        schemaVersion: 2,
        mediaType: 'application/vnd.oci.image.manifest.v1+json',
        config: registry.put({}),
        layers: layers.map(registry.put),
      });
      return `${host}/layers@${digest}`;
    },

    async stop() {
      server.closeAllConnections();
      await new Promise((resolve) => server.close(resolve));
    },
  };
  return registry;
}
