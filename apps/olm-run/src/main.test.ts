import { once } from 'node:events';
import { createServer } from 'node:net';
import { parseYamlDocuments } from '@olm-ts/bundle';
import { bundle, filesOf, writeFiles } from '@olm-ts/testing/bundles';
import { startRegistry } from '@olm-ts/testing/registry';
import { describe, expect, onTestFinished, test } from 'vitest';
import { example, olmRun } from './testing/olm-run.ts';

async function registry(settings = {}) {
  const started = await startRegistry(settings);
  onTestFinished(started.stop);
  return started;
}

/** A kubeconfig for a loopback port. A `silent` server accepts and never answers; else none listens. */
async function deadCluster({ silent = false } = {}) {
  const server = createServer((socket) => socket.on('error', () => undefined).resume());
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const config = {
    clusters: [{ name: 'dead', cluster: { server: `https://127.0.0.1:${server.address().port}` } }],
    users: [{ name: 'dead', user: { token: 'secret-token' } }],
    contexts: [{ name: 'dead', context: { cluster: 'dead', user: 'dead' } }],
    'current-context': 'dead',
  };
  if (silent) onTestFinished(() => void server.close());
  else server.close();
  return { KUBECONFIG: `${writeFiles({ config: JSON.stringify(config) })}/config` };
}

async function expectRefusal(args, env, message) {
  const { exitCode, stdout, stderr } = await olmRun(args, env);
  expect(stderr).toMatch(message);
  expect(stderr.match(/^Error: /gm)).toHaveLength(1);
  expect(stderr).not.toMatch(/\n\s+at |secret-token/);
  expect({ exitCode, stdout }).toEqual({ exitCode: 1, stdout: '' });
}

describe('gives one message and exit code 1 for', () => {
  test('a missing image', async () => {
    const { host } = await registry();
    await expectRefusal(
      ['bundle', `${host}/absent:1`, '--use-http'],
      await deadCluster(),
      /Error: .*absent:1/,
    );
  });

  test('a refused login', async () => {
    const closed = await registry({
      login: { scheme: 'bearer', username: 'me', password: 'secret' },
    });
    const image = await closed.add('app:1', filesOf(bundle('app')));
    await expectRefusal(['bundle', image, '--use-http'], await deadCluster(), /Error: .*login/s);
  });

  test('a directory that is no bundle', async () => {
    await expectRefusal(
      ['bundle', writeFiles({ 'README.md': '' })],
      await deadCluster(),
      /Error: .*manifests/,
    );
  });

  test('broken YAML', async () => {
    const directory = writeFiles({
      ...filesOf(bundle('app')),
      'manifests/0.json': 'kind: [\nspec: {',
    });
    await expectRefusal(['bundle', directory], await deadCluster(), /Error: .*0\.json/);
  });

  test('an unreachable cluster', async () => {
    await expectRefusal(['bundle', example('0.1.0')], await deadCluster(), /Error: .*127\.0\.0\.1/);
  });

  test('a registry that stalls', async () => {
    const stalling = await registry();
    stalling.intercept = () => true;
    const args = ['bundle', `${stalling.host}/app:1`, '--use-http', '--timeout', '1s'];
    await expectRefusal(args, await deadCluster(), /Timed out after 1 s at this step: Reading 127/);
  });

  test('an API server that stalls', async () => {
    const args = ['bundle-upgrade', example('0.2.0'), '--timeout', '3s'];
    await expectRefusal(
      args,
      await deadCluster({ silent: true }),
      /Timed out after 3 s at this step: Checking the cluster/,
    );
  });
});

test('reports an error as JSON with -o json', async () => {
  const { stdout } = await olmRun(['bundle', writeFiles({}), '--dry-run', '-o', 'json']);
  expect(JSON.parse(stdout)).toMatchObject({ ok: false, error: { code: 'NOT_A_BUNDLE' } });
});

test('exits with 2 for a wrong flag', async () => {
  expect(await olmRun(['bundle', '.', '--timeout', 'soon'])).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining('90s'),
  });
});

test("prints the manifests with no cluster, and takes a Makefile's flags", async () => {
  const flags = [
    '--dry-run=true',
    '--use-http=false',
    '--security-context-config=restricted',
    '--index-image=registry.test/opm:v1',
  ];
  const { stdout } = await olmRun([
    'bundle',
    example('0.1.0'),
    '-n',
    'demo',
    '--install-mode',
    'OwnNamespace',
    ...flags,
  ]);
  const objects = parseYamlDocuments(stdout, 'output');
  expect(objects.map(({ kind }) => kind)).toEqual(
    expect.arrayContaining(['OperatorGroup', 'CustomResourceDefinition', 'RoleBinding']),
  );
  const { metadata, spec } = objects.find(({ kind }) => kind === 'Deployment');
  expect([metadata.namespace, spec.template.metadata.annotations['olm.targetNamespaces']]).toEqual([
    'demo',
    'demo',
  ]);
  expect(objects.find(({ kind }) => kind === 'ServiceAccount').metadata.namespace).toBe('demo');
});

test.each([
  [['bun'], 'bundle\nbundle-upgrade\n'],
  [['cleanup', '--delete-c'], '--delete-crds\n'],
  [['list', '-o', ''], 'text\njson\n'],
  [['bundle', './'], ''],
])('completes %j', async (words, stdout) => {
  expect(await olmRun(['__complete', '--', ...words])).toMatchObject({ stdout });
});

test('keeps an error out of a redirected catalog, unless JSON was asked for', async () => {
  const args = ['catalog', 'render', writeFiles({ 'broken.yaml': 'schema: [' })];
  await expectRefusal(args, {}, /broken.yaml/);
  expect(JSON.parse((await olmRun([...args, '-o', 'json'])).stdout)).toMatchObject({ ok: false });
});

test("points from operator-sdk's commands to ours", async () => {
  expect(await olmRun(['bundle', 'validate', './bundle'])).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining('"olm-run validate"'),
  });
});
