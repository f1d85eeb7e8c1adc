import {
  annotationsFile,
  bundleFiles,
  directoryWith,
  WIDGET_CRD,
  widgetCsv,
} from '@olm-ts/testing/bundle-files';
import { expect, test } from 'vitest';
import { bundleFromManifests, readBundle } from './read.ts';

const read = async (changes = {}) => readBundle(await directoryWith(bundleFiles(changes)));
const object = (kind, name, apiVersion = undefined) => ({ apiVersion, kind, metadata: { name } });
const CRD = 'apiextensions.k8s.io/v1 widgets.example.test';

test('reads a bundle', async () => {
  const annotations = annotationsFile({
    'channels.v1': 'stable,fast',
    'channel.default.v1': 'fast',
  });
  const dependencies = [{ type: 'olm.label', value: { label: 'x' } }];
  const bundle = await read({
    'metadata/annotations.yaml': annotations,
    'metadata/any-name': { dependencies },
  });
  expect(bundle).toMatchObject({
    package: 'widget',
    channels: ['stable', 'fast'],
    defaultChannel: 'fast',
    csv: widgetCsv(),
    manifests: [WIDGET_CRD],
    warnings: [],
  });
  expect(bundle.properties.map(({ type }) => type)).toEqual([
    'olm.gvk',
    'olm.label.required',
    'olm.package',
  ]);
});

test.each(['4.10', 'on', '010'])(
  'the unquoted channel %s stays as it is written',
  async (channel) => {
    const bundle = await read({
      'metadata/annotations.yaml': annotationsFile({ 'channels.v1': channel }),
    });
    expect(bundle.channels).toEqual([channel]);
  },
);

test.each([
  {
    name: 'reads every document of a file',
    files: {
      'manifests/two.yaml': ['a', 'b']
        .map((name) => JSON.stringify(object('Service', name, 'v1')))
        .join('\n---\n'),
    },
    want: [CRD, 'v1 a', 'v1 b'],
    warning: /^manifests\/two.yaml: This file has 2 documents/,
  },
  {
    name: 'supplies an apiVersion',
    files: { 'manifests/a': object('Role', 'a') },
    want: ['rbac.authorization.k8s.io/v1 a', CRD],
    warning: /no apiVersion/,
  },
  {
    name: "leaves out a sample of the operator's own Role kind",
    files: { 'manifests/a': object('Role', 'a', 'example.test/v1') },
    warning: /is a sample/,
  },
  {
    name: 'leaves an unsupported kind for the plan to refuse',
    files: { 'manifests/a': object('Pod', 'a', 'v1') },
    want: ['v1 a', CRD],
    warning: /not install a Pod/,
  },
  {
    name: 'skips a README',
    files: { 'manifests/README.md': '# A\n* b: c: d' },
    warning: /not a manifest/,
  },
  {
    name: 'skips a kustomization',
    files: { 'manifests/kustomization.yaml': 'resources: []' },
    warning: /without a kind/,
  },
  {
    name: 'skips a subdirectory',
    files: { 'manifests/more/a.yaml': '{' },
    warning: /^manifests\/more: Subdirectories/,
  },
  {
    name: 'skips a second CSV',
    files: { 'manifests/z.yaml': widgetCsv() },
    warning: /Only the first/,
  },
  {
    name: 'skips broken dependencies',
    files: { 'metadata/dependencies.yaml': 'a: [' },
    warning: /not valid YAML.*ignored/,
  },
])('$name, with a warning', async ({ files, want = [CRD], warning }) => {
  const { manifests, warnings } = await read(files);
  expect(manifests.map(({ apiVersion, metadata }) => `${apiVersion} ${metadata.name}`)).toEqual(
    want,
  );
  expect(warnings).toEqual([expect.stringMatching(warning)]);
});

test.each([
  {
    name: 'broken YAML',
    files: { 'manifests/crd.yaml': 'a: 1\n b: 2' },
    message: /manifests\/crd.yaml is not valid YAML.*line 2.*there\.$/,
  },
  {
    name: 'UTF-16',
    files: { 'manifests/csv.yaml': Buffer.from('\uFEFFa: 1', 'utf16le') },
    message: /csv.yaml is not UTF-8/,
  },
  {
    name: 'no CSV',
    files: { 'manifests/csv.yaml': undefined },
    message: /no ClusterServiceVersion/,
  },
  {
    name: 'no owned CRD',
    files: { 'manifests/crd.yaml': undefined },
    message: /owns widgets.example.test \(Widget, v1\)/,
  },
  {
    name: 'no version',
    files: { 'manifests/csv.yaml': widgetCsv({ version: 'one' }) },
    message: /not a semantic version/,
  },
  {
    name: 'an annotation that is a list',
    files: { 'manifests/csv.yaml': widgetCsv({}, { a: [] }) },
    message: /annotation "a"/,
  },
  {
    name: 'no package',
    files: { 'metadata/annotations.yaml': 'annotations: {}' },
    message: /bundle.package.v1/,
  },
  {
    name: 'no metadata',
    files: { 'metadata/annotations.yaml': undefined },
    message: /no metadata\/ directory/,
  },
])('refuses a bundle with $name', async ({ files, message }) => {
  await expect(read(files)).rejects.toThrow(message);
});

test('keeps escape sequences out of its messages', async () => {
  const { warnings } = await read({ 'manifests/a\x1b[2J': object('Evil\x1b[0m', 'a', 'v1') });
  expect(warnings).toEqual([expect.stringMatching(/^manifests\/a\?\[2J: .* Evil\?\[0m /)]);
});

test('makes the same bundle of inline manifests', async () => {
  expect(bundleFromManifests([WIDGET_CRD, widgetCsv()], { package: 'widget' })).toEqual({
    ...(await read()),
    channels: [],
  });
  expect(() => bundleFromManifests([WIDGET_CRD], { package: 'widget' })).toThrow(
    'no ClusterServiceVersion',
  );
});

test.each([
  { what: 'values', data: `[${'{},'.repeat(300_000)}]`, says: /1,000,000 lines and values/ },
  {
    what: 'alias growth',
    data: `[&a ${'x'.repeat(10_000)}, ${'*a,'.repeat(1000)}]`,
    says: /Aliases add/,
  },
])("a bundle's files share the limit on $what", async ({ data, says }) => {
  const file = `{kind: ConfigMap, apiVersion: v1, metadata: {name: a}, data: {}, more: ${data}}`;
  await read({ 'manifests/a.yaml': file });
  await expect(read({ 'manifests/a.yaml': file, 'manifests/b.yaml': file })).rejects.toThrow(says);
});
