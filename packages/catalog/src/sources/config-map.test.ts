import { namedCsv, WIDGET } from '@olm-ts/testing/catalog-documents';
import { expect, test } from 'vitest';
import { loadConfigMapCatalog } from './config-map.ts';

const CRD = {
  apiVersion: 'apiextensions.k8s.io/v1',
  kind: 'CustomResourceDefinition',
  metadata: { name: 'widgets.example.com' },
  spec: {
    group: 'example.com',
    names: { kind: 'Widget', plural: 'widgets' },
    versions: [{ name: 'v1', selectableFields: [{ jsonPath: '.spec.size' }] }],
  },
};
const metadata = { name: 'catalog', namespace: 'test' };
const owning = (name: string, version = 'v1') => ({
  customresourcedefinitions: { owned: [{ name, version, kind: 'Widget' }] },
});
const manifest = (packageName: string, currentCSV: string) => ({
  packageName,
  channels: [{ name: 'stable', currentCSV }],
});

function load(csvs: object[], packages: object[], crds = [CRD]) {
  const data = {
    customResourceDefinitions: JSON.stringify(crds),
    clusterServiceVersions: JSON.stringify(csvs),
    packages: JSON.stringify(packages),
  };
  return loadConfigMapCatalog({ metadata, data });
}

test('a channel holds its head, what that replaces, and the skips that exist', async () => {
  const head = namedCsv('v3', {
    replaces: 'v1',
    skips: ['v2', 'gone'],
    ...owning(CRD.metadata.name),
  });
  const catalog = await load(
    [namedCsv('v1'), namedCsv('v2'), head, namedCsv('unused')],
    [manifest('a', 'v3')],
  );
  expect(catalog.packages.get('a')).toMatchObject({
    defaultChannel: 'stable',
    channels: [{ head: 'v3', entries: [{ name: 'v3' }, { name: 'v1' }, { name: 'v2' }] }],
  });
  expect(catalog.entries[0]!.properties).toContainEqual({ type: 'olm.gvk', value: WIDGET });
  expect(await catalog.manifestsOf(catalog.entries[0]!)).toMatchObject([head, CRD]);
});

test('a CRD that is listed twice is chosen by the version that a CSV owns', async () => {
  const later = { ...CRD, spec: { ...CRD.spec, versions: [{ name: 'v2' }] } };
  const owner = namedCsv('v2', owning(CRD.metadata.name, 'v2'));
  const catalog = await load([owner], [manifest('a', 'v2')], [CRD, later]);
  expect(await catalog.manifestsOf(catalog.entries[0])).toMatchObject([owner, later]);
});

test('an only channel is the default, whatever the package names', async () => {
  const catalog = await load(
    [namedCsv('v1')],
    [{ ...manifest('a', 'v1'), defaultChannel: 'other' }],
  );
  expect(catalog.packages.get('a').defaultChannel).toBe('stable');
});

test.each([
  ['"gone" is not in the ConfigMap', [namedCsv('v1', { replaces: 'gone' })]],
  ['replace each other', [namedCsv('v1', { replaces: 'v2' }), namedCsv('v2', { replaces: 'v1' })]],
  [
    '"gadgets.example.com" is not in the ConfigMap',
    [namedCsv('v1', owning('gadgets.example.com'))],
  ],
  ['owns Widget v2', [namedCsv('v1', owning(CRD.metadata.name, 'v2'))]],
  ['twice', [namedCsv('v1'), namedCsv('v1')]],
])('leaves out only the broken package: %s', async (cause, csvs) => {
  const catalog = await load([...csvs, namedCsv('ok')], [manifest('a', 'v1'), manifest('b', 'ok')]);
  expect(catalog.problems).toMatchObject([
    { package: 'a', message: expect.stringContaining(cause) },
  ]);
  expect([...catalog.packages.keys()]).toEqual(['b']);
});

test('needs all three keys, which may be empty', async () => {
  const data = { customResourceDefinitions: '', clusterServiceVersions: '' };
  await expect(loadConfigMapCatalog({ metadata, data })).rejects.toThrow('"packages" of ConfigMap');
  const empty = await loadConfigMapCatalog({ metadata, data: { ...data, packages: '' } });
  expect(empty.entries).toEqual([]);
});

test('the last listing of a package counts', async () => {
  const catalog = await load(
    [namedCsv('v1'), namedCsv('v2')],
    [manifest('a', 'v1'), manifest('a', 'v2')],
  );
  expect(catalog.problems).toEqual([]);
  expect(catalog.entries.map(({ name }) => name)).toEqual(['v2']);
});
