import { execFile } from 'node:child_process';
import { mkdtemp, readFile, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { gunzipSync } from 'node:zlib';
import { kinds, resourceType, typeMeta } from '@olm-ts/api';
import { afterAll, beforeAll, expect, test, vi } from 'vitest';
import {
  groupOf,
  kubectl,
  OLM_NAMESPACE,
  olmRun,
  openCluster,
  PATIENCE,
  pushBundle,
  pushCatalog,
  unique,
} from './harness/index.ts';

const cluster = await openCluster();
const { client, programs } = cluster;
const directory = await mkdtemp(join(tmpdir(), 'olm-fleet-'));
beforeAll(() => cluster.installController());
afterAll(() => rm(directory, { recursive: true }));

async function succeed(...args: string[]) {
  const { exitCode, stdout, stderr } = await olmRun(...args, '-o', 'json');
  expect(exitCode, stdout + stderr).toBe(0);
  return JSON.parse(stdout);
}

/** Runs the commands under one heading of the page. */
async function follow(heading: string, namespace: string) {
  const page = await readFile(new URL('../../docs/backup.md', import.meta.url), 'utf8');
  const section = page.split('\n## ').find((each) => each.startsWith(heading)) ?? '';
  const commands = [...section.matchAll(/```sh\n(.*?)```/gs)].map(([, text]) => text).join('');
  const options = { cwd: directory, env: { ...process.env, NAMESPACE: namespace } };
  await promisify(execFile)('bash', ['-euo', 'pipefail', '-c', commands], options);
}

test('an operator is installed, reported on, backed up, lost, restored and uninstalled', async () => {
  const name = unique('fleet');
  const widgets = resourceType(`${groupOf(name)}/v1`, 'Widget', 'Namespaced');
  const namespace = await cluster.newNamespace('tenant', null);
  const bundles = [
    await pushBundle(programs, { name }),
    await pushBundle(programs, { name, version: '1.1.0' }),
  ];
  await cluster.applyCatalog(OLM_NAMESPACE, name, { image: await pushCatalog(programs, bundles) });
  await vi.waitFor(() => kubectl(['get', 'packagemanifest', name, '-n', namespace]), PATIENCE);

  const installed = await succeed(
    'install',
    `${name}@1.0.0`,
    '-n',
    namespace,
    '--install-mode',
    'OwnNamespace',
  );
  expect(installed).toMatchObject({ csv: `${name}.v1.0.0`, source: `${OLM_NAMESPACE}/${name}` });
  const [{ operators }] = (await succeed('report')).clusters;
  expect(operators.find((each) => each.package === name).findings).toContainEqual(
    expect.objectContaining({ type: 'outdated', mendedBy: '1.1.0' }),
  );
  expect((await olmRun('report', '--fail-on', 'outdated')).exitCode).toBe(1);
  const { file } = await succeed('gather', join(directory, 'case.tar.gz'));
  expect(gunzipSync(await readFile(file)).toString()).toContain('"msg":"operator installed"');

  const metadata = { name: 'kept', namespace };
  await client.create({ ...typeMeta(widgets), metadata, spec: { size: 7 } });
  await follow('Back up', namespace);
  await kubectl(['delete', 'namespace', namespace]);
  await kubectl(['delete', 'crd', `widgets.${groupOf(name)}`]);
  await kubectl(['create', 'namespace', namespace]);
  await follow('Restore', namespace);
  await cluster.untilInstalled(namespace, name, '1.0.0');
  expect(await client.get(widgets, metadata)).toMatchObject({ spec: { size: 7 } });

  const removal = ['uninstall', name, '-n', namespace, '--delete-resources'];
  expect((await olmRun(...removal)).stderr).toContain('Add --yes');
  await succeed(...removal, '--yes');
  expect(await client.list(widgets)).toEqual([]);
  expect(await client.list(kinds.Deployment, { namespace })).toEqual([]);
});
