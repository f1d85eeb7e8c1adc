import { setTimeout as sleep } from 'node:timers/promises';
import { kinds, type ConfigMap } from '@olm-ts/api';
import { startSandbox, type Sandbox } from '@olm-ts/sandbox';
import { isWatch, startFaultyProxy } from '@olm-ts/testing/faulty-proxy';
import { afterAll, beforeAll, beforeEach, describe, expect, test } from 'vitest';
import {
  Informer,
  pause,
  runAsLeader,
  SharePool,
  waitFor,
  type InformerOptions,
  type KubeClient,
} from '../index.ts';
import { configMap, newNamespace, testSignal } from '../testing/cluster.ts';

let sandbox: Sandbox;
let admin: KubeClient;
let namespace: string;

beforeAll(async () => {
  sandbox = await startSandbox({ controllerManager: false, simulateWorkloads: false });
  admin = sandbox.client;
});
beforeEach(async () => void (namespace = await newNamespace(admin)));
afterAll(() => sandbox.stop());

async function watchThroughProxy(options: InformerOptions<ConfigMap, ConfigMap> = {}) {
  const proxy = await startFaultyProxy(sandbox.kubeconfig);
  const informer = new Informer(proxy.client, kinds.ConfigMap, { namespace, ...options });
  const changes: string[] = [];
  informer.onChange((current, previous) => {
    changes.push(
      current ? `${current.metadata.name}=${current.data?.value}` : `-${previous?.metadata.name}`,
    );
  });
  await informer.start(testSignal());
  await expect.poll(() => proxy.openWatches).toBe(1);
  return { proxy, informer, changes };
}

describe('Informer', () => {
  test('reads what the pool left out, once another namespace has made room', async () => {
    const other = await newNamespace(admin);
    const large = (namespace, name) =>
      configMap(namespace, name, 'x'.repeat(10_000), { labels: { pooled: 'yes' } });
    const objects = [large(namespace, 'a'), large(namespace, 'b')];
    const flood = ['a', 'b', 'c'].map((name) => large(other, name));
    const informer = new Informer(admin, kinds.ConfigMap, {
      labelSelector: 'pooled',
      shareOf: () => ({ objects: 10, bytes: 100_000 }),
      sharePool: new SharePool(40_000),
    });
    for (const object of [...objects, ...flood]) await admin.create(object);
    await informer.start(testSignal());
    async function makeRoom() {
      expect([informer.list(namespace).length, informer.isOverShare(namespace)]).toEqual([1, true]);
      for (const { metadata } of flood) await admin.delete(kinds.ConfigMap, metadata);
      await expect.poll(() => informer.isOverShare(namespace)).toBe(false);
      expect(informer.list(namespace)).toHaveLength(2);
    }
    await makeRoom();

    // This time the room comes while the first refill rests.
    for (const object of flood) await admin.create(object);
    await makeRoom();
  });

  test('asks again for a page that is too large, and misses nothing', async () => {
    for (const name of 'abcdef') await admin.create(configMap(namespace, name, 'x'.repeat(3000)));
    const options = { namespace, pageSize: 8, maxPageBytes: 2000 };
    const sizes: number[] = [];
    for await (const page of admin.pages(kinds.ConfigMap, options)) sizes.push(page.length);
    expect(sizes).toEqual([1, 1, 1, 1, 1, 1]);
  });

  test('reopens a watch that has gone silent', async () => {
    const { proxy, changes } = await watchThroughProxy({ maxSilenceMs: 500 });
    proxy.holdWatches();
    await admin.create(configMap(namespace, 'a', '1'));
    await expect.poll(() => changes).toEqual(['a=1']);
  });

  test('backs off while the server is down, then keeps exactly one watch', async () => {
    const { proxy, informer, changes } = await watchThroughProxy();
    proxy.fault = (request) => Boolean(request.socket.destroy());
    proxy.requests = [];
    proxy.dropConnections();
    await expect.poll(() => proxy.requests.length).toBe(4);
    expect(informer.health).toMatchObject({ stale: true, error: { code: 'CLUSTER_UNREACHABLE' } });
    expect(proxy.requests[3]!.time - proxy.requests[0]!.time).toBeGreaterThan(1000);

    proxy.fault = undefined;
    await informer.start(testSignal());
    await admin.create(configMap(namespace, 'a', '1'));
    await expect.poll(() => changes).toEqual(['a=1']);
    expect(proxy.openWatches).toBe(1);
  });

  test('waits as long as a throttling server asks, and says that it is stale', async () => {
    const { proxy, informer, changes } = await watchThroughProxy();
    proxy.fault = (_, response) =>
      Boolean(response.writeHead(429, { 'retry-after': '1' }).end('Too many requests'));
    proxy.requests = [];
    proxy.dropConnections();
    await admin.create(configMap(namespace, 'a', '1'));
    await expect.poll(() => proxy.requests.length).toBeGreaterThan(1);
    expect(proxy.requests[1]!.time - proxy.requests[0]!.time).toBeGreaterThan(990);
    expect(informer.health).toMatchObject({ synced: true, stale: true, error: { status: 429 } });

    proxy.fault = undefined;
    await expect.poll(() => changes).toEqual(['a=1']);
    expect(informer.health).toEqual({ synced: true, stale: false });
  });

  test('lists again when its history has expired, and reports only what changed', async () => {
    for (const name of ['gone', 'kept']) await admin.create(configMap(namespace, name, '1'));
    const { proxy, changes } = await watchThroughProxy();
    proxy.holdWatches();
    await admin.delete(kinds.ConfigMap, { namespace, name: 'gone' });
    await admin.create(configMap(namespace, 'new', '1'));
    proxy.fault = (request, response) => {
      proxy.fault = undefined;
      response.end(
        `${JSON.stringify({ type: 'ERROR', object: { code: 410, reason: 'Expired' } })}\n`,
      );
      return isWatch(request);
    };
    proxy.dropConnections();
    await expect.poll(() => changes).toEqual(['gone=1', 'kept=1', '-gone', 'new=1']);
  });

  test("shows its client's writes at once, and late events do not undo them", async () => {
    const { proxy, changes } = await watchThroughProxy({ labelSelector: '!hidden' });
    const { client } = proxy;
    const release = proxy.holdWatches();
    const patch = (name: string, body: object) =>
      client.patch(kinds.ConfigMap, { namespace, name }, body);

    await client.create(configMap(namespace, 'a', '1'));
    await patch('a', { data: { value: '2' } });
    await client.delete(kinds.ConfigMap, { namespace, name: 'a' });
    await client.create(configMap(namespace, 'a', '3'));
    await client.create(configMap(namespace, 'held', '1', { finalizers: ['example.com/hold'] }));
    await client.delete(kinds.ConfigMap, { namespace, name: 'held' });
    await patch('held', { metadata: { finalizers: null } });
    await client.create(configMap(namespace, 'b', '1'));
    await patch('b', { metadata: { labels: { hidden: '' } } });
    const own = ['a=1', 'a=2', '-a', 'a=3', 'held=1', 'held=1', '-held', 'b=1', '-b'];
    expect(changes).toEqual(own);

    release();
    await admin.patch(kinds.ConfigMap, { namespace, name: 'a' }, { data: { value: '4' } });
    await expect.poll(() => changes).toEqual([...own, 'a=4']);
  });

  test('watches metadata alone, without managedFields', async () => {
    const { informer } = await watchThroughProxy({ metadataOnly: true });
    const {
      data,
      metadata: { managedFields, ...metadata },
      ...type
    } = await admin.create(configMap(namespace, 'a'));
    await expect.poll(() => informer.list()).toEqual([{ ...type, metadata }]);
  });

  test('fails to start where it may not list', async () => {
    const informer = new Informer(admin.impersonate('nobody'), kinds.Secret);
    await expect(informer.start(testSignal())).rejects.toMatchObject({ status: 403 });
  });

  test('waitFor sees an object go, and gives up with its signal', async () => {
    const { metadata } = await admin.create(configMap(namespace, 'a'));
    const gone = (signal?: AbortSignal) =>
      waitFor(admin, kinds.ConfigMap, metadata, (object) => !object, { signal });
    await expect(gone(AbortSignal.timeout(200))).rejects.toMatchObject({ name: 'TimeoutError' });
    await expect(Promise.all([gone(), admin.delete(kinds.ConfigMap, metadata)])).resolves.toEqual([
      undefined,
      true,
    ]);
  });
});

