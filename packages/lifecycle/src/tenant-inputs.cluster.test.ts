// The table "What a tenant can write" in docs/security.md cites these tests by name.
import { setTimeout as sleep } from 'node:timers/promises';
import { kinds, ownerLabels, typeMeta } from '@olm-ts/api';
import { olmCrds } from '@olm-ts/api/crds';
import { bundle, csv, subscription, tenant, useOlmCluster } from '@olm-ts/testing';
import * as abuses from '@olm-ts/testing/abuses';
import { describe, expect, test } from 'vitest';

const cluster = useOlmCluster();
const { ClusterServiceVersion: CSV, Deployment, Operator, Subscription } = kinds;
const app = (version = '1.0.0') => bundle(csv('app', version));
const create = (...objects) => Promise.all(objects.map((each) => cluster.client.create(each)));
const operatorNames = async () =>
  (await cluster.client.list(Operator)).map(({ metadata }) => metadata.name);

async function running() {
  const it = await tenant(cluster, [app()]);
  await it.subscribe('app');
  await it.ready('app');
  return it;
}

const excesses = (it) => async () =>
  (
    await cluster.client.list(kinds.Event, {
      namespace: it.namespace,
      fieldSelector: 'reason=NamespaceOverLimit',
    })
  ).map(({ message }) => /has more (\w+)/.exec(message)[1]);

describe.concurrent('fields', () => {
  test('refuses long names and versions', async ({ expect }) => {
    const namespace = await cluster.namespace();
    for (const field of [
      'name',
      'source',
      'sourceNamespace',
      'channel',
      'startingCSV',
      'version',
    ]) {
      await expect(
        create(subscription(namespace, 'long', { [field]: '1'.repeat(300) })),
      ).rejects.toThrow(new RegExp(`spec.${field}: Too long.* 25[36]`));
    }
  });

  test('applies no config past its limit', async ({ expect }) => {
    const it = await running();
    const env = Array.from({ length: 513 }, (_, n) => ({ name: `V${n}` }));
    await expect(it.subscribe('app', { config: { env } })).rejects.toThrow(/spec.config.env.*512/);
    const { generation } = (await it.get(Deployment, 'app')).metadata;
    await it.subscribe('app', { config: abuses.hugeConfig() });
    await it.condition('app', 'Ready', /^False FieldOverLimit spec.config has .* limit is 131072/);
    expect((await it.get(Deployment, 'app')).metadata.generation).toBe(generation);
    await it.subscribe('app', { config: { env: [{ name: 'SMALL' }] } });
    await it.until(Deployment, 'app', (live) => JSON.stringify(live.spec).includes('SMALL'));
  });

  test('refuses a CatalogSource with long fields', async ({ expect }) => {
    const metadata = { name: 'long', namespace: await cluster.namespace() };
    const long = 'a'.repeat(2000);
    for (const spec of [{ image: long }, { address: long }, { secrets: Array(513).fill('a') }]) {
      await expect(
        create({
          ...typeMeta(kinds.CatalogSource),
          metadata,
          spec: { sourceType: 'grpc', ...spec },
        }),
      ).rejects.toThrow(/Too (long|many)/);
    }
  });

  test('refuses an OperatorCondition with long conditions', async ({ expect }) => {
    const it = await running();
    const { metadata } = await it.until(kinds.OperatorCondition, 'app.v1.0.0');
    const lastTransitionTime = metadata.creationTimestamp;
    const one = { type: 'A', status: 'True', reason: 'A', message: '', lastTransitionTime };
    for (const conditions of [[{ ...one, message: 'a'.repeat(40_000) }], Array(513).fill(one)]) {
      await expect(
        it.patch(kinds.OperatorCondition, metadata.name, { spec: { conditions } }),
      ).rejects.toThrow(/Too (long|many)/);
    }
  });
});

describe.concurrent('labels and owners', () => {
  test('believes no component label', async ({ expect }) => {
    const [victim, it] = await Promise.all([running(), running()]);
    const name = `app.${victim.namespace}`;
    const invented = ['invented', 'invented.kube-system', `invented.${it.namespace}`];
    await create(abuses.componentLabelled(it.namespace, [name, ...invented]));
    // Its label is cut to the victim's.
    await it.subscribe('cut', { name: name.padEnd(70, '-') });
    await it.until(Subscription, 'cut', (live) => live.metadata.labels);
    await create(abuses.componentLabelled(victim.namespace, [name]));

    const { status } = await cluster.until(Operator, { name }, (live) =>
      live?.status?.components.refs.some(({ kind }) => kind === 'ConfigMap'),
    );
    expect(status.components.refs.filter((ref) => ref.namespace === it.namespace)).toEqual([]);
    expect((await operatorNames()).filter((each) => invented.includes(each))).toEqual([]);
    await victim.delete(Subscription, 'app');
    await victim.delete(CSV, 'app.v1.0.0');
    await cluster.until(Operator, { name }, (live) => !live);
  });

  test("an administrator's Operator lists what is labelled for it, in any namespace", async () => {
    const name = 'by-hand';
    await create({ ...typeMeta(Operator), metadata: { name } });
    await create(abuses.componentLabelled(await cluster.namespace(), [name]));
    const lists = (count) => (live) => live?.status?.components.refs?.length === count;
    await cluster.until(Operator, { name }, lists(1));
    await cluster.namespace('labelled', { [`operators.coreos.com/${name}`]: '' });
    await cluster.client.delete(Operator, { name });
    await cluster.until(Operator, { name }, lists(2));
  });

  test('believes no owner in another namespace', async ({ expect }) => {
    const [victim, namespace] = await Promise.all([running(), cluster.namespace()]);
    const owner = await victim.get(CSV, 'app.v1.0.0');
    const claim = { labels: ownerLabels(owner) };
    const forged = await create(
      ...['Role', 'Service', 'Secret'].map((kind) => abuses.junk(kind, namespace, 'app', claim)),
    );
    await victim.publish([app(), app('2.0.0')]);
    await victim.ready('app', '2.0.0');
    for (const object of forged)
      expect(await cluster.client.get(kinds[object.kind], object.metadata)).toEqual(object);
  });

  test('restores a deleted CSV', async ({ expect }) => {
    const it = await running();
    const { uid } = (await it.get(CSV, 'app.v1.0.0')).metadata;
    for (const name of await it.names(kinds.InstallPlan)) await it.delete(kinds.InstallPlan, name);
    await it.delete(CSV, 'app.v1.0.0');
    await it.until(CSV, 'app.v1.0.0', (live) => live && live.metadata.uid !== uid);
    await it.ready('app');
    expect(await it.names(CSV)).toEqual(['app.v1.0.0']);
  });
});

