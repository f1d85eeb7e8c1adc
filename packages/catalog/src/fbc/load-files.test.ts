import {
  bundle,
  catalogOf,
  channel,
  namedCsv,
  declaration,
  ICON,
  jsonLines,
  soundPackage,
  WIDGET,
} from '@olm-ts/testing/catalog-documents';
import { expect, test } from 'vitest';
import { describeProblem } from '../catalog.ts';
import { inlineManifest } from './inline-manifests.ts';
import { loadFiles } from './load-files.ts';

const [V1, V2, V3] = ['a.v1.0.0', 'a.v2.0.0', 'a.v3.0.0'];
const BUNDLES = ['1.0.0', '2.0.0', '3.0.0'].map((version) => bundle('a', version));

const withEntries = (...entries: Parameters<typeof channel>[1]) => [
  declaration('a'),
  channel('a', entries),
  ...BUNDLES.slice(0, entries.length),
];
const withBundle = (changes: object) => [
  ...withEntries({ name: V1 }).slice(0, 2),
  { ...bundle('a', '1.0.0'), ...changes },
];
const identity = (value: object) => ({
  properties: [{ type: 'olm.package', value: { packageName: 'a', version: '1.0.0', ...value } }],
});
const deprecations = (...entries: object[]) => ({
  schema: 'olm.deprecations',
  package: 'a',
  entries,
});

test.each<[string, object[]]>([
  ['file:1: package "a": no olm.package object declares it', soundPackage('a').slice(1)],
  ['already declared at file:1', [...soundPackage('a'), declaration('a')]],
  ['has no olm.channel', [declaration('a')]],
  ['"stable" does not exist', [declaration('a'), channel('a', [{ name: V1 }], 'x'), BUNDLES[0]!]],
  ['file:2: package "a": channel "stable" has no entries', withEntries()],
  [`lists "${V1}" twice`, withEntries({ name: V1 }, { name: V1 })],
  ['lists "x", which has no olm.bundle', withEntries({ name: 'x' })],
  ['empty name in the skips', withEntries({ name: V1, skips: [''] })],
  ['several heads', withEntries({ name: V1 }, { name: V2 })],
  ['no head', withEntries({ name: V1, replaces: V2 }, { name: V2, replaces: V1 })],
  [
    'replace each other',
    withEntries({ name: V1, replaces: V2 }, { name: V2, replaces: V1 }, { name: V3, replaces: V2 }),
  ],
  [`bundle "${V3}" is in no channel`, [...soundPackage('a'), BUNDLES[2]!]],
  ['already defined at file:3', [...soundPackage('a'), BUNDLES[0]!]],
  ['has no content', withBundle({ image: '' })],
  ['has 0 olm.package properties', withBundle({ properties: [] })],
  ['names package "b"', withBundle(identity({ packageName: 'b' }))],
  ['not SemVer', withBundle(identity({ version: 'v1' }))],
  ['olm.package.version must be a string', withBundle(identity({ version: 1.5 }))],
])('leaves out only the broken package: %s', async (want, documents) => {
  const catalog = await catalogOf([...documents, ...soundPackage('sound')]);
  const report = catalog.problems.map(describeProblem).join('\n').replaceAll('catalog:', 'file:');
  expect(report).toContain(want);
  expect([...catalog.packages.keys()]).toEqual(['sound']);
  expect(catalog.entries).toHaveLength(2);
});

test('`ignoresHeads` keeps a package with several heads and no default channel, but no other', async () => {
  const loose = [
    { schema: 'olm.package', name: 'a' },
    ...withEntries({ name: V1 }, { name: V2 }).slice(1),
  ];
  const content = Buffer.from(jsonLines([...loose, ...soundPackage('undeclared').slice(1)]));
  const catalog = await loadFiles([{ path: 'f', chunks: () => [content] }], { ignoresHeads: true });
  expect(catalog.entries.map(({ name }) => name)).toEqual([V1, V2]);
  expect(catalog.problems).toMatchObject([{ package: 'undeclared' }]);
});

