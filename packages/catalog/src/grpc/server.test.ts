import { once } from 'node:events';
import { createServer } from 'node:net';
import { Client, credentials } from '@grpc/grpc-js';
import {
  bundle,
  catalogOf,
  channel,
  namedCsv,
  declaration,
  ICON,
  soundPackage,
  WIDGET,
} from '@olm-ts/testing/catalog-documents';
import fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { inlineManifest } from '../fbc/inline-manifests.ts';
import { Budget } from '../limits.ts';
import { Interner } from '../store/interner.ts';
import { messageOf, propertiesOf } from './bundle-messages.ts';
import { RegistryClient } from './client.ts';
import { countFields } from './count-fields.ts';
import type { CompiledService } from './proto-builder.ts';
import { loadProtocol } from './protocol.ts';
import { reflectionService } from './reflection.ts';
import { serveCatalog } from './server.ts';

const [V1, V2] = ['a.v1.0.0', 'a.v2.0.0'];
const catalog = await catalogOf([
  { ...declaration('a'), icon: ICON },
  channel('a', [{ name: V1 }, { name: V2, replaces: V1, skips: ['gone'], skipRange: '<2.0.0' }]),
  bundle('a', '1.0.0'),
  bundle(
    'a',
    '2.0.0',
    { type: 'olm.gvk', value: WIDGET },
    { type: 'olm.package.required', value: { packageName: 'b', versionRange: '>=1.0.0' } },
    { type: 'olm.csv.metadata', value: { displayName: 'A' } },
  ),
  {
    schema: 'olm.deprecations',
    package: 'a',
    entries: [{ reference: { schema: 'olm.channel', name: 'stable' }, message: 'old' }],
  },
  ...soundPackage('b').with(3, {
    ...bundle('b', '2.0.0', inlineManifest(namedCsv('b'))),
    image: '',
  }),
]);

async function serve(port = 0, served = catalog) {
  const server = await serveCatalog(served, { host: '127.0.0.1', port });
  const client = new RegistryClient(`127.0.0.1:${server.port}`);
  onTestFinished(() => (client.close(), server.close()));
  return { server, client };
}

/** On the wire, every kind of call is a stream in both directions. */
async function call({ methods }: CompiledService, method: string, request: object) {
  const { server } = await serve();
  const client = new Client(`127.0.0.1:${server.port}`, credentials.createInsecure());
  onTestFinished(() => client.close());
  const { path, requestSerialize, responseDeserialize } = methods[method]!;
  return client
    .makeBidiStreamRequest(path, requestSerialize, responseDeserialize)
    .end(request)
    .toArray();
}

test('the client reads back what the server was given', async () => {
  const { client } = await serve();
  const read = await client.loadCatalog();
  expect(read.packages).toEqual(catalog.packages);
  expect(await read.iconOf('a')).toEqual(ICON);
  expect(await read.manifestsOf(read.entries[1]!)).toBeUndefined();
  expect(await read.manifestsOf(read.entries[3]!)).toEqual([namedCsv('b')]);
});

test('a package that the server cannot describe costs only itself', async () => {
  const packages = new Map([...catalog.packages].slice(1));
  const { client } = await serve(0, { ...catalog, packages });
  const read = await client.loadCatalog();
  expect(read.problems).toMatchObject([
    { package: 'a', message: expect.stringContaining('not found') },
  ]);
  expect([...read.packages.keys()]).toEqual(['b']);
});

const stable = { pkgName: 'a', channelName: 'stable' };
const head = { csvName: V2, replaces: '', skips: [], csvJson: expect.stringContaining('"A"') };

test.each<[string, object, object[]]>([
  ['ListPackages', {}, [{ name: 'a' }, { name: 'b' }]],
  ['GetPackage', { name: 'a' }, [{ channels: [{ csvName: V2, deprecation: { message: 'old' } }] }]],
  ['GetBundle', { ...stable, csvName: V1 }, [{ csvName: V1, csvJson: '' }]],
  ['GetBundleForChannel', stable, [head]],
  ['GetChannelEntriesThatReplace', { csvName: 'gone' }, [{ bundleName: V2, replaces: V1 }]],
  ['GetBundleThatReplaces', { ...stable, csvName: V1 }, [head]],
  ['GetChannelEntriesThatProvide', WIDGET, [{ replaces: V1 }, { replaces: 'gone' }]],
  ['GetLatestChannelEntriesThatProvide', WIDGET, [{ bundleName: V2, replaces: V1 }]],
  ['GetDefaultBundleThatProvides', WIDGET, [head]],
  [
    'ListBundles',
    {},
    [{}, { csvJson: '', replaces: V1 }, {}, { object: [JSON.stringify(namedCsv('b'))] }],
  ],
])('answers %s', async (method, request, want) => {
  expect(await call(loadProtocol().registry, method, request)).toMatchObject(want);
});

