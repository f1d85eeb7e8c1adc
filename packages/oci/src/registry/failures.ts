import type { IncomingMessage } from 'node:http';
import { proxyFor, ProxyError, throughProxy } from '@olm-ts/network';
import { readJson } from '../content/bytes.ts';
import { OciError, quoted } from '../errors.ts';

export interface HttpResponse {
  /** Where the answer came from, after redirects. */
  readonly url: URL;
  readonly status: number;
  readonly message: IncomingMessage;
}

const PROXY_REMEDY = 'Check the proxy and its login, or add the registry to NO_PROXY.';

/** Words a failure to connect, or to keep a connection. */
export function connectionError(url: URL, cause: unknown): OciError {
  if (cause instanceof OciError) return cause;
  const proxy = proxyFor(url);
  const host = url.host + throughProxy(proxy);
  const { code = '', message } = cause as NodeJS.ErrnoException;
  if (/wrong version number|packet length too long/i.test(message)) {
    return new OciError(
      'PLAIN_HTTP',
      `${host} speaks plain HTTP, not HTTPS. If that is intended, allow plain HTTP for it.`,
      { cause },
    );
  }
  if (/CERT|SIGNATURE/.test(code)) {
    return new OciError(
      'UNTRUSTED_CERTIFICATE',
      `The certificate of ${host} is not trusted (${code}). ` +
        "Add its certificate authority to the system's store, or to NODE_EXTRA_CA_CERTS.",
      { cause },
    );
  }
  return new OciError(
    'REGISTRY_UNREACHABLE',
    `Cannot reach ${host} (${cause instanceof ProxyError ? message : code || quoted(message)}). ` +
      (proxy ? PROXY_REMEDY : 'Check the host name, the network and HTTPS_PROXY.'),
    { cause },
  );
}

/** The wait that a `Retry-After` header asks for, given in seconds or as a date. */
export function retryAfterMs(header: string | undefined, now: number): number | undefined {
  if (!header) return undefined;
  const wait = /^\d+$/.test(header) ? Number(header) * 1000 : Date.parse(header) - now;
  return Number.isNaN(wait) ? undefined : Math.max(wait, 0);
}

async function statusOf({ status, message }: HttpResponse): Promise<string> {
  const body = await readJson<{ errors: { message?: unknown }[] }>(message, 'The answer').catch(
    () => undefined,
  );
  const detail = body?.errors?.[0]?.message;
  return typeof detail === 'string' ? `HTTP ${status}, ${quoted(detail)}` : `HTTP ${status}`;
}

/** Words an answer that is not a success, and uses up its body. */
export async function responseError(
  response: HttpResponse,
  image: string,
  loggedIn: boolean,
): Promise<OciError> {
  const { status, url, message } = response;
  const answer = (await statusOf(response)) + throughProxy(proxyFor(url));
  if (status === 407) {
    return new OciError(
      'REGISTRY_UNREACHABLE',
      `Cannot reach ${url.host}: a proxy wants a valid login (${answer}). ${PROXY_REMEDY}`,
    );
  }
  if (status === 401 || status === 403) {
    return new OciError(
      'LOGIN_REFUSED',
      loggedIn
        ? `${url.host} refused the login for ${image} (${answer}). ` +
            'Check the password, and that the image exists and this account may use it.'
        : `${url.host} wants a login for ${image}, or has no such image (${answer}). ` +
            'Check the name, then log in or supply a pull secret.',
    );
  }
  if (status === 404) {
    return new OciError(
      'IMAGE_NOT_FOUND',
      `Image ${image} was not found (${answer}). Check its name and tag, and that it was pushed.`,
    );
  }
  if (status === 408 || status === 429 || status >= 500) {
    const trouble = status === 429 ? 'is limiting requests' : 'is failing';
    return new OciError(
      'REGISTRY_BUSY',
      `${url.host} ${trouble} for ${image} (${answer}). Try again later.`,
      { retryAfterMs: retryAfterMs(message.headers['retry-after'], Date.now()) },
    );
  }
  return new OciError(
    'REGISTRY_ERROR',
    `${url.host} refused a request for ${image} (${answer}). Check that it is an image registry.`,
  );
}
