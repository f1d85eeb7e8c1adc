import { kinds, resourceType, typeMeta } from '@olm-ts/api';
import { renderBundle } from '@olm-ts/catalog';
import { installCrds } from '@olm-ts/kube';
import { NEVER_READY } from '@olm-ts/sandbox';
import {
  bulkyCrds,
  bundle,
  catalogFile,
  crd,
  filesOf,
  RESTRICTED_POD,
  withPod,
  writeFiles,
} from '@olm-ts/testing/bundles';
import { inventory } from '@olm-ts/testing/inventory';
import { crdFor, subscription } from '@olm-ts/testing/objects';
import { startRegistry } from '@olm-ts/testing/registry';
import { describe, expect, test } from 'vitest';
import { cleanup, runBundle, upgradeBundle, watchBundle } from '../index.ts';
import { usePlainCluster } from '../testing/plain-cluster.ts';

const cluster = usePlainCluster();
const csvsIn = async ({ client, namespace }) =>
  (await client.list(kinds.ClusterServiceVersion, { namespace })).map(
    ({ metadata, status }) => `${metadata.name} ${status?.phase}`,
  );
const liveCsv = ({ client, namespace }, name) =>
  client.get(kinds.ClusterServiceVersion, { name, namespace });

describe('on a cluster with no OLM', () => {
  test('installs a directory with no registry, and a second run writes nothing', async () => {
    const place = await cluster.place();
    const directory = writeFiles(filesOf(bundle('first')));
    expect(await runBundle(directory, place)).toMatchObject({
      action: 'install',
      home: 'none',
      targets: 'all',
    });
    expect((await liveCsv(place, 'first.v1.0.0')).metadata.finalizers).toBeUndefined();

    const writes = [];
    const client = await cluster.recordingClient((write) => writes.push(write));
    expect(await runBundle(directory, { ...place, client })).toMatchObject({ action: 'none' });
    expect(writes).toEqual([]);
  });

  test('warns of an add-on that has no API, which a later run adds', async () => {
    const place = await cluster.place();
    const type = resourceType('console.openshift.io/v1', 'ConsoleLink', 'Cluster');
    const linked = bundle('linked', '1.0.0', {
      manifests: [{ ...typeMeta(type), metadata: { name: 'docs' } }],
    });
    const warnings = [];
    const onProgress = ({ type, message }) => type === 'warning' && warnings.push(message);
    const link = { kind: 'ConsoleLink', name: 'docs' };
    expect((await runBundle(linked, { ...place, onProgress })).objects).not.toContainEqual(link);

    await installCrds(place.client, [crdFor(type)]);
    expect((await runBundle(linked, { ...place, onProgress })).objects).toContainEqual(link);
    expect(warnings).toEqual([expect.stringMatching(/without ConsoleLink docs.*run this/)]);
    await cleanup('linked', place);
    expect(await place.client.list(type)).toEqual([]);
  });

  test('upgrades to a bundle of another channel, with no edge to it', async () => {
    const place = await cluster.place();
    await runBundle(writeFiles(filesOf(bundle('channels'), 'stable')), place);
    const next = writeFiles(filesOf(bundle('channels', '1.1.0'), 'alpha'));
    await expect(runBundle(next, place)).rejects.toMatchObject({ code: 'ALREADY_INSTALLED' });
    expect(await upgradeBundle(next, place)).toMatchObject({ action: 'upgrade' });
    expect(await csvsIn(place)).toEqual(['channels.v1.1.0 Succeeded']);
  });

  test('goes back and forth between versions in one Deployment', async () => {
    const place = await cluster.place();
    const uid = async () => (await place.client.list(kinds.Deployment, place))[0].metadata.uid;
    await runBundle(bundle('back'), place);
    const before = await uid();
    for (const version of ['2.0.0', '1.0.0', '2.0.0']) {
      await upgradeBundle(bundle('back', version), place);
      expect(await csvsIn(place)).toEqual([`back.v${version} Succeeded`]);
    }
    expect(await uid()).toBe(before);
  });

  test.each(['1.0.0', '3.0.0'])('gets from a stuck upgrade to %s in place', async (version) => {
    const place = await cluster.place();
    const name = `stuck${version[0]}`;
    const deployment = () => place.client.get(kinds.Deployment, { ...place, name });
    await runBundle(bundle(name), place);
    const { uid } = (await deployment()).metadata;
    const broken = bundle(name, '2.0.0');
    const { template } = broken.csv.spec.install.spec.deployments[0].spec;
    template.metadata.annotations = { [NEVER_READY]: 'true' };
    const stop = new AbortController();
    const upgrading = upgradeBundle(broken, { ...place, signal: stop.signal });
    await expect.poll(() => csvsIn(place)).toContain(`${name}.v2.0.0 Installing`);
    stop.abort();
    await expect(upgrading).rejects.toThrow();

    await expect(runBundle(bundle(name, version), place)).rejects.toThrow(/bundle-upgrade/);
    expect(await upgradeBundle(bundle(name, version), place)).toMatchObject({ action: 'upgrade' });
    expect(await csvsIn(place)).toEqual([`${name}.v${version} Succeeded`]);
    expect((await deployment()).metadata.uid).toBe(uid);
  });

  test('changes nothing while the operator says Upgradeable=False, and goes on after', async () => {
    const place = await cluster.place();
    await runBundle(bundle('held'), place);
    const declare = (status) => {
      const lastTransitionTime = '2026-01-01T00:00:00Z';
      const condition = { type: 'Upgradeable', status, reason: 'Busy', message: 'migrating' };
      const spec = { conditions: [{ ...condition, lastTransitionTime }] };
      const name = { name: 'held.v1.0.0', namespace: place.namespace };
      return place.client.patch(kinds.OperatorCondition, name, { spec });
    };
    await declare('False');

    const writes = [];
    const client = await cluster.recordingClient((write) => writes.push(write));
    const edited = bundle('held', '1.0.0', { description: 'edited' });
    await expect(upgradeBundle(edited, { ...place, client })).rejects.toThrow(/--force/);
    for (const [command, next] of [
      [upgradeBundle, bundle('held', '1.1.0')],
      [runBundle, edited],
    ]) {
      const stop = new AbortController();
      const onProgress = ({ type, message }) => type === 'waiting' && stop.abort(message);
      await expect(
        command(next, { ...place, client, onProgress, signal: stop.signal }),
      ).rejects.toMatch(/migrating/);
    }
    expect(writes).toEqual([]);

    const onProgress = ({ diagnosis }) =>
      diagnosis?.object.kind === 'OperatorCondition' && declare('True');
    await upgradeBundle(bundle('held', '1.2.0'), { ...place, onProgress });
    expect(await csvsIn(place)).toEqual(['held.v1.2.0 Succeeded']);
  });

  test('runs and upgrades megabytes that compress poorly, and text arrives byte for byte', async () => {
    const place = await cluster.place();
    const description = 'Über 日本語 🙂\n---\nschema: none\n---\n'.repeat(5000);
    const large = (version) =>
      bundle('large', version, { owns: bulkyCrds('large', 4, 600_000), description });
    await runBundle(large('1.0.0'), place);
    const next = large('1.1.0');
    await upgradeBundle(next, place);

    expect((await liveCsv(place, 'large.v1.1.0')).spec.description).toBe(description);
    const live = await place.client.get(kinds.CustomResourceDefinition, next.manifests[3].metadata);
    expect(live.spec.versions[0].schema).toEqual(next.manifests[3].spec.versions[0].schema);
    const sizes = (await place.client.list(kinds.ConfigMap, place)).map(
      (each) => JSON.stringify(each).length,
    );
    expect(sizes.filter((size) => size > 500_000).length).toBeGreaterThan(1);
    expect(Math.max(...sizes)).toBeLessThan(2 ** 20);
  });

  test('installs in a restricted namespace', async () => {
    const place = await cluster.place({ 'pod-security.kubernetes.io/enforce': 'restricted' });
    await runBundle(withPod(bundle('restricted'), RESTRICTED_POD), place);
    expect(await csvsIn(place)).toEqual(['restricted.v1.0.0 Succeeded']);
  });

  test('brings dependencies from an index, keeps them through an upgrade, and removes them', async () => {
    const place = await cluster.place();
    const registry = await startRegistry({
      login: { scheme: 'basic', username: 'me', password: 'secret' },
    });
    const database = bundle('database');
    const image = await registry.add('database:1', filesOf(database));
    const entry = { ...renderBundle(database), image, properties: database.properties };
    const index = writeFiles({ 'catalog.json': catalogFile([entry]) });
    const shop = (version) => bundle('shop', version, { requires: database.manifests });

    const result = await runBundle(shop('1.0.0'), { ...place, index, pull: registry.options });
    await registry.stop();
    expect(result.dependencies).toEqual(['database.v1.0.0']);
    await upgradeBundle(shop('1.1.0'), place);
    expect(await csvsIn(place)).toEqual(['database.v1.0.0 Succeeded', 'shop.v1.1.0 Succeeded']);

    await cleanup('shop', { ...place, deleteCrds: true });
    await expect.poll(() => inventory(place.client, place.namespace)).toEqual([]);
    expect(
      await place.client.get(kinds.CustomResourceDefinition, database.manifests[0].metadata),
    ).toBeDefined();
  });

  test('reinstalls a directory each time it is saved, and outlasts a broken save', async () => {
    const place = await cluster.place();
    const directory = writeFiles(filesOf(bundle('saved')));
    const stop = new AbortController();
    const seen = [];
    const watching = watchBundle(directory, {
      ...place,
      signal: stop.signal,
      onResult: ({ action }) => seen.push(action),
      onError: ({ code }) => seen.push(code),
    });
    await expect.poll(() => seen).toEqual(['install']);
    writeFiles({ 'manifests/0.json': '{"kind": ' }, directory);
    await expect.poll(() => seen).toEqual(['install', 'INVALID_BUNDLE']);
    writeFiles(filesOf(bundle('saved', '1.0.0', { description: 'edited' })), directory);
    await expect.poll(() => seen).toEqual(['install', 'INVALID_BUNDLE', 'reinstall']);
    stop.abort();
    await watching;
    expect((await liveCsv(place, 'saved.v1.0.0')).spec.description).toBe('edited');
  });
});

