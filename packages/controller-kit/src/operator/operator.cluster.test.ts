import { copyFile } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { connect as connectTls } from 'node:tls';
import { findCondition, isConditionTrue, OLM_GROUP, typeMeta } from '@olm-ts/api';
import { olmCrds } from '@olm-ts/api/crds';
import { installCrds } from '@olm-ts/kube';
import { afterAll, beforeAll, expect, onTestFinished, test, vi } from 'vitest';
import {
  defineController,
  defineOperator,
  defineResource,
  defineWebhook,
  kinds,
  resourceType,
  start,
  z,
} from './index.ts';
import { roleObjects } from './manifests.ts';
import { startInSandbox } from './sandbox.ts';

const Site = defineResource({
  group: 'example.com',
  kind: 'Site',
  version: 'v2',
  spec: z.object({
    text: z.string().refine((text) => text !== 'odd', 'must not be odd'),
    replicas: z.int().min(0).default(1),
    source: z.string().optional(),
  }),
  status: z.object({ seen: z.string() }),
}).withVersion('v1', {
  spec: z.object({ words: z.string() }),
  toCurrent: ({ words }) => ({ text: words, replicas: 1 }),
  fromCurrent: ({ text }) => ({ words: text }),
});

const calls = [];
const sites = defineController({
  for: Site,
  owns: [kinds.ConfigMap],
  watches: [{ kind: kinds.Secret, named: (site) => site.spec.source }],
  async reconcile({ metadata, spec }, { client, ensure, remove, setStatus, recordEvent }) {
    calls.push(metadata.name);
    if (spec.text === 'fail') throw new Error(`attempt ${calls.length} failed`);
    if (spec.text === 'overreach') await client.list(kinds.Pod);
    if (spec.text === 'none') return remove(kinds.ConfigMap);
    await ensure(kinds.ConfigMap, { data: { text: spec.text } });
    const secret =
      spec.source && (await client.get(kinds.Secret, { ...metadata, name: spec.source }));
    if (secret) recordEvent('Read', 'Read its source.');
    setStatus({ seen: secret ? atob(secret.data.key) : spec.text });
  },
  finalize({ spec }) {
    if (spec.text === 'stuck') throw new Error('not yet');
  },
  blocksUpgrade: ({ spec }) => spec.text === 'busy' && 'it is busy',
});
const rules = defineWebhook({
  for: Site,
  mutate({ metadata }) {
    metadata.labels = { ...metadata.labels, 'example.com/seen': 'yes' };
  },
  validate({ spec }, { old }) {
    if (spec.text === 'throw') throw new Error('a slip');
    if (old && spec.replicas < old.spec.replicas) return 'replicas may only grow';
  },
});
const operator = defineOperator({ name: 'sites', controllers: [sites], webhooks: [rules] });

const quiet = () => undefined;
const log = { debug: quiet, info: quiet, warn: quiet, error: quiet };
let cluster;
let client;

beforeAll(async () => {
  vi.stubEnv('OPERATOR_CONDITION_NAME', 'sites.v1');
  const options = { controllerManager: false, simulateWorkloads: false, crds: olmCrds(), log };
  cluster = await startInSandbox(operator, { ...options, namespaces: ['default', 'second'] });
  vi.unstubAllEnvs();
  ({ client } = cluster);
  await client.create({ ...typeMeta(kinds.OperatorCondition), metadata: at('sites.v1') });
  // OLM grants this to each operator.
  const rules = [
    {
      apiGroups: [OLM_GROUP],
      resources: ['operatorconditions'],
      verbs: ['get', 'update', 'patch'],
    },
  ];
  for (const object of roleObjects('ClusterRole', 'condition', rules, {
    kind: 'User',
    name: 'operator:sites',
  }))
    await client.create(object);
  for (const name of ['second', 'outside'])
    await client.create({ ...typeMeta(kinds.Namespace), metadata: { name } });
});
afterAll(() => cluster?.stop());

const at = (name, namespace = 'default') => ({ name, namespace });
const create = (metadata, spec) => client.create({ ...typeMeta(Site), metadata, spec });
const edit = (metadata, spec) => client.patch(Site, metadata, { spec });
const ready = (name) =>
  cluster.until(Site, name, ({ status }) => isConditionTrue(status?.conditions, 'Ready'));
