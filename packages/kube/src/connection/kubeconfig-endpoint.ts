import { readFile } from 'node:fs/promises';
import { dirname, resolve } from 'node:path';
import { importCommonJs, parseProxy, proxyFor } from '@olm-ts/network';
import { KubeError, toError } from '../errors.ts';
import {
  basicLogin,
  clientNodeCredentials,
  REREAD_FILES_MS,
  type CredentialSource,
} from './credentials.ts';
import type { Endpoint } from './endpoint.ts';
import { execCredentials } from './exec-credentials.ts';
import {
  AUTH_PROVIDER,
  EXEC,
  sectionOf,
  type Cluster,
  type Located,
  type Selection,
  type User,
} from './kubeconfig.ts';

/** kubectl refuses each pair too. To take one of the two would be to drop the other. */
const EXCLUSIVE = [
  ['certificate-authority', 'certificate-authority-data'],
  ['certificate-authority', 'insecure-skip-tls-verify'],
  ['certificate-authority-data', 'insecure-skip-tls-verify'],
  ['client-certificate', 'client-certificate-data'],
  ['client-key', 'client-key-data'],
  ...['token', 'tokenFile'].flatMap((token) => [
    [token, 'username'],
    [token, 'password'],
  ]),
  ['exec', 'auth-provider'],
];

/**
 * The endpoint that a context selects. `source` names the kubeconfig in errors. `login` stands in
 * for the user's own fields, unless those name a plugin.
 */
export async function kubeconfigEndpoint(
  source: string,
  select: () => Selection & { readonly login?: CredentialSource },
): Promise<Endpoint> {
  try {
    const { clusterName, namespace = 'default', cluster, user, login } = select();
    const url = serverUrl(cluster.fields.server, clusterName);
    const server = url.origin + url.pathname.replace(/\/+$/, '');
    const proxyUrl = cluster.fields['proxy-url'];
    const proxy = proxyUrl ? parseProxy(proxyUrl, 'proxy-url') : proxyFor(url);
    const endpoint = { server, namespace, proxy, impersonation: impersonationOf(user.fields) };
    // As in kubectl, credentials are never sent in the clear.
    if (url.protocol === 'http:')
      return { ...endpoint, credentials: () => Promise.resolve({ expiresAt: Infinity }) };

    const all: Record<string, unknown> = { ...cluster.fields, ...user.fields };
    const clash = EXCLUSIVE.find((pair) => pair.every((name) => all[name]));
    if (clash) throw new Error(`it sets both ${clash.join(' and ')}. Remove one`);
    const ca = await pemOf(cluster, 'certificate-authority');
    return {
      ...endpoint,
      ca,
      skipTlsVerify: cluster.fields['insecure-skip-tls-verify'],
      tlsServerName: cluster.fields['tls-server-name'],
      credentials:
        pluginOf(user, cluster.fields, ca) ?? login ?? (await writtenCredentials(user, url)),
    };
  } catch (error) {
    throw new KubeError('BAD_KUBECONFIG', `Cannot use ${source}: ${toError(error).message}.`);
  }
}

/** kubectl speaks plain HTTP to a server without a scheme. */
function serverUrl(server: string | undefined, cluster: string): URL {
  const url = server && URL.parse(server.includes('://') ? server : `http://${server}`);
  if (url && /^https?:$/.test(url.protocol)) return url;
  throw new Error(`it has no server for cluster "${cluster}". Set it to an https:// URL`);
}

const beside = (file: string, path: string) => resolve(dirname(file), path);

/** What a field gives as a file, or its twin in base64. */
async function pemOf<Name extends string>(
  { fields, file }: Located<Partial<Record<NoInfer<Name | `${Name}-data`>, string | undefined>>>,
  name: Name,
): Promise<Buffer | undefined> {
  const [path, data] = [fields[name], fields[`${name}-data`]];
  const pem = data
    ? Buffer.from(data, 'base64')
    : path &&
      (await readFile(beside(file, path)).catch((error: Error) => {
        throw new Error(`${name} cannot be read: ${error.message}. Correct it`);
      }));
  if (pem && !pem.includes('-----BEGIN ')) throw new Error(`${name} is not PEM. Correct it`);
  return pem || undefined;
}

