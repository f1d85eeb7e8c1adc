import { Readable } from 'node:stream';
import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import type { ConfigMap } from '@olm-ts/api';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import type { WatchEvent } from '../client/collections.ts';
import { configMap } from '../testing/cluster.ts';
import { Cache } from './cache.ts';
import { SharePool } from './shares.ts';

const at = (name: string, version: number, uid = name) =>
  configMap('ns', name, `v${version}`, { uid, resourceVersion: String(version) });
const listAt = (version: number, objects: ConfigMap[]) =>
  Readable.from([Object.assign(objects, { resourceVersion: String(version) })]);
const contents = ({ store }: Cache<ConfigMap, ConfigMap>) =>
  Object.fromEntries(store.list().map(({ metadata, data }) => [metadata.name, data?.value]));

test('a throwing transform, index or listener costs only its own object', async () => {
  const failOn = (name: string) => (object: ConfigMap | undefined) => {
    if (object?.metadata.name === name) throw new Error(`bad ${name}`);
  };
  const errors: string[] = [];
  const cache = new Cache<ConfigMap, ConfigMap>({
    transform: (object) => (failOn('a')(object), object),
    indexes: { all: (object) => (failOn('b')(object), ['']) },
    onError: ({ message }) => errors.push(message),
  });
  cache.listen(failOn('c'));
  await cache.applyList(listAt(4, [at('a', 1), at('b', 2), at('c', 3), at('d', 4)]));
  expect(contents(cache)).toEqual({ c: 'v3', d: 'v4' });
  expect(errors).toEqual([
    'Cannot cache ConfigMap ns/a: bad a',
    'Cannot index ns/b: bad b',
    'A change listener failed: bad c',
  ]);
});

test('listeners see a list only once all of it is in', async () => {
  const cache = new Cache<ConfigMap, ConfigMap>({});
  const sizes: number[] = [];
  cache.listen(() => sizes.push(cache.store.size));
  await cache.applyList(listAt(2, [at('a', 1), at('b', 2)]));
  expect(sizes).toEqual([2, 2]);
});

test('a long list lets other work run, and never announces a state that has been replaced', async () => {
  const cache = new Cache<ConfigMap, ConfigMap>({});
  const objects = Array.from({ length: 3000 }, (_, index) => at(`o${index}`, 1));
  const seen = new Map();
  let seenBeforeWrites;
  cache.listen((current, previous) => {
    if (seen.size === 0) setImmediate(write);
    seen.set((current ?? previous)!.metadata.name, current?.data?.value);
  });
  function write() {
    seenBeforeWrites = seen.size;
    cache.applyWrite({ object: at('o2998', 2) });
    cache.applyWrite({ deleted: { namespace: 'ns', name: 'o2999' }, uid: 'o2999' });
  }
  await cache.applyList(listAt(1, objects));
  expect(seenBeforeWrites).toBeLessThan(2998);
  expect(Object.fromEntries(seen)).toEqual(contents(cache));
  expect([seen.size, seen.get('o2998'), seen.get('o2999')]).toEqual([3000, 'v2', undefined]);
});

test('an index follows changes and deletions', () => {
  const cache = new Cache<ConfigMap, ConfigMap>({
    indexes: { value: ({ data }) => [data!.value!] },
  });
  const found = () => ['v1', 'v2'].map((key) => cache.store.byIndex('value', key).length);
  cache.applyEvent({ type: 'ADDED', object: at('a', 1) });
  cache.applyEvent({ type: 'MODIFIED', object: at('a', 2) });
  expect(found()).toEqual([0, 1]);
  cache.applyEvent({ type: 'DELETED', object: at('a', 3) });
  expect(found()).toEqual([0, 0]);
});

test.each([
  { scope: { namespace: 'other' }, kept: false },
  { scope: { labelSelector: 'app' }, kept: false },
  { scope: { fieldSelector: 'metadata.name=a,metadata.namespace!=other' }, kept: true },
  { scope: { fieldSelector: 'metadata.name==b' }, kept: false },
])('an own write is kept only within the scope: $scope', ({ scope, kept }) => {
  const cache = new Cache<ConfigMap, ConfigMap>(scope);
  cache.applyWrite({ object: at('a', 1) });
  expect(cache.store.size).toBe(Number(kept));
});

