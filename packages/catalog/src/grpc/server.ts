import { once } from 'node:events';
import { promisify } from 'node:util';
import { Server, ServerCredentials, status } from '@grpc/grpc-js';
import type { handleServerStreamingCall, handleUnaryCall } from '@grpc/grpc-js';
import type { Catalog } from '../catalog.ts';
import { CatalogError } from '../errors.ts';
import { createPacer } from '../pacer.ts';
import { loadProtocol, type RegistryMethod } from './protocol.ts';
import { registryQueries } from './queries.ts';
import { addReflection } from './reflection.ts';

export { loadProtocol };

export interface ServeOptions {
  /** 0 picks a free port. */
  readonly port: number;
  /** All interfaces by default. */
  readonly host?: string;
}

export interface CatalogServer {
  readonly port: number;
  /** Lets calls in progress finish, for up to five seconds. The catalog stays open. */
  close(): Promise<void>;
}

const SERVING = 1;
const GRACE_MS = 5000;

/** Serves a catalog over the registry gRPC API, with health checks and reflection, in plain text. */
export async function serveCatalog(
  catalog: Catalog,
  options: ServeOptions,
): Promise<CatalogServer> {
  const { registry, health } = loadProtocol();
  const server = new Server({ 'grpc.enable_channelz': 0 });
  const handlers = Object.entries(registryQueries(catalog)).map(([name, query]) => {
    const handlerOf = registry.methods[name as RegistryMethod].responseStream ? streaming : unary;
    return [name, handlerOf(query as Query)] as const;
  });
  server.addService(registry.methods, Object.fromEntries(handlers));
  server.addService(health.methods, { Check: unary(() => ({ status: SERVING })) });
  addReflection(server, [registry, health]);

  return {
    port: await listen(server, options),
    async close() {
      const timer = setTimeout(() => server.forceShutdown(), GRACE_MS);
      await new Promise((resolve) => server.tryShutdown(resolve));
      clearTimeout(timer);
    },
  };
}

async function listen(server: Server, { host, port }: ServeOptions): Promise<number> {
  const bind = promisify(server.bindAsync.bind(server));
  try {
    return await bind(`${host ?? '[::]'}:${port}`, ServerCredentials.createInsecure());
  } catch (cause) {
    // Without IPv6, "all interfaces" has another spelling.
    if (!host) return listen(server, { host: '0.0.0.0', port });
    const why = String(cause).includes('EADDRINUSE') ? 'it is in use' : (cause as Error).message;
    const message = `Cannot listen on port ${port}: ${why}. Choose another port.`;
    throw new CatalogError('CATALOG_UNAVAILABLE', message, { cause });
  }
}

type Query = (request: unknown) => unknown;

function failureOf(error: unknown) {
  return { code: status.UNKNOWN, details: (error as Error).message };
}

function unary(query: Query): handleUnaryCall<unknown, unknown> {
  return (call, reply) => {
    Promise.resolve(call.request)
      .then(query)
      .then(
        (answer) => reply(null, answer),
        (error) => reply(failureOf(error)),
      );
  };
}

function streaming(query: Query): handleServerStreamingCall<unknown, unknown> {
  return (call) => {
    const cancellation = new AbortController();
    const { signal } = cancellation;
    call.once('cancelled', () => cancellation.abort());
    const send = async () => {
      const pace = createPacer({ signal });
      for await (const message of query(call.request) as AsyncIterable<unknown>) {
        if (!call.write(message)) await once(call, 'drain', { signal });
        await pace();
      }
      call.end();
    };
    send().catch((error) => call.emit('error', failureOf(error)));
  };
}
