import { once } from 'node:events';
import { readFile, writeFile } from 'node:fs/promises';
import http, { type IncomingMessage } from 'node:http';
import https from 'node:https';
import { text } from 'node:stream/consumers';
import { parseJson, recordOf, textOf } from '@olm-ts/api';
import { createAgent, createTrust, proxyFor, throughProxy } from '@olm-ts/network';
import { withDeadline } from '../abort.ts';
import { toError } from '../errors.ts';
import { basicLogin } from './credentials.ts';

type Config = Readonly<Partial<Record<string, string>>>;

const EXPIRY_MARGIN_MS = 10_000;
const TIMEOUT_MS = 30_000;

function isCurrent(idToken: string): boolean {
  const claims = parseJson(Buffer.from(idToken.split('.')[1] ?? '', 'base64url').toString());
  return Number(recordOf(claims).exp) * 1000 > Date.now() + EXPIRY_MARGIN_MS;
}

async function askIssuer(
  config: Config,
  address: string,
  options: https.RequestOptions,
  body?: string,
) {
  const url = new URL(address);
  const { 'idp-certificate-authority': path, 'idp-certificate-authority-data': data } = config;
  try {
    const ca = data ? Buffer.from(data, 'base64') : path && (await readFile(path));
    const agent = await createAgent(url, ca ? { secureContext: createTrust({ ca }) } : {});
    const request = (url.protocol === 'http:' ? http : https).request(url, { ...options, agent });
    const [response] = (await once(request.end(body), 'response')) as [IncomingMessage];
    return { status: response.statusCode, answer: recordOf(parseJson(await text(response))) };
  } catch (cause) {
    const issuer = url.host + throughProxy(proxyFor(url));
    throw new Error(`the issuer ${issuer} cannot be reached (${toError(cause).message})`, {
      cause,
    });
  }
}

async function refresh(config: Config, signal: AbortSignal) {
  const { 'idp-issuer-url': issuer, 'refresh-token': refreshToken } = config;
  if (!issuer || !refreshToken)
    throw new Error('the id-token has expired, and there is no refresh-token or idp-issuer-url');
  const discovery = `${issuer.replace(/\/$/, '')}/.well-known/openid-configuration`;
  const endpoint = textOf((await askIssuer(config, discovery, { signal })).answer.token_endpoint);
  if (!endpoint) throw new Error(`${discovery} names no token_endpoint`);

  const post = (fields: Record<string, string>, login: http.OutgoingHttpHeaders = {}) => {
    const form = { grant_type: 'refresh_token', refresh_token: refreshToken, ...fields };
    const headers = { 'content-type': 'application/x-www-form-urlencoded', ...login };
    const options = { method: 'POST', headers, signal };
    return askIssuer(config, endpoint, options, new URLSearchParams(form).toString());
  };
  const [id, secret] = [config['client-id'] ?? '', config['client-secret'] ?? ''];
  const authorization = basicLogin(encodeURIComponent(id), encodeURIComponent(secret));
  // Issuers take a client's login in a header or in the form, and kubectl tries both.
  let reply = await post({}, authorization ? { authorization } : {});
  if (reply.status !== 200)
    reply = await post({ client_id: id, ...(secret && { client_secret: secret }) });
  const idToken = textOf(reply.answer.id_token);
  if (!idToken) throw new Error(`the issuer gave no new id-token (HTTP ${reply.status})`);
  return {
    'id-token': idToken,
    'refresh-token': textOf(reply.answer.refresh_token) || refreshToken,
  };
}

/** A refresh token may work only once, so kubectl needs the new one. The rest of the file stays. */
async function store(file: string, before: Config, tokens: Record<string, string>): Promise<void> {
  let content = await readFile(file, 'utf8');
  for (const [name, token] of Object.entries(tokens)) {
    const old = (before[name] ?? '').replace(/[^\w]/g, '\\$&');
    const field = new RegExp(`(${name}["']?:\\s*)(["']?)${old}\\2(?=[\\s,}]|$)`, 'g');
    if (old) content = content.replace(field, (_, key: string) => key + JSON.stringify(token));
  }
  await writeFile(file, content);
}

/** The token of the `oidc` auth-provider, refreshed once it has expired. */
export function oidcToken(given: Config, file: string): (signal: AbortSignal) => Promise<string> {
  let config = given;
  return async (signal) => {
    const known = config['id-token'];
    if (known && isCurrent(known)) return known;
    const tokens = await withDeadline(signal, TIMEOUT_MS, (due) => refresh(config, due));
    await store(file, config, tokens);
    config = { ...config, ...tokens };
    return tokens['id-token'];
  };
}