const readyOf = (site) => findCondition(site.status?.conditions, 'Ready');
const failed = async (name, reason) =>
  readyOf(await cluster.until(Site, name, (site) => readyOf(site)?.reason === reason));

test('it keeps what it owns, in each target namespace and no other', async () => {
  await create(at('kept', 'outside'), { text: 'a' });
  for (const name of [at('kept'), at('kept', 'second')]) {
    const { metadata } = await create(name, { text: 'a' });
    expect((await ready(name)).status).toMatchObject({
      seen: 'a',
      conditions: [{ observedGeneration: 1 }],
    });
    const made = await client.patch(kinds.ConfigMap, name, { data: { text: 'drift', other: 'b' } });
    expect(made.metadata.ownerReferences).toMatchObject([{ uid: metadata.uid, controller: true }]);
    const mended = await cluster.until(kinds.ConfigMap, name, ({ data }) => data.text === 'a');
    expect(mended.data.other).toBe('b');
    await edit(name, { text: 'none' });
    await cluster.untilGone(kinds.ConfigMap, name);
  }
  expect((await client.get(Site, at('kept', 'outside'))).status).toBeUndefined();
});

test('it leaves alone an object that it did not make', async () => {
  await client.create({
    ...typeMeta(kinds.ConfigMap),
    metadata: at('taken'),
    data: { text: 'mine' },
  });
  await create(at('taken'), { text: 'a' });
  expect((await failed(at('taken'), 'ReconcileFailed')).message).toContain(
    'belongs to something else',
  );
});

test('a change to an object that it names wakes it, and its Event is recorded', async () => {
  await create(at('reader'), { text: 'a', source: 'source' });
  await ready(at('reader'));
  await client.create({
    ...typeMeta(kinds.Secret),
    metadata: at('source'),
    stringData: { key: 'b' },
  });
  await cluster.until(Site, at('reader'), ({ status }) => status.seen === 'b');
  const events = () => client.list(kinds.Event, { fieldSelector: 'involvedObject.name=reader' });
  await expect.poll(events).toContainEqual(expect.objectContaining({ reason: 'Read' }));
});

test('a failure shows in Ready and backs off, also when its message changes each time', async () => {
  await create(at('failing'), { text: 'fail' });
  await failed(at('failing'), 'ReconcileFailed');
  await sleep(700);
  expect(calls.filter((name) => name === 'failing').length).toBeLessThan(12);
  await edit(at('failing'), { text: 'overreach' });
  await cluster.until(Site, at('failing'), (site) => readyOf(site).message.includes('forbidden'));
  await edit(at('failing'), { text: 'a' });
  await ready(at('failing'));
});

test('a deleted object stays until finalize succeeds', async () => {
  await create(at('held'), { text: 'stuck' });
  await ready(at('held'));
  await client.delete(Site, at('held'));
  expect((await failed(at('held'), 'FinalizeFailed')).message).toBe('not yet');
  await edit(at('held'), { text: 'a' });
  await cluster.untilGone(Site, at('held'));
});

test('its webhooks change, refuse and convert', async () => {
  const { metadata, spec } = await create(at('judged'), { text: 'a' });
  expect([metadata.labels, spec.replicas]).toEqual([{ 'example.com/seen': 'yes' }, 1]);
  await expect(edit(metadata, { replicas: 0 })).rejects.toThrow('replicas may only grow');
  await expect(edit(metadata, { replicas: -1 })).rejects.toThrow('greater than or equal to 0');
  await expect(edit(metadata, { text: 'odd' })).rejects.toThrow('spec.text: must not be odd');
  await expect(edit(metadata, { text: 'throw' })).rejects.toThrow('a slip');

  await edit(metadata, { replicas: 4 });
  const oldSite = resourceType('example.com/v1', 'Site', 'Namespaced');
  await client.patch(oldSite, metadata, { spec: { words: 'b' } });
  expect((await client.get(Site, metadata)).spec).toEqual({ text: 'b', replicas: 4 });
});

