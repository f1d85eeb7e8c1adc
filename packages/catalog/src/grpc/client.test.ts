import { setTimeout as sleep } from 'node:timers/promises';
import { startUnrulyServer } from '@olm-ts/testing/unruly-server';
import { expect, onTestFinished, test } from 'vitest';
import { RegistryClient } from './client.ts';

async function connect(kind, options = {}) {
  const server = await startUnrulyServer(kind);
  const client = new RegistryClient(server.address, options);
  onTestFinished(() => (client.close(), server.stop()));
  return { server, client };
}

function meterOf(limit) {
  const meter = {
    held: 0,
    refusal: new Error('no room'),
    hold(_resource, bytes) {
      if (meter.held + bytes > limit) throw meter.refusal;
      meter.held += bytes;
    },
    pace: () => Promise.resolve(),
  };
  return meter;
}

test.each([
  ['endless', 2 ** 20],
  ['swollen', 2 ** 20],
  ['swollen', 1000],
])(
  'stops a stream that never ends or swells with the refusal of its meter: %s, %i',
  async (kind, limit) => {
    const { client } = await connect(kind);
    const meter = meterOf(limit);
    await expect(client.loadCatalog({ meter })).rejects.toBe(meter.refusal);
  },
);

test('counts what a reply takes parsed, and lists a repeated channel once', async () => {
  const { client } = await connect('swollen');
  const meter = meterOf(Infinity);
  const { entries } = await client.loadCatalog({ meter });
  expect(entries).toHaveLength(3);
  expect(meter.held).toBeGreaterThan(3 * 40_000 * 64);
});

test('refuses a reply past the size that it was given', async () => {
  const { client } = await connect('swollen', { messageBytes: 1000 });
  await expect(client.loadCatalog()).rejects.toThrow(/larger than max/);
});

test.each(['silent', 'dripping'])('leaves a %s server when it is told to', async (kind) => {
  const { client } = await connect(kind);
  const signal = AbortSignal.timeout(100);
  await expect(client.loadCatalog({ signal })).rejects.toMatchObject({ name: 'TimeoutError' });
});

test('dials ever more slowly a server that drops each connection', async () => {
  const { server, client } = await connect('dropping');
  const start = Date.now();
  client.onStateChange(() => {});
  while (server.connections() < 5) await sleep(20);
  expect(Date.now() - start).toBeGreaterThan(1000);
});