describe('runAsLeader', () => {
  function campaign(
    client: KubeClient,
    identity: string,
    log: string[],
    leaseDurationSeconds: number,
  ) {
    const stopping = new AbortController();
    const signal = AbortSignal.any([stopping.signal, testSignal()]);
    const onFollow = (leader: string) => log.push(`${identity} follows ${leader}`);
    const options = { namespace, name: 'lead', identity, signal, leaseDurationSeconds, onFollow };
    const ended = runAsLeader(client, options, async (term) => {
      log.push(`${identity} leads`);
      await pause(600_000, term);
      await sleep(50);
      log.push(`${identity} stops`);
    }).catch((error: unknown) => error);
    return { ended, stop: () => stopping.abort() };
  }

  test('hands over on a clean stop, without waiting for the Lease to expire', async () => {
    const log: string[] = [];
    const first = campaign(admin, 'a', log, 600);
    await expect.poll(() => log).toEqual(['a leads']);
    campaign(admin, 'b', log, 600);
    await expect.poll(() => log).toContain('b follows a');
    first.stop();
    expect(await first.ended).toBeUndefined();
    await expect.poll(() => log).toEqual(['a leads', 'b follows a', 'a stops', 'b leads']);
  });

  test('a leader that is cut off stops before the next one starts', async () => {
    const proxy = await startFaultyProxy(sandbox.kubeconfig);
    const log: string[] = [];
    const first = campaign(proxy.client, 'a', log, 4);
    await expect.poll(() => log).toEqual(['a leads']);
    campaign(admin, 'b', log, 4);
    await expect.poll(() => log).toContain('b follows a');
    proxy.fault = () => true;
    expect(await first.ended).toMatchObject({ code: 'LEADERSHIP_LOST' });
    await expect.poll(() => log).toEqual(['a leads', 'b follows a', 'a stops', 'b leads']);
  });
});