test.each<[string, object[]]>([
  ['not a DNS label', soundPackage('A_')],
  ['bad skipRange', withEntries({ name: V1, skipRange: '^1' })],
  [
    `no upgrade path to the head: "${V1}"`,
    withEntries({ name: V1 }, { name: V2, replaces: V1 }, { name: V3, replaces: V2, skips: [V2] }),
  ],
  [
    'has the same version',
    [
      ...withEntries({ name: V1 }, { name: V2, replaces: V1 }).slice(0, 3),
      { ...BUNDLES[0], name: V2 },
    ],
  ],
  ['must be named "a-v1.0.0-2"', withBundle(identity({ release: '2' }))],
  [
    '"olm.bundle x" matches nothing',
    [...soundPackage('a'), deprecations({ reference: { schema: 'olm.bundle', name: 'x' } })],
  ],
])('serves what an older opm serves, and only validation objects: %s', async (want, documents) => {
  const served = await catalogOf(documents);
  expect(served.problems).toEqual([]);
  expect(served.packages.size).toBe(1);

  const files = [{ path: 'file', chunks: () => [Buffer.from(jsonLines(documents))] }];
  const validated = await loadFiles(files, { inspect: async () => {} });
  await validated.close();
  expect(validated.problems.map(describeProblem).join()).toContain(want);
});

test('leaves out a package that lost an object to a syntax error', async () => {
  const broken = '{"schema":"olm.channel","package":"a","name":"fast" "entries":[]}\n';
  const catalog = await catalogOf(
    jsonLines(soundPackage('a')) + broken + jsonLines(soundPackage('b')),
  );
  expect(catalog.problems).toMatchObject([{ package: 'a', line: 5 }]);
  expect([...catalog.packages.keys()]).toEqual(['b']);
});

test('joins channels, bundles and deprecations given in any order', async () => {
  const notices = deprecations(
    { reference: { schema: 'olm.package' }, message: 'old' },
    { reference: { schema: 'olm.bundle', name: V2 }, message: 'bad' },
  );
  const catalog = await catalogOf([...soundPackage('a'), notices, { schema: 'other' }].reverse());
  expect(catalog.packages.get('a')).toMatchObject({ deprecation: 'old', channels: [{ head: V2 }] });
  expect(catalog.entries[1]).toEqual({
    name: V2,
    package: 'a',
    channel: 'stable',
    defaultChannel: 'stable',
    version: '2.0.0',
    replaces: V1,
    image: 'registry.example/a:v2.0.0',
    properties: BUNDLES[1]!.properties,
    deprecations: { package: 'old', bundle: 'bad' },
  });
});

test('shares equal properties between entries', async () => {
  const api = { type: 'olm.gvk', value: WIDGET };
  const { entries } = await catalogOf([...soundPackage('a', api), ...soundPackage('b', api)]);
  expect(entries[1]!.properties[1]).toEqual(api);
  expect(entries[1]!.properties[1]).toBe(entries[3]!.properties[1]);
});

test('reads large inline manifests on demand, until it is closed', async () => {
  const csvs = ['a', 'b', 'c'].map((name) =>
    namedCsv(name, { description: `${name}é`.repeat(50_000) }),
  );
  const catalog = await catalogOf(
    csvs.flatMap((each) => soundPackage(each.metadata.name, inlineManifest(each))),
  );
  const heads = catalog.entries.filter(({ replaces }) => replaces);
  expect(heads[0]!.properties).toHaveLength(1);
  expect((await Promise.all(heads.map((head) => catalog.manifestsOf(head)))).flat()).toEqual(csvs);
  expect(await catalog.manifestsOf(catalog.entries[0]!)).toBeUndefined();
  await catalog.close();
  await expect(catalog.csvOf(heads[0]!)).rejects.toMatchObject({ code: 'CATALOG_CLOSED' });
});

test("makes up a CSV from metadata and the package's icon, and offers no manifests", async () => {
  const metadata = {
    type: 'olm.csv.metadata',
    value: { displayName: 'A', annotations: { x: 'y' } },
  };
  const [, ...rest] = soundPackage('a', metadata);
  const catalog = await catalogOf([
    { ...declaration('a'), icon: ICON, description: 'About' },
    ...rest,
  ]);
  expect(await catalog.csvOf(catalog.entries[1]!)).toMatchObject({
    metadata: { name: V2, annotations: { x: 'y' } },
    spec: { displayName: 'A', description: 'About', version: '2.0.0', icon: [ICON] },
  });
  expect(await catalog.iconOf('a')).toEqual(ICON);
  expect(await catalog.manifestsOf(catalog.entries[1]!)).toBeUndefined();
});

test('refuses a catalog that is nothing but problems', async () => {
  await expect(catalogOf('{}'.repeat(10_001))).rejects.toMatchObject({ code: 'CATALOG_TOO_LARGE' });
});

test('refuses aliases that add up over many documents', async () => {
  const document = `---\nschema: x\na: &a ${'a'.repeat(100_000)}\nb: [${'*a,'.repeat(100)}]\n`;
  await expect(catalogOf(document.repeat(10))).rejects.toThrow('bytes that YAML aliases add');
});
