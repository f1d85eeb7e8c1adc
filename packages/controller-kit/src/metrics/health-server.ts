import { once } from 'node:events';
import { createServer, type Server } from 'node:http';
import type { ControllerMetrics } from './controller-metrics.ts';

/**
 * Serves /metrics, /healthz and /readyz. Neither probe depends on the API server once the process
 * has started: its outage is no reason to restart a pod or to take it out of its Service.
 */
export async function startHealthServer(
  address: { readonly port: number; readonly host?: string },
  { registry }: Pick<ControllerMetrics, 'registry'>,
  isReady: () => boolean,
): Promise<Server> {
  const server = createServer((request, response) => {
    const answer = (status: number, body: string, type = 'text/plain') =>
      response.writeHead(status, { 'content-type': type }).end(body);
    const [path] = (request.url ?? '').split('?');
    if (path === '/metrics') {
      registry.metrics().then(
        (text) => answer(200, text, registry.contentType),
        (error: unknown) => answer(500, String(error)),
      );
    } else if (path === '/readyz' && !isReady()) answer(503, 'starting or stopping\n');
    else if (path === '/readyz' || path === '/healthz') answer(200, 'ok\n');
    else answer(404, 'Try /metrics, /healthz or /readyz.\n');
  });
  await once(server.listen(address), 'listening');
  return server;
}
