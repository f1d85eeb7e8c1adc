import http, { type IncomingMessage } from 'node:http';
import https from 'node:https';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { parseJson } from '@olm-ts/api';
import { throughProxy } from '@olm-ts/network';
import { backoffMs } from '../backoff.ts';
import { KubeError, type ApiError } from '../errors.ts';
import { CredentialCache, type Credentials } from './credentials.ts';
import type { Endpoint } from './endpoint.ts';
import { exchange } from './exchange.ts';
import { nameOfProgram, thisProgram } from './program-name.ts';
import type { ApiRequest, ClientOptions, WriterOptions } from './request.ts';
import {
  loginRefused,
  refusalOf,
  ResponseTooLargeError,
  unreachable,
  upTo,
  warningsOf,
} from './responses.ts';
import { createSockets, type Sockets } from './sockets.ts';

const MAX_ATTEMPTS = 10;
const MAX_RETRY_AFTER_SECONDS = 60;

/** HTTP to one API server: kept-alive connections, credentials, throttling and warnings. */
export class Transport {
  readonly endpoint: Endpoint;
  readonly writer: WriterOptions & { readonly fieldManager: string };
  readonly #options: ClientOptions;
  readonly #credentials: CredentialCache;
  readonly #closing = new AbortController();
  #pool: { cert: string | undefined; sockets: Promise<Sockets> } | undefined;

  constructor(endpoint: Endpoint, options: ClientOptions) {
    this.endpoint = endpoint;
    const { userAgent, onWarning } = options;
    this.writer = {
      fieldManager:
        options.fieldManager ?? userAgent?.replace(/\/.*/, '') ?? nameOfProgram(thisProgram()),
      fieldValidation: options.fieldValidation ?? (onWarning && 'Warn'),
    };
    this.#options = options;
    this.#credentials = new CredentialCache(endpoint.credentials, this.#closing.signal);
  }

  async logIn(): Promise<void> {
    await this.#credentials.get();
  }

  /** Resolves with the answer's JSON, or with its text if it has another content type. */
  async send(request: ApiRequest): Promise<unknown> {
    const response = await this.open(request);
    const body = await this.#read(response, request);
    if (!response.headers['content-type']?.includes('json')) return body;
    return parseJson(body) ?? Promise.reject(unreachable(this.endpoint, 'it sent broken JSON'));
  }

  /** Resolves with a successful response, whose body is still to be read. */
  async open(request: ApiRequest): Promise<IncomingMessage> {
    for (let attempt = 1, renewed = false; ; attempt++) {
      const credentials = await this.#credentials.get();
      const response = await this.#attempt(request, credentials);
      const onWarning = request.onWarning ?? this.#options.onWarning;
      for (const warning of warningsOf(response)) onWarning?.(warning);
      if (Number(response.statusCode) < 300) return response;

      const body = await this.#read(response, request);
      const asked = `${request.method} ${request.path}${throughProxy(this.endpoint.proxy)}`;
      const refusal = refusalOf(response, body, asked);
      if (refusal.status === 407) throw unreachable(this.endpoint, refusal);
      if (refusal.status === 401) {
        if (renewed) throw loginRefused(this.endpoint.server, refusal);
        this.#credentials.discard(credentials);
        renewed = true;
        continue;
      }
      const delayMs = retryDelayMs(refusal, attempt);
      if (delayMs === undefined) throw refusal;
      request.onThrottled?.(refusal);
      await sleep(delayMs, undefined, { signal: request.signal });
    }
  }

  close(): void {
    const message = 'The Kubernetes client was closed. Close it only after the work that uses it.';
    this.#closing.abort(new KubeError('CLIENT_CLOSED', message));
    void this.#pool?.sockets.then(
      ({ queued, unqueued }) => [queued, unqueued].forEach((agent) => agent.destroy()),
      () => undefined,
    );
  }

  async #attempt(request: ApiRequest, credentials: Credentials): Promise<IncomingMessage> {
    const sockets = await this.#socketsFor(credentials);
    const { method, path, query } = request;
    this.#throwIfEnded(request);
    const started = performance.now();
    let response: IncomingMessage | undefined;
    try {
      return (response = await this.#exchange(request, credentials, sockets));
    } catch (error) {
      this.#throwIfEnded(request);
      throw unreachable(this.endpoint, error);
    } finally {
      const durationMs = performance.now() - started;
      const record = { method, path, status: response?.statusCode, durationMs };
      this.#options.onResponse?.(query?.dryRun ? { ...record, dryRun: true } : record);
    }
  }

  #throwIfEnded({ signal }: ApiRequest): void {
    signal?.throwIfAborted();
    this.#closing.signal.throwIfAborted();
  }

  #socketsFor(credentials: Credentials): Promise<Sockets> {
    // After a certificate changes, the old connections finish their work and then time out.
    if (!this.#pool || this.#pool.cert !== credentials.cert) {
      const limit = this.#options.maxConcurrentRequests ?? 32;
      const sockets = createSockets(this.endpoint, credentials, limit);
      this.#pool = { cert: credentials.cert, sockets };
    }
    return this.#pool.sockets;
  }

  #exchange(request: ApiRequest, credentials: Credentials, sockets: Sockets) {
    const { server, impersonation } = this.endpoint;
    const body = request.body === undefined ? undefined : Buffer.from(JSON.stringify(request.body));
    const options = {
      method: request.method,
      agent: request.unqueued ? sockets.unqueued : sockets.queued,
      headers: {
        accept: 'application/json, */*',
        'user-agent': this.#options.userAgent ?? 'olm-ts',
        ...(credentials.authorization && { authorization: credentials.authorization }),
        // A request that impersonates must not gain the groups of the kubeconfig's `as`.
        ...(!request.headers?.['impersonate-user'] && impersonation),
        ...(body && { 'content-type': 'application/json', 'content-length': body.length }),
        ...request.headers,
      },
    };
    const url = `${server}${request.path}${queryString(request.query)}`;
    const send = () => (server.startsWith('http:') ? http : https).request(url, options).end(body);
    return exchange(send, request, this.#closing.signal);
  }

  async #read(response: IncomingMessage, request: ApiRequest): Promise<string> {
    const { maxResponseBytes } = request;
    try {
      return await text(maxResponseBytes ? upTo(maxResponseBytes, response) : response);
    } catch (error) {
      if (error instanceof ResponseTooLargeError) throw error;
      this.#throwIfEnded(request);
      throw unreachable(this.endpoint, error);
    }
  }
}

function retryDelayMs({ status, details }: ApiError, attempt: number): number | undefined {
  if (attempt >= MAX_ATTEMPTS) return undefined;
  const seconds = details?.retryAfterSeconds;
  if (status === 429 && seconds === undefined) return backoffMs(attempt, 250, 10_000);
  if ((status !== 429 && status < 500) || seconds === undefined) return undefined;
  return Math.min(seconds, MAX_RETRY_AFTER_SECONDS) * 1000;
}

function queryString(query: ApiRequest['query'] = {}): string {
  const parameters = new URLSearchParams();
  for (const [name, value] of Object.entries(query)) {
    if (value !== undefined) parameters.set(name, String(value));
  }
  return parameters.size > 0 ? `?${parameters.toString()}` : '';
}
