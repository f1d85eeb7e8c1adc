import type { IncomingMessage } from 'node:http';
import { parseJson } from '@olm-ts/api';
import { throughProxy } from '@olm-ts/network';
import { ApiError, KubeError, toError, type Status } from '../errors.ts';
import type { Endpoint } from './endpoint.ts';

const WARNING = /^299 \S+ "((?:[^"\\]|\\.)*)"/;
const CERTIFICATE_PROBLEM = /CERT|SELF_SIGNED|UNABLE_TO_VERIFY/;

/** An answer was larger than its request allowed. */
export class ResponseTooLargeError extends Error {
  override readonly name = 'ResponseTooLargeError';
}

export async function* upTo(maxBytes: number, body: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  let bytes = 0;
  for await (const chunk of body) {
    bytes += chunk.length;
    if (bytes > maxBytes) throw new ResponseTooLargeError(`The answer is over ${maxBytes} bytes.`);
    yield chunk;
  }
}

export function warningsOf(response: IncomingMessage): string[] {
  if (!response.headers.warning) return [];
  return (response.headersDistinct.warning ?? []).flatMap(
    (header) => WARNING.exec(header)?.[1]?.replace(/\\(.)/g, '$1') ?? [],
  );
}

/** Proxies and the API server's own router answer in plain text, not with a Status. */
export function refusalOf(response: IncomingMessage, body: string, request: string): ApiError {
  const code = response.statusCode;
  const status = parseJson(body) as Status | undefined;
  const message = status?.message ?? `${request} answered ${code}: ${body.trim().slice(0, 200)}`;
  const retryAfterSeconds = Number(response.headers['retry-after']);
  const details =
    retryAfterSeconds >= 0 ? { ...status?.details, retryAfterSeconds } : status?.details;
  return new ApiError({ code, reason: status?.reason, message, details });
}

export function unreachable({ server, proxy }: Endpoint, cause: unknown): KubeError {
  const { message, code = '' }: NodeJS.ErrnoException = toError(cause);
  const elsewhere = proxy
    ? 'Check the proxy and its login. To go without it, add the cluster to NO_PROXY and set no proxy-url.'
    : 'Check that it is running, and that your kubeconfig context is the one you mean.';
  const remedy = CERTIFICATE_PROBLEM.test(code)
    ? 'Check certificate-authority and tls-server-name in your kubeconfig.'
    : elsewhere;
  return new KubeError(
    'CLUSTER_UNREACHABLE',
    `Cannot reach the cluster at ${server}${throughProxy(proxy)}: ${message || code}. ${remedy}`,
    // The SOCKS library's errors hold the proxy's login.
    proxy ? undefined : { cause },
  );
}

export function loginRefused(server: string, cause: ApiError): KubeError {
  return new KubeError(
    'LOGIN_REFUSED',
    `The cluster at ${server} refused your credentials (401 Unauthorized). ` +
      'They may have expired: log in again, or choose another kubeconfig context.',
    { cause },
  );
}
