import { join } from 'node:path';
import { bundle, directoryOf, jsonLines, soundPackage } from '@olm-ts/testing/catalog-documents';
import { startRegistry } from '@olm-ts/testing/registry';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { formatDocument } from '../render/format-document.ts';
import { validateCatalog } from '../validate-catalog.ts';
import { loadImageCatalog } from './image.ts';
import { loadCatalog } from './load-catalog.ts';

const LABEL = 'operators.operatorframework.io.index';
const FILES = {
  'configs/a/catalog.json': jsonLines(soundPackage('a')),
  'configs/drafts/b.yaml': soundPackage('b')
    .map((each) => formatDocument(each, 'yaml'))
    .join(''),
  'configs/drafts/c.json': jsonLines(soundPackage('c')),
  'configs/a/README.md': 'Read me.',
  'configs/a/.indexignore': '*.md\r\n',
  'configs/.indexignore': '# Not yet\ndrafts/\n  !b.yaml  \n',
  'configs-old/d.json': jsonLines(soundPackage('d')),
};

let registry: Awaited<ReturnType<typeof startRegistry>>;
beforeAll(async () => void (registry = await startRegistry()));
afterAll(() => registry.stop());

test('loads a directory, but for what .indexignore names', async () => {
  const catalog = await loadCatalog(join(await directoryOf(FILES), 'configs'));
  expect(catalog.problems).toEqual([]);
  expect([...catalog.packages.keys()]).toEqual(['a', 'b']);
});

test('loads the same from an image', async () => {
  const image = await registry.add('catalog:1', FILES, { [`${LABEL}.configs.v1`]: '/configs' });
  const catalog = await loadCatalog(image, registry.options);
  expect(catalog).toMatchObject({ problems: [], digest: expect.stringMatching(/^sha256:/) });
  expect([...catalog.packages.keys()]).toEqual(['a', 'b']);

  const other = await loadImageCatalog(image, { ...registry.options, directory: 'configs-old/' });
  expect([...other.packages.keys()]).toEqual(['d']);
});

test.each([
  ['SQLite index', { [`${LABEL}.database.v1`]: '/index.db' }],
  ['lacks the label', {}],
  ['has no files', { [`${LABEL}.configs.v1`]: '/absent' }],
])('says when an image is not file-based: %s', async (cause, labels) => {
  const image = await registry.add('other:1', FILES, labels);
  await expect(loadCatalog(image, registry.options)).rejects.toMatchObject({
    code: 'CATALOG_NOT_FILE_BASED',
    message: expect.stringContaining(cause),
  });
});

test('says why a path cannot be read', async () => {
  const root = await directoryOf(FILES);
  await expect(loadCatalog(join(root, 'absent'))).rejects.toThrow('does not exist');
  await expect(loadCatalog(join(root, 'configs-old/d.json'))).rejects.toThrow('not a directory');
});

test('stops when aborted', async () => {
  const signal = AbortSignal.abort(new Error('enough'));
  await expect(loadCatalog(await directoryOf(FILES), { signal })).rejects.toThrow('enough');
});

test('validation also finds what would fail only later, which loading lets pass', async () => {
  const documents = soundPackage(
    'a',
    { type: 'olm.package.required', value: { packageName: 'b', versionRange: '^1' } },
    { type: 'olm.bundle.object', value: { data: btoa('text') } },
  ).with(2, { ...bundle('a', '1.0.0'), image: 'Not An Image' });
  const root = await directoryOf({ 'a.json': jsonLines(documents) });
  expect((await loadCatalog(root)).problems).toEqual([]);
  expect(await validateCatalog(root)).toMatchObject([
    { file: 'a.json', line: 3, message: expect.stringContaining('"Not An Image"') },
    { file: 'a.json', line: 4, message: expect.stringContaining('"^1"') },
    { file: 'a.json', line: 4, message: expect.stringContaining('not a Kubernetes object') },
  ]);
});
