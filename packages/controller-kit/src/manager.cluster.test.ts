import { EventEmitter } from 'node:events';
import { kinds, ownerReferenceTo, parseKey, typeMeta } from '@olm-ts/api';
import { isConflict } from '@olm-ts/kube';
import { startSandbox } from '@olm-ts/sandbox';
import { afterAll, beforeAll, beforeEach, expect, onTestFinished, test, vi } from 'vitest';
import { createManager, defineCache, setFinalizer, watch, watchSource } from './index.ts';

const configMaps = defineCache(kinds.ConfigMap);
const secrets = defineCache(kinds.Secret);
const accounts = defineCache(kinds.ServiceAccount);

let sandbox;
let client;
let namespace;
let count = 0;

beforeAll(async () => {
  sandbox = await startSandbox();
  client = sandbox.client;
});
afterAll(() => sandbox?.stop());
beforeEach(async () => {
  namespace = `test-${++count}`;
  await client.create({ ...typeMeta(kinds.Namespace), metadata: { name: namespace } });
});

const create = (type, name, metadata = {}) =>
  client.create({ ...typeMeta(type), metadata: { namespace, name, ...metadata } });
const controller = (name, reconciler) => ({ name, setUp: () => reconciler });
const newLog = () => ({ debug: vi.fn(), info: vi.fn(), warn: vi.fn(), error: vi.fn() });

async function start(plan, options = {}) {
  const manager = createManager({ client, name: 'test', watchedNamespace: namespace, ...options });
  const running = await manager.start(plan);
  onTestFinished(() => running.stop().catch(() => undefined));
  return running;
}

test('for, owns and watches each queue their keys, and reads queues none', async () => {
  const keys = [];
  const store = new EventEmitter();
  const running = await start({
    controllers: [
      controller('all', {
        for: configMaps,
        owns: [secrets],
        watches: [
          watch(accounts, ({ metadata }) => metadata.labels?.team),
          watchSource({ onChange: (listener) => store.on('change', listener) }, (key) => [key]),
        ],
        reads: [defineCache(kinds.Role)],
        reconcile: async (key) => void keys.push(key.replace(`${namespace}/`, '')),
      }),
    ],
  });
  async function keysAfter(change) {
    await running.idle();
    keys.length = 0;
    await change();
    await running.idle();
    return [...new Set(keys)].sort();
  }

  let owner;
  expect(await keysAfter(async () => (owner = await create(kinds.ConfigMap, 'a')))).toEqual(['a']);
  const owned = { ownerReferences: [ownerReferenceTo(owner)] };
  expect(await keysAfter(() => create(kinds.Secret, 'owned', owned))).toEqual(['a']);
  expect(await keysAfter(() => create(kinds.Secret, 'unowned'))).toEqual([]);
  expect(await keysAfter(() => create(kinds.Role, 'read', owned))).toEqual([]);
  const account = await create(kinds.ServiceAccount, 'member', { labels: { team: 'old' } });
  const move = { metadata: { labels: { team: 'new' } } };
  expect(await keysAfter(() => client.patch(kinds.ServiceAccount, account.metadata, move))).toEqual(
    ['new', 'old'],
  );
  expect(await keysAfter(() => store.emit('change', 'stored'))).toEqual(['stored']);
});

test('a controller waits for its own caches, and holds up none that is listed before it', async () => {
  await create(kinds.ConfigMap, 'a');
  await create(kinds.Secret, 'b');
  const gate = new EventEmitter();
  const opened = EventEmitter.once(gate, 'open');
  const pages = client.pages.bind(client);
  const slowList = vi.spyOn(client, 'pages').mockImplementation(async function* (type, options) {
    if (type.kind === 'Secret') await opened;
    yield* pages(type, options);
  });
  onTestFinished(() => slowList.mockRestore());
  const seen = {};
  const counting = (name, ask) => ({
    name,
    setUp(runtime, enqueue) {
      const informer = runtime[ask](secrets);
      enqueue('key');
      return { reads: [configMaps], reconcile: async () => void (seen[name] = informer.size) };
    },
  });

  const running = await start({
    controllers: [counting('early', 'peek'), counting('late', 'cache')],
  });
  await expect.poll(() => seen).toEqual({ early: 0 });
  expect(running.queueDepths()).toEqual({ early: 0, late: 1 });
  gate.emit('open');
  await running.idle();
  expect(seen).toEqual({ early: 0, late: 1 });
});