test('however the watch lags, no own write is undone and the cache converges', async () => {
  const step = fc.record({
    action: fc.constantFrom('put', 'put', 'delete', 'deliver', 'deliver', 'list'),
    name: fc.constantFrom('a', 'b'),
    ours: fc.boolean(),
  });
  const property = fc.asyncProperty(
    fc.array(step, { maxLength: 40, size: 'max' }),
    async (steps) => {
      const cache = new Cache<ConfigMap, ConfigMap>({});
      const server = new Map<string, ConfigMap>();
      const history: { event: WatchEvent<ConfigMap>; state: ConfigMap[] }[] = [];
      const lastOwnWrite = new Map<string, number>();
      let delivered = 0;

      for (const { action, name, ours } of steps) {
        const version = history.length + 1;
        const live = server.get(name);
        const object = at(name, version, live?.metadata.uid ?? `uid-${version}`);
        if (action === 'put' || (action === 'delete' && live)) {
          if (action === 'put') server.set(name, object);
          else server.delete(name);
          history.push({
            event: { type: action === 'put' ? 'MODIFIED' : 'DELETED', object },
            state: [...server.values()],
          });
          if (ours) {
            cache.applyWrite(
              action === 'put'
                ? { object }
                : { deleted: object.metadata, uid: object.metadata.uid! },
            );
            if (action === 'put') lastOwnWrite.set(name, version);
            else
              expect(cache.store.get(object.metadata)?.metadata.uid).not.toBe(object.metadata.uid);
          }
        } else if (action === 'deliver' && delivered < history.length) {
          cache.applyEvent(history[delivered++]!.event);
        } else if (action === 'list' && delivered < history.length) {
          delivered = Math.ceil((delivered + history.length) / 2);
          await cache.applyList(listAt(delivered, history[delivered - 1]!.state));
        }
        for (const { metadata } of cache.store.list()) {
          expect(Number(metadata.resourceVersion)).toBeGreaterThanOrEqual(
            lastOwnWrite.get(metadata.name) ?? 0,
          );
        }
      }
      for (const { event } of history.slice(delivered)) cache.applyEvent(event);
      expect(contents(cache)).toEqual(
        Object.fromEntries([...server].map(([name, { data }]) => [name, data?.value])),
      );
    },
  );
  await fc.assert(property, { seed: 1, numRuns: 1000 });
});

test('30,000 trimmed and indexed objects take under 512 bytes each', () => {
  setFlagsFromString('--expose-gc');
  const collect = runInNewContext('gc') as () => void;
  const heapUsed = () => (collect(), process.memoryUsage().heapUsed);
  const cache = new Cache<ConfigMap, ConfigMap>({
    transform: ({ apiVersion, kind, metadata: { name, namespace, uid, resourceVersion } }) => ({
      apiVersion,
      kind,
      metadata: { name, namespace, uid, resourceVersion },
    }),
    indexes: { name: ({ metadata }) => [metadata.name] },
  });
  const before = heapUsed();
  for (let index = 0; index < 30_000; index++) {
    const metadata = { uid: crypto.randomUUID(), resourceVersion: String(index + 1) };
    const sent = configMap(
      `tenant-${index % 3000}`,
      `operator-${Math.floor(index / 3000)}.v1.2.3`,
      'x'.repeat(500),
      metadata,
    );
    cache.applyEvent({ type: 'ADDED', object: JSON.parse(JSON.stringify(sent)) });
  }
  expect((heapUsed() - before) / cache.store.size).toBeLessThan(512);
});

const TWO_OBJECTS = () => ({ objects: 2, bytes: 5000 });
const added = (object: ConfigMap): WatchEvent<ConfigMap> => ({ type: 'ADDED', object });

