import { kinds, typeMeta } from '@olm-ts/api';
import { bundle, filesOf, withPod, writeFiles } from '@olm-ts/testing/bundles';
import { inventory } from '@olm-ts/testing/inventory';
import { beforeAll, describe, expect, test } from 'vitest';
import { NODE_PATH } from '../image/local-node.ts';
import {
  CLUSTER_REGISTRY,
  olmRun,
  openCluster,
  pushBundle,
  REGISTRY,
  unique,
} from './harness/index.ts';

const cluster = await openCluster();
const { client, programs } = cluster;
beforeAll(() => cluster.installController());

const script = (code: string) => ({ image: programs.operator, command: [NODE_PATH, '-e', code] });
const json = async (...args: string[]) => JSON.parse((await olmRun(...args, '-o', 'json')).stdout);

test('installs an image, repeats it, upgrades from a directory and cleans up', async () => {
  const [name, namespace] = [unique('run'), await cluster.newNamespace('cli', null)];
  const { image } = await pushBundle(programs, { name });
  const install = () =>
    json('bundle', image.replace(CLUSTER_REGISTRY, REGISTRY), '--use-http', '-n', namespace);
  expect(await install()).toMatchObject({ ok: true, action: 'install', home: 'olm-ts' });
  expect(await client.list(kinds.Pod, { namespace })).toMatchObject([
    { status: { phase: 'Running' } },
  ]);
  expect(await install()).toMatchObject({ ok: true, action: 'none' });

  const next = withPod(bundle(name, '2.0.0'), { container: { image: programs.operator } });
  expect(await json('bundle-upgrade', writeFiles(filesOf(next)), '-n', namespace)).toMatchObject({
    action: 'upgrade',
  });
  expect(await json('cleanup', name, '-n', namespace, '--delete-crds')).toMatchObject({ ok: true });
  await expect.poll(() => inventory(client, namespace)).toEqual([]);
});

test('refuses a namespace that does not exist', async () => {
  const { exitCode, stderr } = await olmRun(
    'bundle',
    writeFiles(filesOf(bundle('lost'))),
    '-n',
    unique('absent'),
  );
  expect([exitCode, stderr]).toEqual([
    1,
    expect.stringMatching(/Error: Namespace absent-\w+ does not exist/),
  ]);
});

describe('stops with the cause when the pod', () => {
  /** What the failed run says, after checking that `explain` then gives the same reason. */
  async function failureOf(pod: object, namespace?: string) {
    const [name, where] = [unique('fail'), namespace ?? (await cluster.newNamespace('cli'))];
    const broken = withPod(bundle(name, '1.0.0', { owns: [] }), pod);
    const { error } = await json('bundle', writeFiles(filesOf(broken)), '-n', where);
    expect(error).toMatchObject({
      code: 'INSTALL_FAILED',
      diagnosis: { stage: 'rollout', object: { kind: 'Pod' } },
    });
    expect((await json('explain', name, '-n', where)).diagnosis.reason).toBe(
      error.diagnosis.reason,
    );
    return error;
  }

  test('has no image', async () => {
    const image = `${CLUSTER_REGISTRY}/olm-e2e/absent:1`;
    const { diagnosis } = await failureOf({ container: { image } });
    expect(diagnosis).toMatchObject({
      reason: 'ImageNotFound',
      cause: expect.stringContaining(image),
    });
  });

  test('is refused by its registry', async () => {
    // Nodes reach a registry on their own loopback address over plain HTTP.
    const namespace = await cluster.newNamespace('cli');
    const port = 20_000 + Math.floor(Math.random() * 9000);
    const refuse = `http.createServer((_, r) => r.writeHead(401, { 'www-authenticate': 'Basic realm="x"' }).end()).listen(${port}, '127.0.0.1')`;
    const readinessProbe = { tcpSocket: { host: '127.0.0.1', port }, periodSeconds: 1 };
    const spec = {
      hostNetwork: true,
      terminationGracePeriodSeconds: 0,
      containers: [{ name: 'registry', ...script(refuse), readinessProbe }],
    };
    const metadata = { name: 'registry', namespace };
    await client.apply({ ...typeMeta(kinds.Pod), metadata, spec });
    const registry = () => client.get(kinds.Pod, metadata);
    await expect.poll(registry).toMatchObject({ status: { containerStatuses: [{ ready: true }] } });

    const { nodeName } = (await registry()).spec;
    const { diagnosis } = await failureOf(
      { nodeName, container: { image: `127.0.0.1:${port}/private:1` } },
      namespace,
    );
    expect(diagnosis.reason).toBe('ImagePullDenied');
  });

  test('crashes, and shows its log', async () => {
    // With no probe, the kubelet may see it in the moment that it runs, and call it ready.
    const readinessProbe = { tcpSocket: { port: 8080 } };
    const { diagnosis, message } = await failureOf({
      container: {
        ...script('console.log("no database at db:5432"); process.exit(3)'),
        readinessProbe,
      },
    });
    expect(diagnosis).toMatchObject({
      reason: 'CrashLoop',
      cause: 'Container manager exits with code 3',
    });
    expect(message).toMatch(/Log: +no database at db:5432/);
  });

  test('fits on no node', async () => {
    const { diagnosis } = await failureOf({
      container: { image: programs.operator, resources: { requests: { cpu: '4000' } } },
    });
    expect(diagnosis).toMatchObject({
      reason: 'Unschedulable',
      cause: expect.stringContaining('Insufficient cpu'),
    });
  });
});