describe('after an interruption', () => {
  /** Runs until the client has made `count` writes, and tells whether that cut the run short. */
  async function interrupted(count, work) {
    const stop = new AbortController();
    let writes = 0;
    const client = await cluster.recordingClient(() => ++writes === count && stop.abort());
    return work({ client, signal: stop.signal, sandboxed: true }).then(
      () => false,
      () => true,
    );
  }

  test('a rerun succeeds, and cleanup removes all that the run made and nothing else', async () => {
    const place = await cluster.place();
    const { client, namespace } = place;
    await client.create({
      apiVersion: 'v1',
      kind: 'ConfigMap',
      metadata: { name: 'mine', namespace },
    });
    const cut = bundle('cut');
    // The command's own writes come first, and then those of the engine.
    for (const count of [1, 2, 3, 4, 5, 6, 7, 9, 12, 16]) {
      expect(await interrupted(count, (how) => runBundle(cut, { ...place, ...how }))).toBe(true);
      await (count % 2 ? runBundle(cut, place) : cleanup('cut', place));
      await interrupted(count, (how) => cleanup('cut', { ...place, ...how }));
      await cleanup('cut', place);
      await expect.poll(() => inventory(client, namespace)).toEqual(['ConfigMap/mine']);
    }
    expect((await cleanup('cut', place)).deleted).toEqual([]);
  });
});

