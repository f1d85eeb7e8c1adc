import { Readable } from 'node:stream';
import { namedCsv, directoryOf, jsonLines, soundPackage } from '@olm-ts/testing/catalog-documents';
import { expect, test } from 'vitest';
import { inlineManifest } from '../fbc/inline-manifests.ts';
import { renderCatalog, type RenderOptions } from './render-catalog.ts';

const CSV = namedCsv('a.v1.0.0');
const IDENTITY = { type: 'olm.package', value: { packageName: 'a', version: '1.0.0' } };
const BUNDLE = {
  'manifests/csv.json': JSON.stringify(CSV),
  'metadata/annotations.yaml': 'annotations: {operators.operatorframework.io.bundle.package.v1: a}',
};

async function render(files: Record<string, string>, options?: RenderOptions) {
  return Readable.from(renderCatalog([await directoryOf(files)], options)).toArray();
}

test('orders objects as opm does', async () => {
  const ordered = [
    ...soundPackage('a'),
    { schema: 'custom', package: 'a', kept: true },
    { schema: 'olm.deprecations', package: 'a', entries: [] },
    ...soundPackage('b'),
    { schema: 'custom' },
  ];
  expect(await render({ 'all.json': jsonLines(ordered.toReversed()) })).toEqual(ordered);
});

test('renders a bundle directory with its manifests inline, which no migration removes', async () => {
  const properties = [IDENTITY, inlineManifest(CSV)];
  expect(await render(BUNDLE, { migrate: true })).toEqual([
    { schema: 'olm.bundle', name: 'a.v1.0.0', package: 'a', image: '', properties },
  ]);
});

test('migrates a bundle with an image to metadata', async () => {
  const imageTemplate = 'registry.example/{{.Package}}:v{{ .Version }}';
  const image = 'registry.example/a:v1.0.0';
  expect(await render(BUNDLE, { migrate: true, imageTemplate })).toMatchObject([
    {
      image,
      properties: [IDENTITY, { type: 'olm.csv.metadata', value: { displayName: 'Widgets' } }],
      relatedImages: [{ name: '', image }],
    },
  ]);
});

test('refuses to drop what it cannot read', async () => {
  await expect(render({ 'a.yaml': 'schema: a\n---\nname: b' })).rejects.toThrow('a.yaml:3');
  await expect(render(BUNDLE, { imageTemplate: '{{.Tag}}' })).rejects.toThrow('not an image');
});
