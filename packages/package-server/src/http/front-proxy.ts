import type { IncomingMessage } from 'node:http';
import { unescape } from 'node:querystring';
import type { TLSSocket } from 'node:tls';
import type { ConfigMap } from '@olm-ts/api';
import type { Caller } from '@olm-ts/controller-kit';

/** Where the API server publishes how it identifies itself and its users to aggregated APIs. */
export const AUTHENTICATION_CONFIG = {
  namespace: 'kube-system',
  name: 'extension-apiserver-authentication',
};

export interface FrontProxy {
  readonly ca: string;
  /** If empty, any certificate of the CA will do. */
  readonly allowedNames: readonly string[];
  readonly headers: Readonly<Record<'username' | 'uid' | 'group' | 'extra', readonly string[]>>;
}

export function frontProxyOf(config: ConfigMap | undefined): FrontProxy | undefined {
  const setting = (name: string) => config?.data?.[`requestheader-${name}`];
  const list = (name: string) => JSON.parse(setting(name) || '[]') as string[];
  const headers = (name: string) => list(name).map((header) => header.toLowerCase());
  const ca = setting('client-ca-file');
  if (!ca) return undefined;
  return {
    ca,
    allowedNames: list('allowed-names'),
    headers: {
      username: headers('username-headers'),
      uid: headers('uid-headers'),
      group: headers('group-headers'),
      extra: headers('extra-headers-prefix'),
    },
  };
}

/** The user that the headers name, if the request comes from the API server's front proxy. */
export function proxiedUser(request: IncomingMessage, proxy: FrontProxy): Caller | undefined {
  const socket = request.socket as TLSSocket;
  const caller = socket.authorized ? socket.getPeerCertificate().subject?.CN : undefined;
  if (typeof caller !== 'string') return undefined;
  if (proxy.allowedNames.length > 0 && !proxy.allowedNames.includes(caller)) return undefined;

  // Node reads headers as Latin-1, and Go writes UTF-8.
  const valuesOf = (header: string) =>
    (request.headersDistinct[header] ?? []).map((value) => Buffer.from(value, 'latin1').toString());
  const [username] = proxy.headers.username.flatMap(valuesOf);
  if (!username) return undefined;
  const extra = proxy.headers.extra.flatMap((prefix) =>
    Object.keys(request.headersDistinct)
      .filter((header) => header.startsWith(prefix))
      .map((header) => [unescape(header.slice(prefix.length)), valuesOf(header)] as const),
  );
  return {
    username,
    uid: proxy.headers.uid.flatMap(valuesOf)[0],
    groups: proxy.headers.group.flatMap(valuesOf),
    extra: Object.fromEntries(extra),
  };
}
