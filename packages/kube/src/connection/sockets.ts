import type { Agent } from 'node:http';
import { isIP } from 'node:net';
import { checkServerIdentity, type PeerCertificate } from 'node:tls';
import { createAgent, createTrust, trustedCertificates } from '@olm-ts/network';
import { KubeError, toError } from '../errors.ts';
import type { Credentials } from './credentials.ts';
import type { Endpoint } from './endpoint.ts';

/** The connections made with one client certificate. */
export interface Sockets {
  /** Holds requests back once the concurrency limit is reached. */
  readonly queued: Agent;
  readonly unqueued: Agent;
}

/** Shorter than the idle limits of API servers and load balancers, so reuse rarely races a close. */
const IDLE_MS = 30_000;

export async function createSockets(
  { server, proxy, ca, skipTlsVerify, tlsServerName }: Endpoint,
  { cert, key }: Credentials,
  maxSockets: number,
): Promise<Sockets> {
  const url = new URL(server);
  try {
    const options = {
      ...{ keepAlive: true, timeout: IDLE_MS, proxy, rejectUnauthorized: !skipTlsVerify },
      ...(url.protocol === 'https:' && { secureContext: createTrust({ ca, cert, key }) }),
      ...(tlsServerName && expectedName(tlsServerName)),
      // kubectl checks a proxy against the cluster's authority, and offers it the same certificate.
      proxyTrust: () => createTrust({ ca: ca && [...trustedCertificates(), ca], cert, key }),
    };
    return {
      queued: await createAgent(url, { ...options, maxSockets }),
      unqueued: await createAgent(url, options),
    };
  } catch (error) {
    throw new KubeError(
      'BAD_KUBECONFIG',
      `Cannot use the certificate, key or proxy for ${server}: ` +
        `${toError(error).message}. Correct them in your kubeconfig, or log in again.`,
    );
  }
}

/** TLS does not let a client send an address as the server's name. */
function expectedName(name: string) {
  if (!isIP(name)) return { servername: name };
  return {
    servername: '',
    checkServerIdentity: (_: string, peer: PeerCertificate) => checkServerIdentity(name, peer),
  };
}
