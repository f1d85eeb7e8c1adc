import { once } from 'node:events';
import http from 'node:http';
import https from 'node:https';
import type { AddressInfo } from 'node:net';
import { buffer } from 'node:stream/consumers';
import { KubeConfig } from '@kubernetes/client-node';
import { connectWith, type ClientOptions } from '@olm-ts/kube';
import { onTestFinished } from 'vitest';

/**
 * Answers a request itself and returns true, or lets it through. With `lose-reply` the server
 * carries the request out, and the connection then breaks.
 */
type Fault = (
  request: http.IncomingMessage,
  response: http.ServerResponse,
  body: Buffer,
) => boolean | 'lose-reply';

const EXPIRED = { type: 'ERROR', object: { kind: 'Status', code: 410, reason: 'Expired' } };

export const isWatch = ({ url }: { url?: string | undefined }) => /watch=true/.test(url ?? '');

/** A loopback proxy to a real API server, and a client that goes through it, for one test. */
export async function startFaultyProxy(kubeconfig: string, options?: ClientOptions) {
  const target = new KubeConfig();
  target.loadFromFile(kubeconfig);
  const login: https.RequestOptions = {};
  await target.applyToHTTPSOptions(login);
  const agent = new https.Agent({ keepAlive: true });

  const watches = new Map<http.ServerResponse, http.IncomingMessage>();
  const state = {
    fault: undefined as Fault | undefined,
    requests: [] as { url: string; time: number }[],
    connections: 0,
    get openWatches() {
      return watches.size;
    },
    /** Keeps the open watches open, but forwards nothing more until the result is called. */
    holdWatches() {
      const held = [...watches];
      for (const [downstream, upstream] of held) upstream.unpipe(downstream);
      return () => held.forEach(([downstream, upstream]) => upstream.pipe(downstream));
    },
    /** Ends the open watches as the server does once it has dropped their history. */
    expireWatches() {
      state.holdWatches();
      for (const downstream of watches.keys()) downstream.end(`${JSON.stringify(EXPIRED)}\n`);
      watches.clear();
    },
    dropConnections: () => server.closeAllConnections(),
  };

  const server = http.createServer(async (request, response) => {
    const { method, url = '' } = request;
    state.requests.push({ url, time: performance.now() });
    const body = await buffer(request).catch(() => undefined);
    if (!body) return;
    const fault = state.fault?.(request, response, body);
    if (fault === true) return;
    const { host, ...forwarded } = request.headers;
    const headers = { ...login.headers, ...forwarded } as http.OutgoingHttpHeaders;
    const outgoing = https.request(target.getCurrentCluster()!.server + url, {
      ...login,
      agent,
      method,
      headers,
    });
    outgoing.on('error', () => response.destroy());
    outgoing.on('response', (upstream) => {
      if (fault) return void response.destroy();
      response.writeHead(upstream.statusCode!, upstream.headers).flushHeaders();
      upstream.pipe(response);
      if (isWatch(request)) watches.set(response, upstream);
    });
    response.on('close', () => {
      watches.delete(response);
      if (isWatch(request) || !response.writableFinished) outgoing.destroy();
    });
    outgoing.end(body);
  });
  server.on('connection', () => state.connections++);
  await once(server.listen(0, '127.0.0.1'), 'listening');

  const config = new KubeConfig();
  const address = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  config.loadFromClusterAndUser(
    { name: 'proxy', server: address, skipTLSVerify: false },
    { name: 'none' },
  );
  const client = await connectWith(config, options);
  onTestFinished(() => {
    client.close();
    server.close().closeAllConnections();
    agent.destroy();
  });
  return Object.assign(state, { client });
}
