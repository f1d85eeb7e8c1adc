import http from 'node:http';
import https from 'node:https';
import { createSecureContext, type SecureContext } from 'node:tls';
import { getProxyForUrl } from 'proxy-from-env';
import { KubeError, toError } from '../errors.ts';
import type { Credentials } from './credentials.ts';
import type { Endpoint } from './endpoint.ts';

/** The connections made with one client certificate. */
export interface Sockets {
  /** Holds requests back once the concurrency limit is reached. */
  readonly queued: http.Agent;
  readonly unqueued: http.Agent;
  readonly secureContext: SecureContext;
}

/** Shorter than the idle limits of API servers and load balancers, so reuse rarely races a close. */
const IDLE_MS = 30_000;
const LOOPBACK = /^(localhost|127(\.\d+){3}|\[::1\])$/;

export async function createSockets(
  endpoint: Endpoint,
  { cert, key }: Credentials,
  maxSockets: number,
): Promise<Sockets> {
  try {
    const createAgent = await agentFactory(endpoint);
    return {
      queued: createAgent({ keepAlive: true, timeout: IDLE_MS, maxSockets }),
      unqueued: createAgent({ keepAlive: true, timeout: IDLE_MS }),
      secureContext: createSecureContext({ ca: endpoint.ca, cert, key }),
    };
  } catch (error) {
    throw new KubeError(
      'BAD_KUBECONFIG',
      `Cannot use the certificate, key or proxy for ${endpoint.server}: ` +
        `${toError(error).message}. Correct them in your kubeconfig, or log in again.`,
    );
  }
}

type AgentFactory = (options: http.AgentOptions) => http.Agent;

async function agentFactory({ server, proxyUrl }: Endpoint): Promise<AgentFactory> {
  const { hostname, protocol } = new URL(server);
  const proxy = proxyUrl ?? (LOOPBACK.test(hostname) ? '' : getProxyForUrl(server));
  if (proxy.startsWith('socks')) {
    const { SocksProxyAgent } = await import('socks-proxy-agent');
    // That agent would apply `timeout` to quiet watches too.
    return ({ timeout, ...options }) => new SocksProxyAgent(proxy, options);
  }
  if (proxy) {
    const { HttpsProxyAgent } = await import('https-proxy-agent');
    return (options) => new HttpsProxyAgent(proxy, options);
  }
  return (options) => new (protocol === 'http:' ? http : https).Agent(options);
}
