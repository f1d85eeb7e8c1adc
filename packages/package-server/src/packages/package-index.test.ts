import { catalogFromBytes } from '@olm-ts/catalog';
import { expect, onTestFinished, test, vi } from 'vitest';
import { catalogsOf, catalogState, packageDocuments } from '../testing/catalogs.ts';
import { PackageIndex } from './package-index.ts';

const indexOf = (states: object[], onError = vi.fn()) =>
  new PackageIndex(catalogsOf(...states), 'olm', onError);
const etcdIn = async (index: PackageIndex, namespace = 'a') =>
  (await index.get(namespace, 'etcd'))!.manifest();
const manifestOf = async (documents: object[]) =>
  etcdIn(indexOf([await catalogState('olm/main', documents)]));

test('describes a package', async () => {
  const documents = packageDocuments('etcd', {
    labels: { 'operatorframework.io/arch.arm64': 'supported', catalog: 'certified' },
    annotations: { capabilities: 'Basic Install' },
    nativeAPIs: [{ group: '', version: 'v1', kind: 'Pod' }],
    crdDescriptions: {
      owned: [{ name: 'a.example.com', kind: 'A', specDescriptors: [{ path: 'size' }] }],
    },
  });
  const entries = [
    { reference: { schema: 'olm.package' }, message: 'Retired.' },
    { reference: { schema: 'olm.bundle', name: 'etcd.v1.9.0' }, message: 'Old.' },
  ];
  const { metadata, status } = await manifestOf([
    ...documents,
    { schema: 'olm.deprecations', package: 'etcd', entries },
  ]);
  expect(metadata).toEqual({
    name: 'etcd',
    namespace: 'a',
    creationTimestamp: '2020-01-01T00:00:00Z',
    labels: {
      catalog: 'main',
      'catalog-namespace': 'olm',
      provider: 'Example',
      'provider-url': '',
      'operatorframework.io/arch.arm64': 'supported',
      'operatorframework.io/os.linux': 'supported',
    },
  });
  expect(status.deprecation).toEqual({ message: 'Retired.' });
  expect(status.channels[0]!.entries).toEqual([
    { name: 'etcd.v1.10.0', version: '1.10.0' },
    { name: 'etcd.v1.9.0', version: '1.9.0', deprecation: { message: 'Old.' } },
  ]);
  expect(status.channels[0]!.currentCSVDesc).toEqual({
    displayName: 'etcd',
    version: '1.10.0',
    provider: { name: 'Example' },
    annotations: { capabilities: 'Basic Install' },
    nativeApis: [{ group: '', version: 'v1', kind: 'Pod' }],
    customresourcedefinitions: { owned: [{ name: 'a.example.com', kind: 'A' }] },
    apiservicedefinitions: {},
  });
});

test('drops fields of the wrong type, and keeps the rest', async () => {
  const state = await catalogState('olm/main', packageDocuments('etcd'));
  const deployments = [
    null,
    { spec: { template: { spec: { containers: [{ image: 'op' }, 7] } } } },
  ];
  const spec = {
    displayName: 'etcd',
    keywords: 'db',
    provider: 'me',
    install: { spec: { deployments } },
  };
  const catalog = {
    ...state.catalog,
    csvOf: async () => ({ metadata: { labels: { a: 1 } }, spec }),
  };
  const { metadata, status } = await etcdIn(indexOf([{ ...state, catalog }]));
  expect(metadata.labels.a).toBe('');
  expect(status.channels[0]!.currentCSVDesc).toMatchObject({
    displayName: 'etcd',
    relatedImages: ['op'],
  });
  expect(status.channels[0]!.currentCSVDesc).not.toHaveProperty('keywords');
});

test.each([
  { namespace: 'a', winner: 'local' },
  { namespace: 'b', winner: 'preferred' },
])('of same-named packages, $namespace gets that of $winner', async ({ namespace, winner }) => {
  const documents = packageDocuments('etcd');
  const index = indexOf([
    await catalogState('olm/another', documents),
    await catalogState('olm/preferred', documents, { priority: 1 }),
    await catalogState('a/local', documents, { priority: -1 }),
  ]);
  expect((await etcdIn(index, namespace)).status.catalogSource).toBe(winner);
});