test('a namespace over its share loses only its own objects, and says so once', async () => {
  const changes = [];
  const cache = new Cache<ConfigMap, ConfigMap>({
    shareOf: TWO_OBJECTS,
    onShareChange: (...change) => changes.push(change),
  });
  const other = configMap('other', 'z', 'kept', { resourceVersion: '4' });
  await cache.applyList(listAt(4, [at('a', 1), at('b', 2), at('c', 3), other]));
  cache.applyEvent(added(at('d', 5)));
  expect(contents(cache)).toEqual({ a: 'v1', b: 'v2', z: 'kept' });
  expect(cache.isOverShare('other')).toBe(false);
  await cache.applyList(listAt(6, [at('d', 5), other]));
  expect(changes).toEqual([
    ['ns', true],
    ['ns', false],
  ]);
});

test.each([
  { name: 'text', growth: 'x'.repeat(5000) },
  { name: 'many small values', growth: Array.from({ length: 200 }, () => ({})) },
])('an object that outgrows the share by $name is dropped', async ({ growth }) => {
  const cache = new Cache<ConfigMap, ConfigMap>({ shareOf: TWO_OBJECTS });
  await cache.applyList(listAt(1, [at('a', 1)]));
  cache.applyEvent({ type: 'MODIFIED', object: Object.assign(at('a', 2), { growth }) });
  expect([contents(cache), cache.isOverShare('ns')]).toEqual([{}, true]);
});

test('a refill adds what was left out, but not what was deleted while it read', async () => {
  const cache = new Cache<ConfigMap, ConfigMap>({ shareOf: TWO_OBJECTS });
  await cache.applyList(listAt(4, [at('a', 1), at('b', 2), at('c', 3), at('d', 4)]));
  cache.applyEvent({ type: 'DELETED', object: at('a', 5) });
  const remaining = () => listAt(5, [at('b', 2), at('c', 3), at('d', 4)]);
  await cache.refill('ns', remaining());
  expect([contents(cache), cache.isOverShare('ns')]).toEqual([{ b: 'v2', c: 'v3' }, true]);

  const refill = cache.refill('ns', remaining());
  cache.applyEvent({ type: 'DELETED', object: at('c', 6) });
  await refill;
  expect([contents(cache), cache.isOverShare('ns')]).toEqual([{ b: 'v2', d: 'v4' }, false]);
});

test('only a change that makes room calls for a refill', async () => {
  const cache = new Cache<ConfigMap, ConfigMap>({ shareOf: TWO_OBJECTS });
  await cache.applyList(listAt(1, [at('a', 1)]));
  let version = 1;
  const resize = (name, size) => {
    const object = Object.assign(at(name, ++version), { growth: 'x'.repeat(size) });
    return cache.applyEvent({ type: 'MODIFIED', object });
  };
  expect([resize('a', 900), resize('b', 9000), resize('b', 8000)]).toEqual([false, false, false]);
  expect([resize('a', 10), resize('b', 10)]).toEqual([true, true]);
  expect(cache.applyEvent({ type: 'DELETED', object: at('c', 9) })).toBe(true);
});

test.each(['a list', 'events'])(
  'namespaces that fill the pool by %s give way to a small one that comes last',
  async (way) => {
    const sharePool = new SharePool(200_000);
    const options = { shareOf: () => ({ objects: 100, bytes: 50_000 }), sharePool };
    const [flooded, other] = [new Cache(options), new Cache(options)];
    const flood = Array.from({ length: 2000 }, (_, i) =>
      configMap(`t${Math.floor(i / 40)}`, `c${i}`, 'x'.repeat(500), { resourceVersion: `${i}` }),
    );
    if (way === 'a list') await flooded.applyList(listAt(2000, flood));
    else for (const object of flood) flooded.applyEvent(added(object));
    other.applyEvent(added(at('small', 3000)));

    expect([contents(other), other.isOverShare('ns')]).toEqual([{ small: 'v3000' }, false]);
    expect(flooded.store.size).toBeGreaterThan(100);
    expect(flooded.store.size).toBeLessThan(200);
    expect(flooded.namespacesOverShare()).toHaveLength(50);

    for (const object of flood) flooded.applyEvent({ type: 'DELETED', object });
    expect(sharePool.limit).toBe(Infinity);
  },
);
