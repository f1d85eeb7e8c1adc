import { once } from 'node:events';
import { readFile } from 'node:fs/promises';
import http from 'node:http';
import https from 'node:https';
import net from 'node:net';
import { text } from 'node:stream/consumers';
import { KubeConfig } from '@kubernetes/client-node';
import { createAuthority } from '@olm-ts/certificates';
import { afterEach, beforeAll, expect, onTestFinished, test, vi } from 'vitest';
import { connect, connectWith, untilReachable } from '../index.ts';
import { kubeconfigText, tempFiles, testSignal } from '../testing/cluster.ts';

let authority, serving;
beforeAll(async () => {
  authority = await createAuthority();
  const names = { dnsNames: ['cluster.test'], ipAddresses: ['127.0.0.1', '192.0.2.1'] };
  const issued = await authority.issue({ usage: 'server', commonName: 'cluster', ...names });
  serving = { key: issued.key, cert: issued.certificate };
});
afterEach(() => vi.unstubAllEnvs());

async function listen(server) {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  return server.address().port;
}

/** Answers with what it was sent. */
function echo(request, response) {
  const { url, headersDistinct: headers, socket } = request;
  const subject = socket.getPeerCertificate?.().subject?.CN;
  response.setHeader('content-type', 'application/json');
  response.end(JSON.stringify({ url, headers, subject }));
}
const startCluster = (handler = echo) =>
  listen(https.createServer({ ...serving, requestCert: true, rejectUnauthorized: false }, handler));

async function clientOf(cluster, user = {}, files = {}) {
  const trust = { 'certificate-authority-data': btoa(authority.certificate) };
  const pathOf = await tempFiles({
    ...files,
    config: kubeconfigText({ ...trust, ...cluster }, user),
  });
  const client = await connect({ kubeconfig: pathOf('config') });
  onTestFinished(() => client.close());
  return { client, pathOf, call: () => client.request({ method: 'GET', path: '/version' }) };
}
const sent = async (...config) => (await clientOf(...config)).call();
const local = async () => ({ server: `https://127.0.0.1:${await startCluster()}` });

function join(socket, port) {
  const upstream = net.connect(port, '127.0.0.1');
  socket.pipe(upstream).pipe(socket);
  for (const end of [socket, upstream]) end.on('error', () => end.destroy());
}

test('sends every part of an impersonation, below the path of the server', async () => {
  const { url, headers } = await sent(
    { server: `${(await local()).server}/k8s/one/` },
    { as: 'zoë', 'as-uid': '7', 'as-groups': ['a', 'b,c'], 'as-user-extra': { 'a.test/x': ['1'] } },
  );
  expect(url).toBe('/k8s/one/version');
  expect(headers).toMatchObject({
    'impersonate-user': [Buffer.from('zoë').toString('latin1')],
    'impersonate-uid': ['7'],
    'impersonate-group': ['a', 'b,c'],
    'impersonate-extra-a.test%2fx': ['1'],
  });
});

test('sends the token of a gcp auth-provider', async () => {
  const config = { 'access-token': 'abc', expiry: '2999-01-01T00:00:00Z' };
  const { headers } = await sent(await local(), { 'auth-provider': { name: 'gcp', config } });
  expect(headers.authorization).toEqual(['Bearer abc']);
});

test('sends a certificate together with a token, and then runs no plugin', async () => {
  const { certificate, key } = await authority.issue({ usage: 'client', commonName: 'ann' });
  const user = { 'client-certificate': 'crt', 'client-key': 'key', tokenFile: 'token' };
  const files = { crt: certificate, key, token: 'abc\n' };
  expect(await sent(await local(), { ...user, exec: { command: 'none' } }, files)).toMatchObject({
    subject: 'ann',
    headers: { authorization: ['Bearer abc'] },
  });
});

test('trusts a certificate that is no root, and nothing beside the given authority', async () => {
  const cluster = await local();
  const trusting = (pem) => sent({ ...cluster, 'certificate-authority-data': btoa(pem) });
  expect(await trusting(serving.cert)).toMatchObject({ url: '/version' });
  await expect(trusting((await createAuthority()).certificate)).rejects.toThrow(/certificate/);
});

test("without an authority, the system's store is trusted", async () => {
  vi.stubEnv('SSL_CERT_FILE', (await tempFiles({ ca: authority.certificate }))('ca'));
  const cluster = { ...(await local()), 'certificate-authority-data': undefined };
  expect(await sent(cluster)).toMatchObject({ url: '/version' });
});

test('a KubeConfig of the default file acts with the groups that client-node dropped', async () => {
  const { pathOf } = await clientOf(await local(), { as: 'ann', 'as-groups': ['a'] });
  vi.stubEnv('KUBECONFIG', pathOf('config'));
  const config = new KubeConfig();
  config.loadFromDefault();
  // Programs set this beside the file's authority.
  Object.assign(config.getCurrentCluster(), { skipTLSVerify: true });
  async function groupsSent() {
    const client = await connectWith(config);
    onTestFinished(() => client.close());
    return (await client.request({ method: 'GET', path: '/' })).headers['impersonate-group'];
  }
  expect(await groupsSent()).toEqual(['a']);
  Object.assign(config.getCurrentUser(), { impersonateUser: 'bob' });
  expect(await groupsSent()).toBeUndefined();
});

