import { once } from 'node:events';
import { createServer, type AddressInfo } from 'node:net';
import { delimiter } from 'node:path';
import { afterEach, expect, test, vi } from 'vitest';
import { kubeconfigText, tempFiles } from '../testing/cluster.ts';
import { connect } from './connect.ts';

afterEach(() => void vi.unstubAllEnvs());

/** A loopback address that was ours a moment ago, and where nothing listens now. */
async function closedServer(): Promise<string> {
  const server = createServer();
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { port } = server.address() as AddressInfo;
  await once(server.close(), 'close');
  return `https://127.0.0.1:${port}`;
}

const server = 'https://cluster.test';

test('merges KUBECONFIG as kubectl does: missing files are skipped and the first wins', async () => {
  const pathOf = await tempFiles({
    empty: '',
    first: kubeconfigText({ server: 'https://first.test' }),
    repeat: kubeconfigText({ server: 'https://repeat.test' }),
    other: kubeconfigText({ server: 'https://other.test' }, {}, 'other'),
  });
  vi.stubEnv(
    'KUBECONFIG',
    ['missing', 'empty', 'first', 'repeat', 'other'].map(pathOf).join(delimiter),
  );
  expect(await connect()).toMatchObject({
    server: 'https://first.test',
    namespace: 'test-namespace',
  });
  expect(await connect({ context: 'other' })).toMatchObject({ server: 'https://other.test' });
});

test('reads a file with a BOM and CRLF line ends', async () => {
  const lines = [
    '\uFEFFcurrent-context: a',
    'contexts: [{name: a, context: {cluster: a}}]',
    `clusters: [{name: a, cluster: {server: "${server}"}}]`,
  ];
  const pathOf = await tempFiles({ config: lines.join('\r\n') });
  expect(await connect({ kubeconfig: pathOf('config') })).toMatchObject({
    server,
    namespace: 'default',
  });
});

test.each([
  { problem: 'no file', message: /Found no kubeconfig at .*config/ },
  { problem: 'broken YAML', config: 'token: hunter2\n  a: [', message: /config: .* on line 2\./ },
  { problem: 'nothing in it', config: '', message: /has no current context/ },
  {
    problem: 'an unknown context',
    config: kubeconfigText({ server }),
    context: 'typo',
    message: /no context "typo". Choose one of: test/,
  },
  { problem: 'no server', config: kubeconfigText({}), message: /no server for cluster "test"/ },
  {
    problem: 'a missing CA file',
    config: kubeconfigText({ server, 'certificate-authority': 'ca.crt' }),
    message: /ca\.crt/,
  },
  ...[
    [{ 'as-groups': ['a'] }, /as-groups .* need "as"/],
    [{ as: 'a', 'as-groups': 'hunter2' }, /as-groups must be a list/],
    [{ token: 'hunter2', username: 'a' }, /both token and username/],
    [{ 'auth-provider': { name: 'openstack' } }, /auth-provider "openstack" is not supported/],
    [{ exec: { command: 'a', interactiveMode: 'Maybe' } }, /interactiveMode must be/],
    [{ 'client-certificate-data': btoa('-----BEGIN x') }, /needs client-key/],
  ].map(([user, message]) => ({
    problem: message,
    config: kubeconfigText({ server }, user),
    message,
  })),
  ...[
    [{ 'insecure-skip-tls-verify': 'false' }, /insecure-skip-tls-verify must be true or false/],
    [{ 'insecure-skip-tls-verify': true, 'certificate-authority': 'a' }, /sets both/],
    [{ 'certificate-authority-data': 'eA==' }, /certificate-authority is not PEM/],
    [{ 'proxy-url': 'ftp://me:hunter2@proxy.test' }, /proxy-url is not an http/],
  ].map(([more, message]) => ({
    problem: message,
    config: kubeconfigText({ server, ...more }),
    message,
  })),
])('explains a kubeconfig with $problem', async ({ config, context, message }) => {
  vi.stubEnv('KUBECONFIG', (await tempFiles(config === undefined ? {} : { config }))('config'));
  const error = await connect({ context }).catch((thrown: Error) => thrown);
  expect(error).toMatchObject({ code: 'BAD_KUBECONFIG', message: expect.stringMatching(message) });
  expect(String(error)).not.toContain('hunter2');
});

const node = (script: string) => ({ exec: { command: process.execPath, args: ['-e', script] } });

test.each([
  {
    problem: 'nothing listens',
    user: {},
    code: 'CLUSTER_UNREACHABLE',
    message: /127\.0\.0\.1.*ECONNREFUSED/,
  },
  {
    problem: 'the key is no key',
    user: {
      'client-certificate-data': btoa('-----BEGIN x'),
      'client-key-data': btoa('-----BEGIN x'),
    },
    code: 'BAD_KUBECONFIG',
    message: /certificate, key/,
  },
  {
    problem: 'the plugin is missing',
    user: { exec: { command: './login', installHint: 'See the wiki' } },
    code: 'CREDENTIALS_UNAVAILABLE',
    message: /not installed \(See the wiki\)/,
  },
  {
    problem: 'the plugin fails',
    user: node('process.exit(1) // hunter2'),
    code: 'CREDENTIALS_UNAVAILABLE',
    message: /failed \(exit code 1\)/,
  },
  {
    problem: 'the plugin prints a bare token',
    user: node('console.log("hunter2")'),
    code: 'CREDENTIALS_UNAVAILABLE',
    message: /no ExecCredential/,
  },
])('explains a first call where $problem', async ({ user, code, message }) => {
  const pathOf = await tempFiles({
    config: kubeconfigText({ server: await closedServer() }, user),
  });
  const client = await connect({ kubeconfig: pathOf('config') });
  const error = await client.serverVersion().catch((thrown: Error) => thrown);
  expect(error).toMatchObject({ code, message: expect.stringMatching(message) });
  expect(String(error)).not.toContain('hunter2');
});