test('cleanup deletes CRDs only when asked, and counts what goes with them', async () => {
  const place = await cluster.place();
  const { client, namespace } = place;
  const name = crd('data.example.test').metadata.name;
  await runBundle(bundle('data'), place);
  for (const widget of ['a', 'b']) {
    await client.apply({
      apiVersion: 'data.example.test/v1',
      kind: 'Widget',
      metadata: { name: widget, namespace },
    });
  }
  expect((await cleanup('data', place)).crds).toEqual([{ name, deleted: false, resources: 2 }]);
  expect((await cleanup('data', { ...place, deleteCrds: true })).crds).toEqual([
    { name, deleted: true, resources: 2 },
  ]);
  expect(await client.get(kinds.CustomResourceDefinition, { name })).toBeUndefined();
});

test('cleanup takes cluster-scoped objects with their last owner, also after its CSV was deleted', async () => {
  const priority = {
    apiVersion: 'scheduling.k8s.io/v1',
    kind: 'PriorityClass',
    metadata: { name: 'urgent' },
    value: 1,
  };
  const type = await cluster.client.discover(priority.apiVersion, priority.kind);
  const places = [await cluster.place(), await cluster.place()];
  for (const place of places) {
    const options = { ...place, installMode: 'OwnNamespace' };
    await runBundle(bundle('urgent', '1.0.0', { manifests: [priority] }), options);
  }
  await cleanup('urgent', places[1]);
  expect(await cluster.client.get(type, priority.metadata)).toBeDefined();
  const { namespace } = places[0];
  await cluster.client.delete(kinds.ClusterServiceVersion, { name: 'urgent.v1.0.0', namespace });
  await cleanup('urgent', places[0]);
  expect(await cluster.client.get(type, priority.metadata)).toBeUndefined();
});

test('cleanup fails if another catalog installs the package', async () => {
  const place = await cluster.place();
  await place.client.create(subscription(place.namespace, 'theirs'));
  await expect(cleanup('theirs', place)).rejects.toMatchObject({ code: 'NOT_REMOVED' });
  expect(await inventory(place.client, place.namespace)).toEqual(['Subscription/theirs']);
});
