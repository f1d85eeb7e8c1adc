import { mkdir, mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { previewResolution, type PreviewOptions } from './preview-resolution.ts';

let directory: string;
let catalog: string;

const CATALOG = [
  { schema: 'olm.package', name: 'a', defaultChannel: 'stable' },
  {
    schema: 'olm.channel',
    package: 'a',
    name: 'stable',
    entries: [
      { name: 'a.v1.0.0' },
      { name: 'a.v2.0.0', replaces: 'a.v1.0.0', skipRange: '<2.0.0' },
      { name: 'a.v3.0.0', replaces: 'a.v2.0.0' },
    ],
  },
  ...['1.0.0', '2.0.0', '3.0.0'].map((version) => ({
    schema: 'olm.bundle',
    package: 'a',
    name: `a.v${version}`,
    image: `registry.example/a:v${version}`,
    properties: [{ type: 'olm.package', value: { packageName: 'a', version } }],
  })),
];

const subscription = (namespace: string, spec = {}, status?: object) => ({
  apiVersion: 'operators.coreos.com/v1alpha1',
  kind: 'Subscription',
  metadata: { name: 'mine', namespace },
  spec: { name: 'a', source: 'community', sourceNamespace: 'marketplace', ...spec },
  status,
});

beforeAll(async () => {
  directory = await mkdtemp(join(tmpdir(), 'preview-'));
  catalog = join(directory, 'catalog');
  await mkdir(catalog);
  await writeFile(join(catalog, 'a.json'), CATALOG.map((each) => JSON.stringify(each)).join('\n'));
});
afterAll(() => rm(directory, { recursive: true }));

async function preview(options: Partial<PreviewOptions>, documents?: object[]) {
  const file = join(directory, 'objects.yaml');
  if (documents)
    await writeFile(file, documents.map((each) => JSON.stringify(each)).join('\r\n---\r\n'));
  const { namespaces } = await previewResolution({
    catalogs: [catalog],
    files: documents && [file],
    ...options,
  });
  return namespaces.map(({ namespace, steps, failures }) =>
    [
      namespace,
      ...steps.flat().map(({ version }) => version),
      ...failures.map(({ reason }) => reason),
    ].join(' '),
  );
}

test.each<[string, Partial<PreviewOptions>, string]>([
  ['a package', { subscriptions: ['a'] }, 'default 3.0.0'],
  ['a channel and a range', { subscriptions: ['a/stable@<3'], namespace: 'x' }, 'x 2.0.0'],
  [
    'the path from a bundle',
    { subscriptions: ['a'], installed: ['a.v1.0.0'] },
    'default 2.0.0 3.0.0',
  ],
  [
    'the path from a dropped version',
    { subscriptions: ['a'], installed: ['a@0.5.0'] },
    'default 2.0.0 3.0.0',
  ],
  ['a failure', { subscriptions: ['a/beta'] }, 'default ConstraintsNotSatisfiable'],
])('previews %s', async (_, options, want) => {
  expect(await preview(options)).toEqual([want]);
});

test('resolves each namespace of a file apart, and passes over other objects', async () => {
  const documents = [
    { apiVersion: 'messaging.knative.dev/v1', kind: 'Subscription', metadata: { name: 'other' } },
    subscription('x', { startingCSV: 'a.v2.0.0' }),
    { kind: 'List', items: [subscription('y', {}, { installedCSV: 'a.v3.0.0' })] },
  ];
  expect(await preview({}, documents)).toEqual(['x 2.0.0 3.0.0', 'y']);
});

test('holds a Subscription to its source once catalogs are named', async () => {
  const named = (name: string) =>
    preview({ catalogs: [`${name}=${catalog}`] }, [subscription('x')]);
  expect(await named('community')).toEqual(['x 3.0.0']);
  expect(await named('other')).toEqual(['x ConstraintsNotSatisfiable']);
});

test.each([
  [{}, [], ['3.0.0']],
  [{ version: '<3' }, [], ['2.0.0']],
  [{}, ['a@1.0.0'], ['2.0.0', '3.0.0']],
  [{ version: '3.0.0' }, ['a@1.0.0'], /SelfCertified/],
  [{ version: '1.0.0', upgradeConstraintPolicy: 'SelfCertified' }, ['a@3.0.0'], ['1.0.0']],
])('resolves a ClusterExtension with %j from %j', async (asked, installed, expected) => {
  const source = { sourceType: 'Catalog', catalog: { packageName: 'a', ...asked } };
  const type = { apiVersion: 'olm.operatorframework.io/v1', kind: 'ClusterExtension' };
  const file = join(directory, 'extension.json');
  const extension = { ...type, metadata: { name: 'a' }, spec: { namespace: 'a', source } };
  await writeFile(file, JSON.stringify(extension));
  const { ok, extensions } = await previewResolution({
    catalogs: [catalog],
    files: [file],
    installed,
  });
  const [{ steps, failure }] = extensions;
  expect(ok).toBe(Array.isArray(expected));
  if (ok) expect(steps.map(({ version }) => version)).toEqual(expected);
  else expect(failure).toMatch(expected);
});

const excludingGroup = (value: string) => ({
  apiVersion: 'operators.coreos.com/v1',
  kind: 'OperatorGroup',
  metadata: {
    name: 'group',
    namespace: 'x',
    annotations: { 'olm.operatorframework.io/exclude-global-namespace-resolution': value },
  },
});

test.each([
  ['true', 'olm', '', 'x ConstraintsNotSatisfiable'],
  ['true', 'olm', 'community=', 'x ConstraintsNotSatisfiable'],
  ['true', 'x', '', 'x 3.0.0'],
  ['true', 'x', 'community=', 'x 3.0.0'],
  ['false', 'olm', '', 'x 3.0.0'],
])(
  'exclude-global is %s, and the source is in %s (%s)',
  async (value, sourceNamespace, name, want) => {
    const documents = [
      excludingGroup(value),
      subscription('x', { sourceNamespace }),
      subscription('y'),
    ];
    expect(await preview({ catalogs: [name + catalog] }, documents)).toEqual([want, 'y 3.0.0']);
  },
);

test.each([
  ['false', 'x 3.0.0 1.0.0'],
  ['true', 'x ConstraintsNotSatisfiable'],
])('a dependency in a global catalog, when exclude-global is %s', async (value, want) => {
  const own = join(directory, 'own');
  const properties = [
    { type: 'olm.package', value: { packageName: 'b', version: '1.0.0' } },
    { type: 'olm.package.required', value: { packageName: 'a', versionRange: '>=1.0.0' } },
  ];
  const blobs = [
    { schema: 'olm.package', name: 'b', defaultChannel: 'stable' },
    { schema: 'olm.channel', package: 'b', name: 'stable', entries: [{ name: 'b.v1' }] },
    {
      schema: 'olm.bundle',
      package: 'b',
      name: 'b.v1',
      image: 'registry.example/b:v1',
      properties,
    },
  ];
  await mkdir(own, { recursive: true });
  await writeFile(join(own, 'b.json'), blobs.map((each) => JSON.stringify(each)).join('\n'));
  const mine = subscription('x', { name: 'b', source: 'own', sourceNamespace: 'x' });
  const catalogs = [`own=${own}`, `community=${catalog}`];
  expect(await preview({ catalogs }, [excludingGroup(value), mine])).toEqual([want]);
});

test.each([
  ['has just failed', () => new Date().toISOString(), 'x'],
  ['has been Failed for long', () => '2020-01-01T00:00:00Z', 'x 3.0.0'],
])('passes a CSV only once it counts as broken: one that %s', async (_, since, want) => {
  const csv = {
    apiVersion: 'operators.coreos.com/v1alpha1',
    kind: 'ClusterServiceVersion',
    metadata: { name: 'a.v2.0.0', namespace: 'x' },
    spec: { displayName: 'A', version: '2.0.0', install: { strategy: 'deployment' } },
    status: { phase: 'Failed', reason: 'InstallComponentFailed', lastTransitionTime: since() },
  };
  expect(await preview({}, [csv, subscription('x', {}, { installedCSV: 'a.v2.0.0' })])).toEqual([
    want,
  ]);
});

test.each<[Partial<PreviewOptions>, object[] | undefined, RegExp]>([
  [{}, undefined, /nothing to resolve/],
  [{ subscriptions: ['/a'] }, undefined, /"\/a" is not a subscription/],
  [{ subscriptions: ['a'], installed: ['b.v1'] }, undefined, /No catalog has .*"b.v1"/],
  [{ files: ['absent.yaml'] }, undefined, /Cannot read absent.yaml/],
  [{}, [{ ...subscription('x'), kind: 'subscription' }], /has no kind "subscription"/],
  [{}, [{ kind: 'Namespace' }], /objects.yaml holds no Subscription/],
  [
    {},
    [subscription('x', { channel: 4.1 })],
    /objects.yaml: Subscription mine is invalid: spec.channel/,
  ],
])('refuses bad input %#', async (options, documents, message) => {
  await expect(preview(options, documents)).rejects.toThrow(message);
});
