import { once } from 'node:events';
import { unwatchFile, watchFile } from 'node:fs';
import { readFile } from 'node:fs/promises';
import type { IncomingMessage } from 'node:http';
import { createServer, type Server } from 'node:https';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { createSecureContext } from 'node:tls';
import { recordOf } from '@olm-ts/api';
import { toError } from '@olm-ts/kube';
import type { Logger } from '../runtime.ts';
import type { Handler } from './webhooks.ts';

/** A conversion carries a whole page of a list. */
const MAX_BODY_BYTES = 64 * 2 ** 20;
const RELOAD_INTERVAL_MS = 1000;

/** Where the webhooks answer. */
export interface WebhookServerOptions {
  /** Default 9443. */
  readonly port?: number | undefined;
  /** By default every address. */
  readonly host?: string | undefined;
  /** Holds `tls.crt` and `tls.key`, which are read again when they change. By default where OLM mounts them. */
  readonly certificateDirectory?: string | undefined;
}

export const WEBHOOK_PORT = 9443;

async function* bounded(request: IncomingMessage) {
  let bytes = 0;
  for await (const chunk of request as AsyncIterable<Buffer>) {
    if ((bytes += chunk.length) > MAX_BODY_BYTES) throw new Error('The review is over 64 MiB.');
    yield chunk;
  }
}

async function review(request: IncomingMessage, handler: Handler): Promise<string> {
  const { apiVersion, kind, request: asked } = recordOf(await json(bounded(request)));
  const { uid } = recordOf(asked);
  if (typeof uid !== 'string') throw new Error('This is no AdmissionReview or ConversionReview.');
  return JSON.stringify({
    apiVersion,
    kind,
    response: { uid, ...(await handler(asked as never)) },
  });
}

export async function startWebhookServer(
  handlers: ReadonlyMap<string, Handler>,
  options: WebhookServerOptions,
  log: Logger,
): Promise<Server> {
  const {
    port = WEBHOOK_PORT,
    host,
    certificateDirectory = '/tmp/k8s-webhook-server/serving-certs',
  } = options;
  const files = ['tls.crt', 'tls.key'].map((name) => join(certificateDirectory, name));
  async function readPair() {
    const [cert, key] = await Promise.all(files.map((file) => readFile(file)));
    // Throws for a pair that is half replaced, which must not displace the one that works.
    createSecureContext({ cert, key });
    return { cert, key };
  }
  const pair = await readPair().catch((cause: unknown) => {
    throw new Error(
      `The webhooks have no certificate: ${toError(cause).message}. ` +
        'OLM mounts one. Elsewhere, set webhooks.certificateDirectory, or webhooks: false.',
      { cause },
    );
  });

  const server = createServer(pair, (request, response) => {
    const [path = ''] = (request.url ?? '').split('?');
    const handler = handlers.get(path);
    if (!handler) return void response.writeHead(404).end('No webhook answers here.\n');
    review(request, handler).then(
      (body) => response.writeHead(200, { 'content-type': 'application/json' }).end(body),
      (error: unknown) =>
        response.writeHead(400, { 'content-type': 'text/plain' }).end(toError(error).message),
    );
  });
  // The API server keeps idle connections for 90 s, and does not repeat a call that races their closing.
  server.keepAliveTimeout = 120_000;
  await once(server.listen(port, host), 'listening');

  const reload = () =>
    void readPair().then(
      (renewed) => server.setSecureContext(renewed),
      (err: unknown) => log.warn({ err }, 'the webhooks keep their last certificate'),
    );
  // Polling follows the symbolic link that the kubelet swaps, where a watch would be lost.
  for (const file of files)
    watchFile(file, { interval: RELOAD_INTERVAL_MS, persistent: false }, reload);
  return server.on('close', () => files.forEach((file) => unwatchFile(file, reload)));
}