test('a failure is logged and retried, and a conflict is no warning', async () => {
  const stale = await create(kinds.ConfigMap, 'a');
  await client.patch(kinds.ConfigMap, stale.metadata, { data: { changed: '' } });
  const log = newLog();
  const reconcile = vi
    .fn()
    .mockImplementationOnce(() => client.update(stale))
    .mockRejectedValueOnce(new Error('broken'));
  const watches = [watch(configMaps, ({ metadata }) => metadata.name === 'a' && 'a')];
  await start({ controllers: [controller('failing', { watches, reconcile })] }, { log });
  await expect.poll(() => reconcile.mock.calls.length).toBe(3);
  expect(log.warn.mock.calls).toEqual([
    [
      { controller: 'failing', key: 'a', err: new Error('broken') },
      'reconcile failed and will be retried',
    ],
  ]);
});

test('a standby takes over only after the leader has ended its last reconcile', async () => {
  await create(kinds.ConfigMap, 'a');
  const steps = [];
  const replica = (name) => ({
    lease: { namespace, name: 'lease' },
    controllers: [
      {
        name,
        setUp({ signal }, enqueue) {
          enqueue('key');
          const reconcile = async () => {
            steps.push(`${name} begins`);
            await EventEmitter.once(signal, 'abort');
            await client.list(kinds.ConfigMap, { namespace });
            steps.push(`${name} ends`);
          };
          return { reconcile };
        },
      },
    ],
  });
  const leader = await start(replica('leader'));
  await expect.poll(() => steps).toEqual(['leader begins']);
  await start(replica('standby'));
  await leader.stop();
  await expect.poll(() => steps).toEqual(['leader begins', 'leader ends', 'standby begins']);
});

test('a cache that the server refuses stops the controllers, with the cause', async () => {
  const reconcile = vi.fn();
  const running = await start(
    { controllers: [controller('denied', { for: secrets, reconcile })] },
    { client: client.impersonate('nobody'), log: newLog() },
  );
  await expect(running.leading).rejects.toThrow(/secrets is forbidden/);
  await expect(running.stopped).rejects.toThrow(/secrets is forbidden/);
  expect(reconcile).not.toHaveBeenCalled();
});

test("a finalizer is written once, and never over another's change", async () => {
  const { runtime } = createManager({ client, name: 'test' });
  const set = (object, name, held) => setFinalizer(runtime, kinds.ConfigMap, object, name, held);
  const first = await set(await create(kinds.ConfigMap, 'a'), 'example.com/first', true);
  expect(await set(first, 'example.com/first', true)).toBe(first);
  const both = await set(first, 'example.com/second', true);
  await expect(set(first, 'example.com/first', false)).rejects.toSatisfy(isConflict);
  await set(both, 'example.com/first', false);
  const live = await client.get(kinds.ConfigMap, parseKey(`${namespace}/a`));
  expect(live.metadata.finalizers).toEqual(['example.com/second']);
});

test('a replica that loses its Lease stands by with its caches, and leads again', async () => {
  const lease = { namespace, name: 'lease' };
  const [heard, reconciled] = [[], []];
  let terms = 0;
  const running = await start(
    {
      lease,
      controllers: [
        {
          name: 'secrets',
          setUp({ cache }) {
            const term = ++terms;
            cache(secrets).onChange(({ metadata }) => heard.push(`${term} ${metadata.name}`));
            return {
              for: secrets,
              reconcile: async (key) => void reconciled.push(parseKey(key).name),
            };
          },
        },
      ],
    },
    { log: newLog() },
  );
  await running.idle();
  const spec = { holderIdentity: 'another', leaseDurationSeconds: 600 };
  await client.patch(kinds.Lease, lease, { spec });
  await expect.poll(() => running.isLeading(), { timeout: 15_000 }).toBe(false);
  await create(kinds.Secret, 'meanwhile');
  expect([heard, reconciled]).toEqual([[], []]);

  await client.patch(kinds.Lease, lease, { spec: { holderIdentity: null } });
  await expect.poll(() => reconciled).toEqual(['meanwhile']);
  expect(heard).toEqual(['2 meanwhile']);
  expect(running.isLeading()).toBe(true);
});

test('early controllers go first, but not for long, and a function holds back the rest', async () => {
  await create(kinds.ConfigMap, 'a');
  const order = [];
  let release;
  const held = new Promise((resolve) => (release = resolve));
  const noting = (name, until) =>
    controller(name, { for: configMaps, reconcile: async () => (order.push(name), until) });
  const running = await start({
    early: [noting('early', held)],
    warmUp: () => order.push('warm-up'),
    controllers: [noting('first'), () => held, noting('last')],
  });
  try {
    await running.leading;
    await vi.waitFor(() => expect(order).toEqual(['early', 'warm-up', 'first']));
    expect(running.queueDepths()).not.toHaveProperty('last');
  } finally {
    release();
  }
  await running.idle();
  expect(order.at(-1)).toBe('last');
});
