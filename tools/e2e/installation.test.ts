import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { kinds, resourceType, typeMeta } from '@olm-ts/api';
import { expect, test } from 'vitest';
import { DEPLOY_DIRECTORY, PLACEHOLDER_IMAGE } from '../deploy/files.ts';
import {
  CLUSTER_REGISTRY,
  groupOf,
  kubectl,
  OLM_NAMESPACE,
  olmRun,
  openCluster,
  pushBundle,
  pushCatalog,
  unique,
} from './harness/index.ts';

const cluster = await openCluster();
const { client, programs } = cluster;
const flags = ['--insecure-registry', CLUSTER_REGISTRY, '--no-default-catalog'];

async function olm(...args: string[]): Promise<string> {
  const { exitCode, stdout, stderr } = await olmRun('olm', ...args);
  expect(exitCode, stderr).toBe(0);
  return stdout;
}

test('uninstall leaves operators running, a new install adopts them, and --delete-operators keeps their data', async () => {
  await cluster.installController();
  const name = unique('kept');
  const namespace = await cluster.newNamespace('kept');
  const image = await pushCatalog(programs, [await pushBundle(programs, { name })], {
    runnable: false,
  });
  await cluster.subscribe(namespace, await cluster.applyCatalog(OLM_NAMESPACE, name, { image }));
  await cluster.untilInstalled(namespace, name);
  const widgets = resourceType(`${groupOf(name)}/v1`, 'Widget', 'Namespaced');
  await client.apply({ ...typeMeta(widgets), metadata: { namespace, name: 'data' } });
  const pods = async () =>
    (await client.list(kinds.Pod, { namespace })).map(({ metadata }) => metadata.uid);
  const running = await pods();

  expect(await olm('uninstall')).toContain(`${namespace}/${name}.v1.0.0`);
  expect(await olmRun('olm', 'status')).toMatchObject({
    exitCode: 1,
    stdout: expect.stringContaining('No OLM controller'),
  });
  // This fails if an APIService was left without its server.
  await kubectl(['api-resources']);

  await olm('install', '--image', programs.controller, ...flags);
  await expect.poll(() => olm('status'), { interval: 1000 }).toContain('Package API: Available');
  expect(await pods()).toEqual(running);

  await olm('uninstall', '--delete-operators');
  await expect.poll(pods).toEqual([]);
  expect(
    await client.list(kinds.ClusterRole, { labelSelector: `olm.owner=${name}.v1.0.0` }),
  ).toEqual([]);
  expect(await client.list(widgets, { namespace })).toHaveLength(1);
});

test('the plain manifests apply client-side under restricted pod security, again without change, and upgrade', async () => {
  await olm('uninstall');
  const read = (name: string) => readFile(join(DEPLOY_DIRECTORY, name), 'utf8');
  const crds = await read('crds.yaml');
  // Without the default catalog, which is on the internet.
  const release = (await read('olm.yaml'))
    .split('---\n')
    .filter((document) => !document.includes('kind: CatalogSource'))
    .join('---\n')
    .replaceAll(PLACEHOLDER_IMAGE, programs.controller);
  const apply = (text: string) => kubectl(['apply', '-f', '-'], text);
  const rollOut = () =>
    kubectl(['rollout', 'status', 'deployment/olm-operator', '-n', OLM_NAMESPACE]);

  await apply(crds);
  await kubectl(['wait', '--for=condition=Established', '-f', '-'], crds);
  await apply(release.replaceAll('enforce: baseline', 'enforce: restricted'));
  await rollOut();
  await apply(release);
  const changed = (await apply(crds + release))
    .split('\n')
    .filter((line) => line && !line.endsWith(' unchanged'));
  expect(changed).toEqual([]);

  expect(await apply(release.replace('--log-level=info', '--log-level=debug'))).toContain(
    'olm-operator configured',
  );
  await rollOut();
  await olm('uninstall');
});

test('an image that cannot be pulled is reported with its cause', async () => {
  const missing = `${CLUSTER_REGISTRY}/olm-e2e/missing:1`;
  const { exitCode, stderr } = await olmRun('olm', 'install', '--image', missing, ...flags);
  expect(exitCode).toBe(1);
  expect(stderr).toMatch(/cannot finish[^]*missing:1[^]*Way out/);
});
