import http from 'node:http';
import https from 'node:https';
import { Readable } from 'node:stream';
import { createAgent, createTrust, proxyFor, trustedCertificates } from '@olm-ts/network';
import { OciError } from '../errors.ts';
import type { PullOptions } from '../options.ts';
import { guardedLookup, refusalOf, refusedKinds, type AddressKind } from './address-guard.ts';
import { connectionError, type HttpResponse } from './failures.ts';

export interface HttpRequest {
  readonly method: 'GET' | 'HEAD' | 'POST' | 'PUT';
  readonly url: URL;
  readonly headers?: Readonly<Record<string, string>>;
  /** A function gives a stream, anew for each time that the request is sent. */
  readonly body?: Uint8Array | string | (() => AsyncIterable<Uint8Array> | Iterable<Uint8Array>);
}

export interface Connection extends PullOptions {
  readonly registryHost: string;
}

const CONNECT_TIMEOUT_MS = 10_000;
const SILENCE_TIMEOUT_MS = 30_000;
/** A registry may copy a large layer within its storage before it answers. */
const COMMIT_TIMEOUT_MS = 600_000;
const MAX_REDIRECTS = 10;

// One pool for each set of rules, so that no request borrows a socket that it could not have opened.
const agents = new Map<string, http.Agent>();

async function agentFor(
  url: URL,
  refused: readonly AddressKind[],
  { ca, skipTlsVerify = false }: Connection,
): Promise<http.Agent> {
  const proxy = proxyFor(url);
  const key = [url.protocol, proxy, skipTlsVerify, ca, ...refused].join(' ');
  let agent = agents.get(key);
  if (!agent) {
    const secureContext = ca ? createTrust({ ca: [...trustedCertificates(), ca] }) : undefined;
    agent = await createAgent(url, {
      ...{ keepAlive: true, timeout: SILENCE_TIMEOUT_MS, lookup: guardedLookup(refused) },
      ...{ proxy, secureContext, rejectUnauthorized: !skipTlsVerify },
      proxyTrust: () => secureContext ?? createTrust(),
    });
    agents.set(key, agent);
  }
  return agent;
}

async function sendOnce(request: HttpRequest, connection: Connection): Promise<HttpResponse> {
  const { url, method, body } = request;
  const { signal, guardAddresses, registryHost } = connection;
  const refused = guardAddresses ? refusedKinds(url, registryHost) : [];
  const refusal = refusalOf(url.host, url.hostname, refused);
  if (refusal) throw refusal;

  const options: https.RequestOptions = {
    method,
    headers: { 'user-agent': 'olm-ts', ...request.headers },
    agent: await agentFor(url, refused, connection).catch((error: unknown) => {
      throw new OciError('REGISTRY_UNREACHABLE', `${(error as Error).message}. Correct it.`);
    }),
    signal,
    timeout: CONNECT_TIMEOUT_MS,
  };
  return new Promise((resolve, reject) => {
    const outgoing = (url.protocol === 'https:' ? https : http).request(url, options, (message) =>
      resolve({ url, status: message.statusCode ?? 0, message }),
    );
    outgoing.setTimeout(SILENCE_TIMEOUT_MS, () =>
      outgoing.destroy(Object.assign(new Error('no answer in time'), { code: 'ETIMEDOUT' })),
    );
    outgoing.on('error', (error) =>
      reject(signal?.aborted ? (signal.reason as Error) : connectionError(url, error)),
    );
    if (typeof body === 'function') streamBody(body(), outgoing, reject);
    else outgoing.end(body);
  });
}

function streamBody(
  bytes: AsyncIterable<Uint8Array> | Iterable<Uint8Array>,
  outgoing: http.ClientRequest,
  reject: (error: Error) => void,
): void {
  const source = Readable.from(bytes, { objectMode: false }).on('error', (error) => {
    reject(error);
    outgoing.destroy();
  });
  outgoing.on('finish', () => outgoing.setTimeout(COMMIT_TIMEOUT_MS));
  outgoing.on('close', () => source.destroy());
  // A refusal may come before the body has been read.
  outgoing.on('response', (message) =>
    message.on('end', () => outgoing.writableEnded || outgoing.destroy()),
  );
  source.pipe(outgoing);
}

/** Reads a URL that a registry sent. It may not leave HTTP, nor give up TLS. */
export function followUrl(location: string, from: URL, connection: Connection): URL {
  const url = URL.canParse(location, from.href) ? new URL(location, from) : undefined;
  const mayBePlain = from.protocol === 'http:' || connection.skipTlsVerify;
  if (url?.protocol === 'https:' || (url?.protocol === 'http:' && mayBePlain)) return url;
  throw new OciError(
    'ADDRESS_REFUSED',
    `${from.host} pointed to an address that is not HTTPS. ` +
      "Check the registry's redirects and token service.",
  );
}

/** Sends a request and follows redirects. Its login and body go to the first origin only. */
export async function send(request: HttpRequest, connection: Connection): Promise<HttpResponse> {
  let current = request;
  for (let redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
    const response = await sendOnce(current, connection);
    const { location } = response.message.headers;
    if (response.status < 300 || response.status > 308 || !location) return response;
    response.message.resume();
    const url = followUrl(location, current.url, connection);
    const { authorization, ...headers } = current.headers ?? {};
    current =
      url.origin === current.url.origin
        ? { ...current, url }
        : { method: current.method, url, headers };
  }
  throw new OciError(
    'REGISTRY_ERROR',
    `${request.url.host} redirected more than ${MAX_REDIRECTS} times. Check its configuration.`,
  );
}