test('Upgradeable is false while an object blocks', async () => {
  const upgradeable = (status) =>
    cluster.until(
      kinds.OperatorCondition,
      at('sites.v1'),
      ({ spec }) => spec?.conditions?.[0].status === status,
    );
  await create(at('blocker'), { text: 'busy' });
  expect((await upgradeable('False')).spec.conditions[0].message).toBe(
    'Site default/blocker: it is busy',
  );
  await edit(at('blocker'), { text: 'a' });
  await upgradeable('True');
});

test('a second replica stands by, answers, and takes up a renewed certificate', async () => {
  const { sandbox } = cluster;
  const [first, renewed] = [await sandbox.webhookCertificate(), await sandbox.webhookCertificate()];
  const local = { port: 0, host: '127.0.0.1' };
  const replica = await start(operator, {
    ...{ kubeconfig: sandbox.kubeconfig, log, signal: new AbortController().signal },
    health: local,
    webhooks: { ...local, certificateDirectory: first.directory },
  });
  onTestFinished(() => replica.stop());
  const read = async ({ healthPort }, path) =>
    (await fetch(`http://127.0.0.1:${healthPort}${path}`)).text();
  expect(await read(replica, '/readyz')).toBe('ok\n');
  expect(await read(replica, '/metrics')).toContain('sites_leader 0');
  expect(await read(cluster.running, '/metrics')).toContain('sites_leader 1');

  const isTrustedBy = ({ caBundle }) =>
    new Promise((resolve) => {
      const socket = connectTls({ ...local, port: replica.webhookPort, ca: atob(caBundle) });
      socket.on('secureConnect', () => resolve(!!socket.end())).on('error', () => resolve(false));
    });
  expect([await isTrustedBy(first), await isTrustedBy(renewed)]).toEqual([true, false]);
  for (const name of ['tls.crt', 'tls.key'])
    await copyFile(join(renewed.directory, name), join(first.directory, name));
  await expect.poll(() => isTrustedBy(renewed)).toBe(true);
});

test('the API server takes a CRD of whatever zod can say, and holds objects to it', async () => {
  const tree = z.object({
    get children() {
      return z.array(tree).optional();
    },
  });
  const spec = z.object({
    literal: z.literal('a'),
    choice: z.union([z.literal('a'), z.literal('b')]),
    positive: z.int().positive(),
    below: z.number().lt(5),
    nullable: z.string().nullable(),
    port: z.union([z.int(), z.string()]),
    email: z.email(),
    time: z.iso.datetime(),
    pair: z.tuple([z.string(), z.int()]),
    shape: z.discriminatedUnion('is', [
      z.object({ is: z.literal('a') }),
      z.object({ is: z.literal('b'), b: z.int() }),
    ]),
    map: z.record(z.string(), z.int()),
    open: z.object({ a: z.string() }).catchall(z.string()),
    anything: z.unknown(),
    tree,
  });
  const Rich = defineResource({
    group: 'example.com',
    kind: 'Rich',
    version: 'v1',
    scope: 'Cluster',
    spec,
  });
  await installCrds(client, [Rich.crd]);
  const good = {
    ...{ literal: 'a', choice: 'b', positive: 1, below: 4.5, nullable: null, port: 'http' },
    ...{
      email: 'a@example.com',
      time: '2030-01-01T00:00:00Z',
      pair: ['a', 1],
      shape: { is: 'b', b: 1 },
    },
    ...{
      map: { a: 1 },
      open: { a: 'a', b: 'b' },
      anything: [1],
      tree: { children: [{ children: [] }] },
    },
  };
  const write = (spec) =>
    client.create({ ...typeMeta(Rich), metadata: { name: 'a' }, spec }, { dryRun: true });
  expect((await write(good)).spec).toEqual(good);
  for (const [field, value] of Object.entries({
    literal: 'b',
    choice: 'c',
    positive: 0,
    below: 5,
    port: true,
    map: { a: 'a' },
  }))
    await expect(write({ ...good, [field]: value })).rejects.toThrow(`spec.${field}`);
});

// Last, because it stops the operator.
test('a clean stop hands the Lease over', async () => {
  await cluster.running.stop();
  expect((await client.get(kinds.Lease, at('sites'))).spec.holderIdentity).toBeFalsy();
});
