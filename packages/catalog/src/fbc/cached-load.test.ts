import { readdir, readFile, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { DigestCache } from '@olm-ts/oci';
import { directoryOf, jsonLines, namedCsv, soundPackage } from '@olm-ts/testing/catalog-documents';
import { startRegistry } from '@olm-ts/testing/registry';
import { afterAll, beforeAll, beforeEach, expect, onTestFinished, test, vi } from 'vitest';
import { searchCatalog } from '../browse/search.ts';
import { formatDocument } from '../render/format-document.ts';
import { limitCatalogDisk, loadImageCatalog } from '../sources/image.ts';
import { loadCatalog } from '../sources/load-catalog.ts';
import { inlineManifest } from './inline-manifests.ts';

const LABELS = { 'operators.operatorframework.io.index.configs.v1': '/configs' };
const packageOf = (name, description = '') =>
  soundPackage(name, inlineManifest(namedCsv(name, { description: description.repeat(100_000) })));
const filesOf = (text) => ({
  'configs/a.json': jsonLines(packageOf('a', text)),
  'configs/b/1.yaml': formatDocument(packageOf('b')[0], 'yaml'),
  'configs/b/2.json': jsonLines(packageOf('b', 'large').slice(1)),
  'configs/broken.json': jsonLines(soundPackage('broken').slice(1)),
  'configs/note.json': JSON.stringify({ schema: 'note', package: 'b', text: 'é\n' }, null, 2),
});

let registry, directory, options, requests;
beforeAll(async () => void (registry = await startRegistry()));
afterAll(() => registry.stop());
beforeEach(async () => {
  directory = await directoryOf({});
  options = { ...registry.options, cache: new DigestCache(directory) };
  requests = [];
  registry.intercept = ({ url }) => void requests.push(url);
});

async function opened(loading) {
  const catalog = await loading;
  onTestFinished(() => catalog.close());
  return catalog;
}
async function documentsOf(catalog, filter) {
  const lines = [];
  for await (const line of catalog.documents(filter)) lines.push(line.toString());
  return lines;
}
const contentOf = async (catalog) => ({
  packages: catalog.packages,
  problems: catalog.problems,
  manifests: await Promise.all(catalog.entries.map((entry) => catalog.manifestsOf(entry))),
  documents: await documentsOf(catalog),
});
const blobsAsked = () => requests.splice(0).filter((url) => url.includes('/blobs/')).length;

test('gives each object on one line, by schema, package and name', async () => {
  const catalog = await opened(loadCatalog(join(await directoryOf(filesOf('x')), 'configs')));
  expect(await documentsOf(catalog)).toHaveLength(12);
  expect(await documentsOf(catalog, { package: 'b' })).toHaveLength(5);
  expect(await documentsOf(catalog, { schema: 'olm.package', name: 'a' })).toHaveLength(1);
  expect(await documentsOf(catalog, { schema: 'note' })).toEqual([
    '{"schema": "note","package": "b","text": "é\\n"}',
  ]);
});

test('an image that was loaded before needs no layer, but still its login and its check', async () => {
  const image = await registry.add('same:1', filesOf('x'), LABELS);
  blobsAsked();
  const first = await opened(loadCatalog(image, options));
  const withLayers = blobsAsked();
  const second = await opened(loadCatalog(image, options));
  expect([withLayers, blobsAsked()]).toEqual([2, 1]);
  expect(await contentOf(second)).toEqual(await contentOf(first));

  const checkImage = vi.fn().mockRejectedValue(new Error('unsigned'));
  await expect(loadCatalog(image, { ...options, checkImage })).rejects.toThrow('unsigned');
  registry.intercept = (_, response) => response.writeHead(403).end();
  await expect(loadCatalog(image, options)).rejects.toMatchObject({ code: 'LOGIN_REFUSED' });
});

test('an update equals a first load, and shares the packages that did not change', async () => {
  let previous;
  for (const text of ['x', 'y', 'longer']) {
    const image = await registry.add('moving:1', filesOf(text), LABELS);
    const catalog = await opened(loadCatalog(image, { ...options, previous }));
    const fresh = await contentOf(await opened(loadCatalog(image, registry.options)));
    expect(await contentOf(catalog)).toEqual(fresh);
    expect(await contentOf(await opened(loadCatalog(image, options)))).toEqual(fresh);
    if (previous) expect(catalog.packages.get('b')).toBe(previous.packages.get('b'));
    previous = catalog;
  }
  expect(await readdir(directory)).toHaveLength(1);
});

test('a directory is read again once a file changes or goes', async () => {
  const root = join(await directoryOf(filesOf('x')), 'configs');
  await opened(loadCatalog(root, options));
  await writeFile(join(root, 'a.json'), filesOf('y')['configs/a.json']);
  await rm(join(root, 'b/1.yaml'));
  const changed = await opened(loadCatalog(root, options));
  expect([...changed.packages.keys()]).toEqual(['a']);
  expect(await contentOf(changed)).toEqual(await contentOf(await opened(loadCatalog(root))));
});

test('a cache that is damaged, cut short or not writable only misses', async () => {
  const image = await registry.add('damaged:1', filesOf('x'), LABELS);
  const first = await loadCatalog(image, options);
  const want = await contentOf(first);
  await first.close();
  const path = join(directory, (await readdir(directory))[0]);
  for (const damage of [(bytes) => bytes.fill(65, 2000, 2004), (bytes) => bytes.subarray(0, 3)]) {
    await writeFile(path, damage(await readFile(path)));
    expect(await contentOf(await opened(loadCatalog(image, options)))).toEqual(want);
  }
  const cache = new DigestCache(join(path, 'below-a-file'));
  expect(await contentOf(await opened(loadCatalog(image, { ...options, cache })))).toEqual(want);
});

test('a catalog from the cache is charged what its first load was, and evict removes it', async () => {
  const image = await registry.add('metered:1', filesOf('x'), LABELS);
  const load = async () => {
    const held = { memory: 0, disk: 0 };
    const meter = { hold: (resource, bytes) => (held[resource] += bytes), pace: async () => {} };
    return { held, catalog: await opened(loadImageCatalog(image, { ...options, meter })) };
  };
  const [first, second] = [await load(), await load()];
  expect(second.held.disk).toBe(first.held.disk);
  expect(second.held.memory / first.held.memory).toBeCloseTo(1, 1);
  await second.catalog.close({ evict: true });
  expect(await readdir(directory)).toEqual([]);
});

test('a load that fails leaves nothing in the cache', async () => {
  const image = await registry.add('refused:1', { 'configs/a.json': '{}'.repeat(10_001) }, LABELS);
  await expect(loadCatalog(image, options)).rejects.toMatchObject({ code: 'CATALOG_TOO_LARGE' });
  expect(await readdir(directory)).toEqual([]);
});

test('under a disk limit, files that are not open make room, and what still does not fit is refused', async () => {
  const image = await registry.add('limited:1', filesOf('x'), LABELS);
  const load = (cacheKey) => opened(loadImageCatalog(image, { ...options, cacheKey }));
  await (await load('left behind')).close();
  const [leftBehind] = await readdir(directory);
  const { length } = await readFile(join(directory, leftBehind));
  limitCatalogDisk({ bytes: 2.5 * length, cacheDirectory: directory, remedy: 'Raise it.' });
  onTestFinished(() => limitCatalogDisk(undefined));

  const first = await load('first');
  await load('first');
  expect(await readdir(directory)).toContain(leftBehind);
  await load('second');
  expect(await readdir(directory)).not.toContain(leftBehind);
  const refusal = { code: 'CATALOG_TOO_LARGE', message: expect.stringMatching(/disk.*Raise it/) };
  await expect(load('third')).rejects.toMatchObject(refusal);
  await expect(loadImageCatalog(image, registry.options)).rejects.toMatchObject(refusal);
  expect(await readdir(directory)).toHaveLength(2);
  expect(await documentsOf(first)).toHaveLength(12);
});

test('a search reads descriptions once for each content', async () => {
  const root = await directoryOf({});
  for (const displayName of ['Before', 'After']) {
    const csv = inlineManifest(namedCsv('a', { displayName }));
    await writeFile(join(root, 'a.json'), jsonLines(soundPackage('a', csv)));
    const found = await searchCatalog(await opened(loadCatalog(root, options)), '', options);
    expect(found).toMatchObject([{ displayName }]);
    const closed = await loadCatalog(root, options);
    await closed.close();
    expect(await searchCatalog(closed, displayName, options)).toEqual(found);
  }
});