test.each([
  ['GetPackage', { name: 'x' }, 'package "x" not found'],
  ['GetChannelEntriesThatReplace', { csvName: 'x' }, 'no channel entries found that replace x'],
])('fails %s as opm does', async (method, request, details) => {
  await expect(call(loadProtocol().registry, method, request)).rejects.toMatchObject({
    code: 2,
    details,
  });
});

test('answers health checks and reflection', async () => {
  const reflect = (request: object) =>
    call(reflectionService('v1'), 'ServerReflectionInfo', request);
  expect(await call(loadProtocol().health, 'Check', { service: 'any' })).toEqual([{ status: 1 }]);
  expect(await reflect({ listServices: '' })).toMatchObject([
    { services: { services: [{ name: 'api.Registry' }, { name: 'grpc.health.v1.Health' }] } },
  ]);
  const [{ files }] = await reflect({ fileContainingSymbol: 'api.Registry' });
  expect(String(files.descriptors)).toContain('ListBundles');
});

test('the client reports an outage, and reconnects by itself', async () => {
  const { server, client } = await serve();
  const states: string[] = [];
  client.onStateChange((state) => states.push(state));
  const reaches = (state: string) =>
    expect.poll(() => states.at(-1), { timeout: 20_000 }).toBe(state);
  await reaches('READY');
  await server.close();
  await reaches('TRANSIENT_FAILURE');
  await expect(client.loadCatalog()).rejects.toMatchObject({ code: 'CATALOG_UNAVAILABLE' });
  await serve(server.port);
  await reaches('READY');
});

test('the client dials again if a connection is never answered', async () => {
  const silent = createServer().listen(0, '127.0.0.1');
  await once(silent, 'listening');
  const { port } = silent.address();
  const client = new RegistryClient(`127.0.0.1:${port}`, { connectTimeoutMs: 500 });
  client.onStateChange(() => undefined);
  const [socket] = await once(silent, 'connection');
  onTestFinished(() => (client.close(), socket.destroy()));
  silent.close();
  await serve(port);
  await expect.poll(() => client.state, { timeout: 20_000 }).toBe('READY');
});

test('says when the port is taken', async () => {
  const { server } = await serve();
  await expect(serve(server.port)).rejects.toThrow('it is in use');
});

test("derives properties from an older server's dependencies and APIs", () => {
  const dependencies = [
    { type: 'olm.package', value: '{"packageName":"b","version":">1.0.0"}' },
    { type: 'unknown', value: '{}' },
  ];
  const served = { ...messageOf(catalog.entries[1]!), properties: [], dependencies };
  expect(propertiesOf(served, new Interner(new Budget()))).toEqual([
    { type: 'olm.gvk', value: WIDGET },
    { type: 'olm.package.required', value: { packageName: 'b', versionRange: '>1.0.0' } },
    { type: 'olm.package', value: { packageName: 'a', version: '2.0.0' } },
  ]);
});

test('a reply with too many values is refused', async () => {
  const skips = Array(600_000).fill('x');
  const [entry] = catalog.entries;
  const { client } = await serve(0, { ...catalog, entries: [{ ...entry, skips }] });
  await expect(client.loadCatalog()).rejects.toThrow(/more than 500,000 values/);
});

test('counts the fields of a message, and gets to the end of any bytes', () => {
  const { responseSerialize } = loadProtocol().registry.methods.ListBundles;
  const holds = fc.property(
    fc.array(fc.string({ size: 'large' })),
    fc.uint8Array(),
    (skips, noise) => {
      expect(countFields(responseSerialize({ csvName: 'a', skips }))).toBe(1 + skips.length);
      expect(countFields(noise)).toBeLessThanOrEqual(noise.length);
    },
  );
  fc.assert(holds, { seed: 1 });
});

test('the values inside a property count towards what a catalog may hold', () => {
  const json = `[${'{},'.repeat(3e6)}{}]`;
  expect(() => new Interner(new Budget()).property('a', json, () => expect.unreachable())).toThrow(
    expect.objectContaining({ code: 'CATALOG_TOO_LARGE' }),
  );
});