function impersonationOf(user: User): Endpoint['impersonation'] {
  const { as, 'as-uid': uid, 'as-groups': groups = [], 'as-user-extra': extra = {} } = user;
  if (!as) {
    if (!uid && groups.length === 0 && Object.keys(extra).length === 0) return undefined;
    throw new Error('as-uid, as-groups and as-user-extra need "as". Set it, or remove them');
  }
  const headers = { user: [as], uid: uid ? [uid] : [], group: groups };
  const extras = Object.entries(extra).map(([key, values]): [string, string[]] => [
    `extra-${encodeURIComponent(key).replace(/\(/g, '%28').replace(/\)/g, '%29')}`,
    values,
  ]);
  // Node writes a header's characters as single bytes, and the server reads those as UTF-8.
  const bytesOf = (value: string) => Buffer.from(value).toString('latin1');
  return Object.fromEntries(
    [...Object.entries(headers), ...extras]
      .filter(([, values]) => values.length > 0)
      .map(([name, values]) => [`impersonate-${name}`, values.map(bytesOf)]),
  );
}

const WRITTEN_LOGINS = [
  'token',
  'tokenFile',
  'username',
  'client-certificate',
  'client-certificate-data',
] as const;

/** As in kubectl, a plugin is run only for a user who has no other login. */
function pluginOf({ fields, file }: Located<User>, cluster: Cluster, ca: Buffer | undefined) {
  if (!fields.exec || WRITTEN_LOGINS.some((name) => fields[name])) return undefined;
  const { command, ...exec } = sectionOf(EXEC, fields.exec);
  if (!command) throw new Error('exec has no command. Add one');
  const { extensions = [], 'certificate-authority': _, ...info } = cluster;
  return execCredentials(
    { ...exec, command: /[/\\]/.test(command) ? beside(file, command) : command },
    {
      ...info,
      'certificate-authority-data': ca?.toString('base64'),
      config: extensions.find(({ name }) => name === 'client.authentication.k8s.io/exec')
        ?.extension,
    },
  );
}

/** The auth-providers that client-node runs. Its `oidc` would spend kubectl's refresh token. */
const CLIENT_NODE_PROVIDERS = ['gcp', 'azure'];

async function certificateOf(user: Located<User>) {
  const cert = await pemOf(user, 'client-certificate');
  const key = cert && (await pemOf(user, 'client-key'));
  if (cert && !key) throw new Error('client-certificate needs client-key. Add it');
  return { cert: cert?.toString(), key: key?.toString() };
}

/** client-node is slow to load, so only the logins that need it use it. */
async function providedCredentials(user: Located<User>): Promise<CredentialSource> {
  const { kubeConfigOf } = await importCommonJs(() => import('./client-node-login.ts'));
  return clientNodeCredentials(kubeConfigOf(user));
}

/** A certificate, and a token or a password. Files are read again, since they rotate in place. */
async function writtenCredentials(user: Located<User>, server: URL): Promise<CredentialSource> {
  await certificateOf(user);
  const { exec, ...fields } = user.fields;
  const { name = '', config = {} } = sectionOf(AUTH_PROVIDER, fields['auth-provider']);
  const oidc =
    name === 'oidc' ? (await import('./oidc-token.ts')).oidcToken(config, user.file) : undefined;
  if (oidc) delete fields['auth-provider'];
  if (fields['auth-provider'] && !CLIENT_NODE_PROVIDERS.includes(name)) {
    throw new Error(
      `auth-provider "${name}" is not supported, nor is it by kubectl. Use your provider's exec plugin`,
    );
  }
  const provider = fields['auth-provider'] && (await providedCredentials({ ...user, fields }));
  const { token, tokenFile, username, password } = fields;
  const readToken = async () =>
    tokenFile
      ? readFile(beside(user.file, tokenFile), 'utf8').catch(
          (error: Error) => token ?? Promise.reject(error),
        )
      : token;
  const basic = username
    ? basicLogin(username, password)
    : basicLogin(decodeURIComponent(server.username), decodeURIComponent(server.password));
  return async (signal) => {
    const provided = await provider?.(signal);
    const bearer = ((await readToken()) ?? (await oidc?.(signal)))?.trim();
    return {
      ...(await certificateOf(user)),
      authorization: bearer ? `Bearer ${bearer}` : (provided?.authorization ?? basic),
      expiresAt: Date.now() + REREAD_FILES_MS,
    };
  };
}
