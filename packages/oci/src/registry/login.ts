import { readJson } from '../content/bytes.ts';
import type { Credential } from '../credentials/docker-config.ts';
import { OciError } from '../errors.ts';
import type { HttpResponse } from './failures.ts';
import type { HttpRequest } from './transport.ts';

/** What a `WWW-Authenticate` header asks for. */
export type Challenge = { readonly scheme: 'basic' } | BearerChallenge;

export interface BearerChallenge {
  readonly scheme: 'bearer';
  readonly realm: string;
  readonly service: string | undefined;
  /** A registry behind a gateway knows the repository by another name than we do. */
  readonly scopes: readonly string[];
}

export function parseChallenge(header = ''): Challenge | undefined {
  const start = header.search(/(^|,\s*)bearer\s/i);
  if (start < 0) return /(^|,\s*)basic\b/i.test(header) ? { scheme: 'basic' } : undefined;
  const parameter = (name: string) => {
    const pattern = new RegExp(`\\b${name}=(?:"([^"]*)"|([^\\s,]*))`, 'i');
    const [, inQuotes, bare] = pattern.exec(header.slice(start)) ?? [];
    return inQuotes ?? bare;
  };
  const realm = parameter('realm');
  const scopes = parameter('scope')?.match(/\S+/g) ?? [];
  return realm ? { scheme: 'bearer', realm, service: parameter('service'), scopes } : undefined;
}

export function basicAuthorization(credential: Credential | undefined): string | undefined {
  if (!credential || !('password' in credential)) return undefined;
  return `Basic ${Buffer.from(`${credential.username}:${credential.password}`).toString('base64')}`;
}

/** The request that trades a login, or none, for a token. */
export function tokenRequest(
  realm: URL,
  { service, scopes }: Pick<BearerChallenge, 'service' | 'scopes'>,
  credential: Credential | undefined,
): HttpRequest {
  const fields = { ...(service && { service }) };
  if (credential && 'identityToken' in credential) {
    const grant = { grant_type: 'refresh_token', refresh_token: credential.identityToken };
    const form = { ...fields, ...grant, scope: scopes.join(' '), client_id: 'olm-ts' };
    const headers = { 'content-type': 'application/x-www-form-urlencoded' };
    return { method: 'POST', url: realm, headers, body: new URLSearchParams(form).toString() };
  }
  const url = new URL(realm);
  for (const [name, value] of Object.entries(fields)) url.searchParams.set(name, value);
  for (const scope of scopes) url.searchParams.append('scope', scope);
  const authorization = basicAuthorization(credential);
  return { method: 'GET', url, headers: authorization ? { authorization } : {} };
}

export async function bearerAuthorization({ message, url }: HttpResponse): Promise<string> {
  const what = `The answer of the token service at ${url.host}`;
  const body = await readJson<{ token: unknown; access_token: unknown }>(message, what);
  const token = body.token || body.access_token;
  if (typeof token === 'string' && /^[!-~]+$/.test(token)) return `Bearer ${token}`;
  throw new OciError('REGISTRY_ERROR', `${what} holds no token. Check the registry's settings.`);
}