test("a catalog's outage neither hides a package nor is remembered", async () => {
  const state = await catalogState('olm/main', packageDocuments('etcd'));
  const csvOf = vi.fn().mockRejectedValue(new Error('unavailable'));
  const onError = vi.fn();
  const index = indexOf([{ ...state, catalog: { ...state.catalog, csvOf } }], onError);
  expect((await etcdIn(index)).status.channels).toMatchObject([{ currentCSV: 'etcd.v1.10.0' }]);
  expect(onError.mock.lastCall![0].message).toMatch(/"etcd".*unavailable/);

  csvOf.mockImplementationOnce((bundle) => state.catalog.csvOf(bundle));
  expect((await etcdIn(index)).status.provider.name).toBe('Example');
  expect((await etcdIn(index)).status.provider.name).toBe('Example');
});

test('an update describes only the packages that changed', async () => {
  // Too large for a spool's buffer, so that they are read back from its file.
  const description = 'é'.repeat(2 ** 18);
  const state = await catalogState('olm/main', packageDocuments('etcd', { description }));
  const added = await catalogState('olm/main', packageDocuments('redis'));
  const index = indexOf([state]);
  const before = await etcdIn(index);
  expect(before.status.channels[0]!.currentCSVDesc.description).toBe(description);

  const csvOf = vi.fn((bundle) => added.catalog.csvOf(bundle));
  const packages = new Map([...state.catalog.packages, ...added.catalog.packages]);
  state.catalog = { ...added.catalog, packages, csvOf };
  const manifests = [];
  for await (const listing of index.list({ namespace: 'a' }))
    manifests.push(await listing.manifest());
  expect(manifests).toMatchObject([before, { metadata: { name: 'redis' } }]);
  expect(csvOf.mock.calls.map(([{ name }]) => name)).toEqual(['redis.v1.10.0']);
});

test('packages are still described when no temporary file can be written', async () => {
  const description = 'x'.repeat(2 ** 19);
  const state = await catalogState('olm/main', packageDocuments('etcd', { description }));
  vi.stubEnv('TMPDIR', '/absent');
  onTestFinished(() => void vi.unstubAllEnvs());
  const onError = vi.fn();
  const { status } = await etcdIn(indexOf([state], onError));
  expect(status.channels[0]!.currentCSVDesc.description).toBe(description);
  expect(onError.mock.lastCall![0].message).toContain('Set TMPDIR');
});

test('describes only so much of a metered package, and keeps only what there is room for', async () => {
  const [declared, channel, ...bundles] = packageDocuments('etcd', {
    description: 'x'.repeat(2 ** 20),
  });
  const copies = Array.from({ length: 50 }, (_, n) => ({ ...channel, name: `copy-${n}` }));
  const text = [declared, channel, ...copies, ...bundles].map((each) => JSON.stringify(each));
  const meter = { hold: vi.fn(), pace: () => Promise.resolve() };
  const catalog = await catalogFromBytes(Buffer.from(text.join('\n')), { meter });
  const index = indexOf([{ ...(await catalogState('a/own', [])), catalog }]);
  const csvOf = vi.spyOn(catalog, 'csvOf');

  meter.hold.mockImplementationOnce(() => {
    throw new Error('no room');
  });
  const { channels } = (await etcdIn(index)).status;
  const described = channels.filter(({ currentCSVDesc }) => currentCSVDesc.displayName);
  expect(channels).toHaveLength(51);
  expect(described.map(({ name }) => name)).toEqual([
    'copy-0',
    'copy-1',
    'copy-10',
    'copy-11',
    'stable',
  ]);
  await etcdIn(index);
  await etcdIn(index);
  expect(csvOf).toHaveBeenCalledTimes(2 * described.length);
});
