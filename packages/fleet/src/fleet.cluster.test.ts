import { mkdtemp, readFile, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { kinds, resourceType, typeMeta } from '@olm-ts/api';
import { connect } from '@olm-ts/kube';
import { installPackage, uninstallPackage } from '@olm-ts/run-bundle';
import { explainAll } from '@olm-ts/run-bundle/inspect';
import { crd, tenant, useOlmCluster } from '@olm-ts/testing';
import { bundle } from '@olm-ts/testing/bundles';
import { pushCatalog } from '@olm-ts/testing/images';
import { startRegistry } from '@olm-ts/testing/registry';
import { afterAll, describe, expect, onTestFinished, test } from 'vitest';
import { gather, report } from './index.ts';

const registry = await startRegistry();
afterAll(() => registry.stop());
const cluster = useOlmCluster({ insecureRegistries: [registry.host], pull: 'direct' });

const widgets = (name) => resourceType(`${name}.example.test/v1`, 'Widget', 'Namespaced');
const requiring = (name, ...others) =>
  bundle(name, '1.0.0', { requires: others.map((each) => crd(`${each}.example.test`)) });
const within = ({ namespace }, more = {}) => ({
  client: cluster.client,
  namespace,
  timeoutMs: 60_000,
  ...more,
});
const widget = (name, { namespace }, metadata = {}) =>
  cluster.client.create({
    ...typeMeta(widgets(name)),
    metadata: { name: 'one', namespace, ...metadata },
  });

describe('install and uninstall', () => {
  test('bring dependencies, and take only those that nothing else needs', async () => {
    const leaves = ['own', 'shared', 'filled'].map((name) => bundle(name));
    const bundles = [
      requiring('app', 'own', 'shared', 'filled'),
      requiring('other', 'shared'),
      ...leaves,
    ];
    const team = await tenant(cluster, bundles, { withoutGroup: true });
    const options = within(team, { installMode: 'OwnNamespace' });
    const signed = { ...options, pull: { checkImage: async () => undefined } };
    await expect(installPackage('app', signed)).rejects.toThrow(/OLMConfig's imagePolicy/);
    const { dependencies } = await installPackage('app', options);
    expect(dependencies.toSorted()).toEqual(['filled.v1.0.0', 'own.v1.0.0', 'shared.v1.0.0']);
    expect(await installPackage('app', options)).toMatchObject({ created: false });
    await installPackage('other', options);
    await Promise.all([widget('app', team), widget('filled', team)]);

    await expect(uninstallPackage('shared', options)).rejects.toThrow(
      /required by app.v1.0.0, other/,
    );
    const result = await uninstallPackage('app', options);
    expect(
      Object.fromEntries(result.dependencies.map((it) => [it.package, it.keptBecause])),
    ).toEqual({
      own: undefined,
      shared: `${team.namespace}/other.v1.0.0 uses widgets.shared.example.test`,
      filled: 'widgets.filled.example.test still has objects',
    });
    await cluster.settle();
    expect(await team.names(kinds.ClusterServiceVersion)).toEqual([
      'filled.v1.0.0',
      'other.v1.0.0',
      'shared.v1.0.0',
    ]);
    expect(await team.names(widgets('app'))).toEqual(['one']);
  });

  test('a repeat ends after upgrades, and refuses what the Subscription does not do', async () => {
    const first = [requiring('top', 'base'), bundle('base')];
    const team = await tenant(cluster, first);
    await installPackage('top', within(team));
    await team.publish([...first, bundle('base', '1.1.0')]);
    await team.until(kinds.ClusterServiceVersion, 'base.v1.0.0', (live) => !live);
    expect(await installPackage('top', within(team))).toMatchObject({ csv: 'top.v1.0.0' });
    await expect(installPackage('base@1.0.0', within(team))).rejects.toThrow('has version (any)');
    await expect(installPackage('top', within(team, { manual: true }))).rejects.toThrow(
      'upgrades without approval',
    );
  });

  test('an install that cannot work writes nothing, and says what there is', async () => {
    const team = await tenant(cluster, [bundle('few')], { withoutGroup: true });
    const install = (target) => installPackage(target, within(team));
    await expect(install('absent')).rejects.toThrow(/No catalog that namespace .* sees has/);
    await expect(install('few/beta')).rejects.toThrow('few has no channel beta. It has stable.');
    await expect(install('few@2.x')).rejects.toThrow('Its versions include 1.0.0.');
    expect([await team.list(kinds.Subscription), await team.list(kinds.OperatorGroup)]).toEqual([
      [],
      [],
    ]);
  });

  test('resources go only when confirmed, only where it serves, and before the operator does', async () => {
    const [team, elsewhere] = [await tenant(cluster, [bundle('db')]), await tenant(cluster, [])];
    await installPackage('db', within(team));
    await widget('db', team, { finalizers: ['db.example.test/backup'] });
    await widget('db', elsewhere);
    const asked = [];
    const uninstall = (answer, more = {}) =>
      uninstallPackage(
        'db',
        within(team, { deleteResources: async (counts) => asked.push(counts) && answer, ...more }),
      );

    await expect(uninstall(false)).rejects.toThrow('nothing was deleted');
    expect(asked).toEqual([[{ crd: 'widgets.db.example.test', count: 1 }]]);
    expect((await team.get(widgets('db'), 'one')).metadata.deletionTimestamp).toBeUndefined();

    const waiting = {};
    const waits = new Promise((resolve) => (waiting.resolve = resolve));
    const onProgress = ({ type, message }) => type === 'waiting' && waiting.resolve(message);
    const removal = uninstall(true, { onProgress });
    expect(await waits).toContain('waits for db.example.test/backup');
    await team.ready('db');
    await team.patch(widgets('db'), 'one', { metadata: { finalizers: null } });
    await removal;
    expect(await team.names(kinds.ClusterServiceVersion)).toEqual([]);
    expect(await elsewhere.names(widgets('db'))).toEqual(['one']);
  });
});

describe('report', () => {
  const clusters = new Map([['here', () => connect({ kubeconfig: cluster.sandbox.kubeconfig })]]);
  async function findingsIn({ namespace }, options = {}) {
    const {
      clusters: [here],
    } = await report({ clusters, pull: { plainHttp: true }, ...options });
    expect(here.error).toBeUndefined();
    const own = here.operators.filter((each) => each.namespace === namespace);
    return Object.fromEntries(own.map((each) => [each.package, each.findings]));
  }

  test('tells each kind of finding, and none of a sound operator', async () => {
    const clusterPermissions = [{ apiGroups: [''], resources: ['secrets'], verbs: ['list'] }];
    const kept = [
      bundle('sound'),
      bundle('manual'),
      bundle('mighty', '1.0.0', { clusterPermissions }),
    ];
    const team = await tenant(cluster, [...kept, bundle('dropped')]);
    for (const name of ['sound', 'manual', 'mighty', 'dropped'])
      await installPackage(name, within(team, { manual: name === 'manual' }));
    const entries = [{ reference: { schema: 'olm.package' }, message: 'Use another.' }];
    await team.publish(
      [...kept, bundle('manual', '1.1.0')],
      [{ schema: 'olm.deprecations', package: 'mighty', entries }],
    );
    await team.subscribe('absent');
    await team.plan('manual', '1.1.0', 'RequiresApproval');
    await team.condition('absent', 'ResolutionFailed');
    await cluster.settle();

    const found = Object.entries(await findingsIn(team)).map(([name, all]) => [
      name,
      all.map((it) => it.type),
    ]);
    expect(Object.fromEntries(found)).toEqual({
      absent: ['failing'],
      dropped: expect.arrayContaining(['orphaned']),
      manual: ['held', 'outdated'],
      mighty: ['deprecated', 'over-privileged'],
      sound: [],
    });
    // Repeating an install approves no upgrade.
    expect(await installPackage('manual', within(team))).toMatchObject({ csv: 'manual.v1.0.0' });
    const [first] = await explainAll(within(team));
    expect(first).toMatchObject({ ready: false, package: 'absent' });
  });

  test('says what a Kubernetes upgrade breaks, and the lowest version that mends it', async () => {
    const annotations = { 'operatorhub.io/ui-metadata-max-k8s-version': '1.90' };
    const capped = ['1.0.0', '1.1.0', '1.2.0', '1.3.0'].map((version, index) =>
      bundle('capped', version, index < 2 ? { annotations } : {}),
    );
    const left = ['1.0.0', '2.0.0', '3.0.0'].map((version) => bundle('left', version));
    const { major, minor } = await cluster.client.serverVersion();
    await pushCatalog(registry, [...capped, ...left], `index:${major}.${parseInt(minor)}`);
    await pushCatalog(registry, [...capped, left[2]], 'index:1.91');
    const team = await tenant(cluster, []);
    const template = `${registry.host}/index:{kube_major_version}.{kube_minor_version}`;
    await cluster.client.create({
      ...typeMeta(kinds.CatalogSource),
      metadata: {
        name: 'index',
        namespace: team.namespace,
        annotations: { 'olm.catalogImageTemplate': template },
      },
      spec: { sourceType: 'grpc', image: `${registry.host}/index:${major}.${parseInt(minor)}` },
    });
    const pull = { plainHttp: true };
    for (const name of ['capped', 'left'])
      await installPackage(`${name}@1.0.0`, within(team, { pull }));

    const breaking = async (kubernetes) =>
      Object.values(await findingsIn(team, { kubernetes }))
        .flat()
        .filter(({ type }) => type === 'kubernetes');
    expect(await breaking('1.91')).toMatchObject([
      { message: expect.stringContaining('up to Kubernetes 1.90'), mendedBy: '1.2.0' },
      {
        message: expect.stringContaining('has neither left.v1.0.0 nor an upgrade'),
        mendedBy: '3.0.0',
      },
    ]);
    expect(await breaking('1.90')).toMatchObject([{ unchecked: true }, { unchecked: true }]);
  });

  test('goes on past a cluster that cannot be reached', async () => {
    const broken = () => connect({ kubeconfig: cluster.sandbox.kubeconfig, context: 'absent' });
    const found = await report({
      clusters: new Map([['broken', broken], ...clusters]),
      pull: { plainHttp: true },
    });
    expect(found.clusters.map(({ error }) => error)).toEqual([
      expect.stringContaining('absent'),
      undefined,
    ]);
  });
});

test('gather holds the objects and explanations, and no credential', async () => {
  const secret = {
    ...typeMeta(kinds.Secret),
    metadata: { name: 'login' },
    stringData: { a: 'hunter2-secret' },
  };
  const container = { args: ['--key=hunter2-argument'] };
  const team = await tenant(cluster, [
    bundle('private', '1.0.0', { manifests: [secret], container }),
  ]);
  await team.subscribe('private', { config: { env: [{ name: 'A', value: 'hunter2-variable' }] } });
  await team.ready('private');
  const directory = await mkdtemp(join(tmpdir(), 'gather-'));
  onTestFinished(() => rm(directory, { recursive: true }));
  const options = { client: cluster.client, file: join(directory, 'case.tar.gz') };

  expect((await gather(options)).missing).toEqual([]);
  const text = gunzipSync(await readFile(options.file)).toString();
  expect(text).toContain('"runningCsv": "private.v1.0.0"');
  expect(text).toContain('--key=[redacted]');
  expect(text).not.toMatch(/hunter2|aHVudGVyMi/);
  await expect(gather(options)).rejects.toThrow('Name another file');
});
