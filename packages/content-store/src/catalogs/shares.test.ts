import { setImmediate as tick } from 'node:timers/promises';
import { catalogFromBytes } from '@olm-ts/catalog';
import { RegistryClient } from '@olm-ts/catalog/grpc';
import { TimeShares } from '@olm-ts/controller-kit';
import { bundle, jsonLines, soundPackage } from '@olm-ts/testing/catalog-documents';
import { startUnrulyServer } from '@olm-ts/testing/unruly-server';
import { afterEach, expect, onTestFinished, test, vi } from 'vitest';
import { loadUntilDone } from './follower.ts';
import { Shares } from './shares.ts';

const MIB = 2 ** 20;
const SETTINGS = {
  globalCatalogNamespace: 'olm',
  catalogRoomMiB: {
    memory: { perNamespace: 64, total: 160 },
    disk: { perNamespace: 2048, total: 5120 },
  },
};
afterEach(() => void vi.useRealTimers());

function setUp() {
  const stopping = new AbortController();
  onTestFinished(() => stopping.abort());
  const { signal } = stopping;
  const shares = new Shares({
    settings: SETTINGS,
    signal,
    ownerType: { kind: 'Shelf' },
    limitsTenants: true,
  });
  const load = async (namespace, documents, also = undefined) => {
    const { catalog } = await shares.load(namespace, signal, async (options) => {
      also?.(options.meter);
      return { catalog: await catalogFromBytes(Buffer.from(jsonLines(documents)), options) };
    });
    return catalog;
  };
  const take = (namespace, mib, resource = 'memory') =>
    load(namespace, soundPackage('p'), (meter) => meter?.hold(resource, mib * MIB));
  return { shares, signal, load, take };
}

test('counts a catalog by what it takes parsed, except in the global namespace', async () => {
  const { load } = setUp();
  const value = (n) => [n, ...Array(100_000).fill({})];
  const swollen = [0, 1, 2, 3, 4, 5].map((n) =>
    bundle('p', `1.0.${n}`, { type: 'x', value: value(n) }),
  );
  await expect(load('a', swollen)).rejects.toThrow(
    /64 MiB of memory for the catalogs of namespace a.*--catalog-memory-per-namespace/,
  );
  await expect(load('olm', swollen)).resolves.toBeDefined();
});

test.each([
  ['memory', 40],
  ['disk', 1500],
])('counts %s until a catalog is closed, and then wakes who waits', async (resource, mib) => {
  const { shares, signal, take } = setUp();
  const first = await take('a', mib, resource);
  const refusal = await take('a', mib, resource).catch((error) => error);
  expect(refusal.message).toContain(`--catalog-${resource}-per-namespace`);
  const woken = vi.fn();
  void shares.pauseAfter(refusal, 3_600_000, signal).then(woken);
  await (await take('b', mib, resource)).close();
  expect(woken).not.toHaveBeenCalled();
  await first.close();
  await expect.poll(() => woken.mock.calls.length).toBe(1);
  await expect(take('a', mib, resource)).resolves.toBeDefined();
});

test('holds all namespaces to a total, and keeps the last of it for small catalogs', async () => {
  const { take } = setUp();
  await take('a', 63);
  await take('b', 63);
  await expect(take('c', 10)).rejects.toThrow(/160 MiB of memory.*--catalog-memory-total/);
  for (let n = 0; n < 11; n++) await take(`small-${n}`, 3);
  await expect(take('last', 3)).rejects.toThrow('--catalog-memory-total');
});

test('counts each source, so that a namespace cannot open connections without end', () => {
  const { shares, signal } = setUp();
  for (let n = 0; n < 1024; n++) shares.admit('a', signal);
  expect(() => shares.admit('a', signal)).toThrow('namespace a');
  expect(() => shares.admit('b', signal)).not.toThrow();
});

test('runs 3 of 50 loads that never end, drops those that are stopped, and serves others', async () => {
  const { shares, signal, take } = setUp();
  const ends: (() => void)[] = [];
  const hang = () => new Promise<object>((end) => ends.push(() => end({})));
  const stopped = new AbortController();
  const loads = Array.from({ length: 50 }, (_, n) =>
    shares.load('a', n < 3 ? signal : stopped.signal, hang).catch(() => 'stopped'),
  );
  await expect(take('b', 1)).resolves.toBeDefined();
  stopped.abort();
  for (const end of ends) end();
  expect((await Promise.all(loads)).filter((each) => each === 'stopped')).toHaveLength(47);
  expect(ends).toHaveLength(3);
});

test('says why a catalog waits behind three that hang, and loads it once one ends', async () => {
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] });
  const { shares, signal } = setUp();
  const ends: (() => void)[] = [];
  const hang = () => new Promise<object>((end) => ends.push(() => end({})));
  for (let n = 0; n < 3; n++) void shares.load('a', signal, hang);
  const state = { problem: undefined };
  const publish = (findings) => Object.assign(state, findings);
  const follower = { shares, signal, source: { namespace: 'a' }, state: () => state, publish };
  const loading = loadUntilDone(follower, async () => ({}));
  await vi.advanceTimersByTimeAsync(30_000);
  expect(state.problem).toMatch(/waits for other catalogs of namespace a/);
  ends[0]();
  await loading;
  expect(state.problem).toBeUndefined();
});

test('gives work that never ends a fifth of the time, and charges nothing for waiting', async () => {
  vi.useFakeTimers({ toFake: ['performance'] });
  const time = new TimeShares();
  const { signal } = setUp();
  const mustWait = (namespace) =>
    Promise.race([time.pace(namespace, signal).then(() => false), tick(true)]).catch(() => true);
  await time.pace('idle', signal);
  await tick();
  vi.advanceTimersByTime(3_600_000);
  expect(await mustWait('idle')).toBe(false);

  await time.pace('busy', signal);
  vi.advanceTimersByTime(6000);
  expect(await mustWait('busy')).toBe(true);
  expect(await mustWait('other')).toBe(false);
  await tick();
  vi.advanceTimersByTime(4000);
  expect(await mustWait('busy')).toBe(true);
  vi.advanceTimersByTime(1000);
  expect(await mustWait('busy')).toBe(false);
});

test('stops asking a server that does not describe its bundles', async () => {
  const { shares, signal } = setUp();
  const server = await startUnrulyServer('shy');
  const client = new RegistryClient(server.address);
  onTestFinished(() => (client.close(), server.stop()));
  const { catalog } = await shares.load('a', signal, async (options) => ({
    catalog: await client.loadCatalog(options),
  }));
  const failure = await catalog.csvOf(catalog.entries[0]).catch((error) => error);
  expect(failure.message).toContain('did not answer within 5 s');
  await expect(catalog.iconOf('p')).rejects.toBe(failure);
});
