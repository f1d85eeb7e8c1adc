import { setTimeout as sleep } from 'node:timers/promises';
import { kinds, LABELS, resourceType, typeMeta } from '@olm-ts/api';
import { expect, onTestFinished, test } from 'vitest';
import {
  CLUSTER_REGISTRY,
  FIELDS,
  groupOf,
  olmRun,
  openCluster,
  pushBundle,
  REGISTRY,
  unique,
} from './harness/index.ts';

const cluster = await openCluster();
const { client, programs } = cluster;
const widgets = (name: string, version: string) =>
  resourceType(`${groupOf(name)}/${version}`, 'Widget', 'Namespaced');

async function succeed(...args: string[]) {
  const { exitCode, stdout, stderr } = await olmRun(...args, '-o', 'json');
  expect(exitCode, stdout + stderr).toBe(0);
  return JSON.parse(stdout);
}

/** Creates and edits Widgets in both versions until it is stopped. A write may be refused. */
function startWriting(name: string, namespace: string) {
  /** For each Widget, its last acknowledged value and those of the writes that failed since. */
  const allowed = new Map<string, number[]>();
  const acknowledged = { v1: 0, v2: 0 };
  let stopped = false;

  async function write(value: number) {
    const version = value % 2 ? 'v1' : 'v2';
    const type = widgets(name, version);
    const edited = value % 3 === 0 ? [...allowed.keys()].at(-2) : undefined;
    const metadata = { name: edited ?? `widget-${value}`, namespace };
    const spec = { [FIELDS[version]]: value };
    try {
      if (edited) await client.patch(type, metadata, { spec });
      else await client.create({ ...typeMeta(type), metadata, spec });
      allowed.set(metadata.name, [value]);
      acknowledged[version]++;
    } catch {
      allowed.get(metadata.name)?.push(value);
    }
  }
  const writing = (async () => {
    for (let value = 1; !stopped; value++) await Promise.all([write(value), sleep(40)]);
  })();
  const stop = () => ((stopped = true), writing);
  onTestFinished(stop);
  return { allowed, acknowledged, stop };
}

test.each([
  { home: 'none', setUp: () => succeed('olm', 'uninstall') },
  { home: 'olm-ts', setUp: () => cluster.installController() },
])('storage moves to a new version under a stream of writes, with OLM: $home', async (each) => {
  await each.setUp();
  const [name, namespace] = [unique('store'), await cluster.newNamespace('store', null)];
  async function run(command: string, version: string, apiVersions: ('v1' | 'v2')[]) {
    const { image } = await pushBundle(programs, { name, version, apiVersions });
    const source = image.replace(CLUSTER_REGISTRY, REGISTRY);
    const result = await succeed(command, source, '--use-http', '-n', namespace);
    expect(result).toMatchObject({
      home: each.home,
      action: command === 'bundle' ? 'install' : 'upgrade',
    });

    const originals = { namespace, labelSelector: `!${LABELS.copiedFrom}` };
    const csvs = await client.list(kinds.ClusterServiceVersion, originals);
    expect(csvs.map(({ metadata }) => metadata.name)).toEqual([`${name}.v${version}`]);
    const crdName = { name: `widgets.${groupOf(name)}` };
    const { spec } = await client.get(kinds.CustomResourceDefinition, crdName);
    expect(spec.versions.map(({ name }) => name)).toEqual(apiVersions);
    expect(spec.versions.find(({ storage }) => storage).name).toBe(apiVersions.at(-1));
  }

  await run('bundle', '1.0.0', ['v1']);
  const { allowed, acknowledged, stop } = startWriting(name, namespace);
  await expect.poll(() => acknowledged.v1).toBeGreaterThan(10);
  await run('bundle-upgrade', '2.0.0', ['v1', 'v2']);
  await expect.poll(() => acknowledged.v2).toBeGreaterThan(10);
  await run('bundle-upgrade', '3.0.0', ['v2']);
  const before = acknowledged.v2;
  await expect.poll(() => acknowledged.v2).toBeGreaterThan(before + 10);
  await stop();

  await succeed('cleanup', name, '-n', namespace);
  const stored = await client.list(widgets(name, 'v2'), { namespace });
  const values = new Map(stored.map(({ metadata, spec }) => [metadata.name, spec?.capacity]));
  const lost = [...allowed].filter(([widget, any]) => !any.includes(values.get(widget)));
  expect(lost).toEqual([]);
  await succeed('cleanup', name, '-n', namespace, '--delete-crds');
});