test("tells a plugin about the cluster, with the cluster's extension", async () => {
  const script = 'console.log(JSON.stringify({status: {token: process.env.KUBERNETES_EXEC_INFO}}))';
  const extensions = [{ name: 'client.authentication.k8s.io/exec', extension: { audience: 'a' } }];
  const exec = { command: process.execPath, args: ['-e', script], provideClusterInfo: true };
  const cluster = await local();
  const { headers } = await sent({ ...cluster, extensions }, { exec });
  expect(JSON.parse(headers.authorization[0].slice('Bearer '.length)).spec).toMatchObject({
    cluster: { ...cluster, config: { audience: 'a' } },
  });
});

test('refreshes an expired oidc token, and leaves the new ones for kubectl', async () => {
  const jwt = (exp) => `e30.${Buffer.from(JSON.stringify({ exp })).toString('base64url')}.x`;
  const fresh = jwt(Date.now() / 1000 + 3600);
  const port = await startCluster(async (request, response) => {
    const isKnown = new URLSearchParams(await text(request)).get('refresh_token') === 'old';
    const tokens = isKnown && { id_token: fresh, refresh_token: 'new' };
    response.end(JSON.stringify({ token_endpoint: `https://127.0.0.1:${port}/token`, ...tokens }));
  });
  const config = {
    ...{ 'client-id': 'old', 'id-token': jwt(1), 'refresh-token': 'old' },
    'idp-issuer-url': `https://127.0.0.1:${port}`,
    'idp-certificate-authority-data': btoa(authority.certificate),
  };
  const { call, pathOf } = await clientOf(await local(), {
    'auth-provider': { name: 'oidc', config },
  });
  expect((await call()).headers.authorization).toEqual([`Bearer ${fresh}`]);
  const stored = JSON.parse(await readFile(pathOf('config'), 'utf8')).users[0].user;
  expect(stored['auth-provider'].config).toEqual({
    ...config,
    ...{ 'id-token': fresh, 'refresh-token': 'new' },
  });
});

test.each(['http', 'https'])('an %s proxy gets its login, and errors name it', async (scheme) => {
  const clusterPort = await startCluster();
  const server = scheme === 'http' ? http.createServer() : https.createServer(serving);
  server.on('connect', ({ headers }, socket) => {
    if (headers['proxy-authorization'] !== `Basic ${btoa('me:a@b')}`)
      return socket.end('HTTP/1.1 407 No\r\n\r\n');
    socket.write('HTTP/1.1 200 OK\r\n\r\n');
    join(socket, clusterPort);
  });
  const proxy = `127.0.0.1:${await listen(server)}`;
  const cluster = { server: 'https://cluster.test' };
  vi.stubEnv('NO_PROXY', 'other.test');
  vi.stubEnv('HTTPS_PROXY', `${scheme}://me:a%40b@${proxy}`);
  expect(await sent(cluster)).toMatchObject({ url: '/version' });
  await expect(sent({ server: 'https://wrong.test' })).rejects.toThrow(/wrong\.test.*altnames/);

  vi.stubEnv('HTTPS_PROXY', `${scheme}://me:hunter2@${proxy}`);
  await expect(sent(cluster)).rejects.toThrow(
    `https://cluster.test through the proxy ${scheme}://${proxy}: the proxy wants a valid login`,
  );
});

test('a SOCKS proxy resolves names, and the certificate must fit the server', async () => {
  const clusterPort = await startCluster();
  const proxy = net.createServer(async (socket) => {
    await once(socket, 'data');
    socket.write(Buffer.from([5, 0]));
    await once(socket, 'data');
    socket.write(Buffer.from([5, 0, 0, 1, 0, 0, 0, 0, 0, 0]));
    join(socket, clusterPort);
  });
  const through = { 'proxy-url': `socks5://127.0.0.1:${await listen(proxy)}` };
  for (const server of ['https://cluster.test', 'https://192.0.2.1'])
    expect(await sent({ server, ...through })).toMatchObject({ url: '/version' });
  await expect(sent({ server: 'https://192.0.2.2', ...through })).rejects.toThrow(/altnames/);
});

test('plain HTTP is forwarded by a proxy, without the token', async () => {
  const through = { 'proxy-url': `http://127.0.0.1:${await listen(http.createServer(echo))}` };
  const { url, headers } = await sent({ server: 'cluster.test:8080', ...through }, { token: 'a' });
  expect([url, headers.authorization]).toEqual(['http://cluster.test:8080/version', undefined]);
});

test('untilReachable outlasts an outage, but not a refusal', async () => {
  const statuses = [503, 403];
  const port = await startCluster((_, response) => response.writeHead(statuses.shift()).end());
  const { call } = await clientOf({ server: `https://127.0.0.1:${port}` });
  const onError = vi.fn();
  const calling = untilReachable(call, { signal: testSignal(), onError });
  await expect(calling).rejects.toMatchObject({ status: 403 });
  expect(onError.mock.calls).toMatchObject([[{ status: 503 }]]);
});
