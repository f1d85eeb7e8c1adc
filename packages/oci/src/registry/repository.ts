import type { Credential } from '../credentials/docker-config.ts';
import { localCredentials } from '../credentials/local.ts';
import { OciError } from '../errors.ts';
import type { PullOptions } from '../options.ts';
import {
  canonicalRegistry,
  DOCKER_HUB,
  formatReference,
  parseReference,
  type Reference,
} from '../reference.ts';
import { responseError, type HttpResponse } from './failures.ts';
import {
  basicAuthorization,
  bearerAuthorization,
  parseChallenge,
  tokenRequest,
  type Challenge,
} from './login.ts';
import { waitToRetry } from './retry.ts';
import { followUrl, send, type Connection, type HttpRequest } from './transport.ts';

type Call = Omit<HttpRequest, 'url'> & {
  /** Relative to the repository, such as `manifests/latest`, or a URL that the registry sent. */
  readonly path: string;
};

const isRefusal = ({ status }: HttpResponse) => status === 401 || status === 403;

/** One repository of a registry, which logs in and retries as it is asked to. */
export class Repository {
  readonly reference: Reference;
  readonly name: string;
  readonly options: Connection;
  readonly #base: URL;
  readonly #scope: string;
  readonly #insecure: boolean;
  #authorization: string | undefined;
  #loggedIn = false;

  constructor(image: string, options: PullOptions, access: 'pull' | 'pull,push' = 'pull') {
    this.reference = parseReference(image);
    const { registry, repository } = this.reference;
    const host = registry === DOCKER_HUB ? 'registry-1.docker.io' : registry;
    this.name = formatReference(this.reference);
    this.#base = new URL(`${options.plainHttp ? 'http' : 'https'}://${host}/v2/${repository}/`);
    this.#scope = `repository:${repository}:${access}`;
    this.#insecure = (options.insecureRegistries ?? []).map(canonicalRegistry).includes(registry);
    this.options = {
      ...options,
      skipTlsVerify: options.skipTlsVerify || this.#insecure,
      registryHost: this.#base.host,
    };
  }

  /** Resolves to a success, and throws an `OciError` for anything else. */
  async request(call: Call): Promise<HttpResponse> {
    for (let retries = 0; ; retries++) {
      try {
        return await this.requestOnce(call);
      } catch (error) {
        if (this.#shouldTryPlainHttp(error)) this.#base.protocol = 'http:';
        else await waitToRetry(error, retries, this.options);
      }
    }
  }

  /** Like `request`, for a call that cannot simply be repeated. */
  async requestOnce(call: Call): Promise<HttpResponse> {
    const response = await this.#sendLoggedIn(call);
    if (response.status < 300) return response;
    throw await responseError(response, this.name, this.#loggedIn);
  }

  #shouldTryPlainHttp(error: unknown): boolean {
    if (!this.#insecure || this.#base.protocol === 'http:' || !(error instanceof OciError)) {
      return false;
    }
    const fault = (error.cause as NodeJS.ErrnoException | undefined)?.code;
    return error.code === 'PLAIN_HTTP' || fault === 'ECONNREFUSED';
  }

  #send({ path, ...call }: Call): Promise<HttpResponse> {
    const url = followUrl(path, this.#base, this.options);
    const authorization = url.origin === this.#base.origin && this.#authorization;
    const headers = { ...call.headers, ...(authorization && { authorization }) };
    return send({ ...call, url, headers }, this.options);
  }

  async #sendLoggedIn(call: Call): Promise<HttpResponse> {
    let response = await this.#send(call);
    const challenge = parseChallenge(response.message.headers['www-authenticate']);
    if (response.status !== 401 || !challenge) return response;
    if (response.url.origin !== this.#base.origin)
      return this.#sendAsGuest(response, challenge, call);
    response.message.resume();

    const { credentials = localCredentials(), signal } = this.options;
    let unreadable: OciError | undefined;
    const logins = await credentials(this.reference, signal).catch((error: unknown) => {
      if (!(error instanceof OciError)) throw error;
      unreadable = error;
      return [];
    });
    this.#loggedIn = logins.length > 0;
    // Last comes no login at all: a stale or unreadable one should not hide a public image.
    for (const login of [...logins, undefined]) {
      response.message.resume();
      response = await this.#sendAs(login, challenge, call);
      if (!isRefusal(response)) return response;
    }
    if (!unreadable) return response;
    response.message.resume();
    throw unreadable;
  }

  /** A host that the registry redirected to gets no login of ours, but may give a token to anyone. */
  async #sendAsGuest(refusal: HttpResponse, challenge: Challenge, { method, headers }: Call) {
    if (challenge.scheme !== 'bearer' || (method !== 'GET' && method !== 'HEAD')) return refusal;
    const { url, message } = refusal;
    message.resume();
    const realm = followUrl(challenge.realm, url, this.options);
    const answer = await send(tokenRequest(realm, challenge, undefined), this.options);
    if (answer.status >= 300) return answer;
    const authorization = await bearerAuthorization(answer);
    return send({ method, url, headers: { ...headers, authorization } }, this.options);
  }

  async #sendAs(login: Credential | undefined, challenge: Challenge, call: Call) {
    if (challenge.scheme === 'basic') {
      this.#authorization = basicAuthorization(login);
    } else {
      const realm = followUrl(challenge.realm, this.#base, this.options);
      const scopes = [...new Set([this.#scope, ...challenge.scopes])];
      const answer = await send(tokenRequest(realm, { ...challenge, scopes }, login), this.options);
      if (answer.status >= 300) return answer;
      this.#authorization = await bearerAuthorization(answer);
    }
    return this.#send(call);
  }
}