test('keeps a share of labelled objects', async () => {
  const it = await running();
  const flood = abuses.FLOODED_KINDS.flatMap((kind) =>
    abuses.heavyObjects(kind, it.namespace, kind === 'Deployment' ? 35 : 18),
  );
  // Forged notices are deleted as they come, so they need not add up.
  const kept = abuses.FLOODED_KINDS.filter((kind) => kind !== 'Event');
  await cluster.until(kinds.ServiceAccount, { name: 'default', namespace: it.namespace });
  await abuses.createAll(cluster.client, flood);
  await expect.poll(excesses(it)).toEqual(expect.arrayContaining(kept));
  await it.condition('app', 'Ready', /^False NamespaceOverLimit .* 2000 objects or [48] MiB/);
  await running();

  await it.publish([app(), app('2.0.0')]);
  for (const { kind, metadata } of flood) await cluster.client.delete(kinds[kind], metadata);
  await it.ready('app', '2.0.0');
});

test('reads 250 Subscriptions of a namespace', async () => {
  const it = await tenant(cluster, [app()]);
  const flood = abuses.manySubscriptions(it.namespace, 250, { name: 'absent' });
  await abuses.createAll(cluster.client, flood);
  await it.subscribe('app');
  await it.condition('many-0', 'Ready', /^False NamespaceOverLimit .* Subscription .* 250 objects/);
  await running();
  expect((await it.get(Subscription, 'app')).status).toBeUndefined();

  await Promise.all(flood.map(({ metadata }) => cluster.client.delete(Subscription, metadata)));
  await it.ready('app');
});

test('waits for no pod of a tenant', async () => {
  const namespace = await cluster.namespace();
  await cluster.until(kinds.ServiceAccount, { name: 'default', namespace });
  await create(abuses.junk('Pod', namespace, 'upstream', { labels: { app: 'olm-operator' } }));
  await cluster.restart();
  await running();
});

test('sets aside what was stored before the limits', async () => {
  const ours = olmCrds().find(({ spec }) => spec.names.kind === Subscription.kind);
  const lax = JSON.parse(
    JSON.stringify(ours, (key, value) => (key === 'maxLength' ? undefined : value)),
  );
  const it = await tenant(cluster, [app()]);
  await cluster.client.patch(kinds.CustomResourceDefinition, ours.metadata, { spec: lax.spec });
  await expect.poll(() => it.subscribe('range', { version: abuses.LONG_RANGE })).toBeDefined();
  await it.subscribe('source', { source: 'a'.repeat(900_000) });
  await cluster.client.patch(kinds.CustomResourceDefinition, ours.metadata, { spec: ours.spec });

  await it.subscribe('app');
  await it.ready('app');
  await it.condition('range', 'Ready', /^False FieldOverLimit spec.version .* limit is 256/);
  await it.condition('source', 'Ready', /^False FieldOverLimit spec.source .* limit is 253/);
  for (const { status } of await it.list(Subscription))
    expect(JSON.stringify(status).length).toBeLessThan(3000);
});

test('settles under a CRD that drops part of the status', async () => {
  const ours = olmCrds().find(({ spec }) => spec.names.kind === Subscription.kind);
  const older = structuredClone(ours);
  delete older.spec.versions[0].schema.openAPIV3Schema.properties.status.properties.runningVersion;
  await cluster.client.patch(kinds.CustomResourceDefinition, ours.metadata, { spec: older.spec });
  const it = await running();
  await cluster.settle();
  const settled = await it.get(Subscription, 'app');
  expect(settled.status.runningVersion).toBeUndefined();

  // Times in a status are whole seconds.
  await sleep(1100);
  const writes = cluster.writes.length;
  for (const note of ['a', 'b', 'c']) {
    await it.patch(Deployment, 'app', { metadata: { annotations: { note } } });
    await cluster.settle();
  }
  expect(await it.get(Subscription, 'app')).toEqual(settled);
  const rewrites = cluster.writes.slice(writes).filter((each) => /subscriptions/.test(each));
  expect(rewrites.length).toBeLessThan(2);
  await cluster.client.patch(kinds.CustomResourceDefinition, ours.metadata, { spec: ours.spec });
});
