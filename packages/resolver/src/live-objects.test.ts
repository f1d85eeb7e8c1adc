import { ANNOTATIONS, LABELS } from '@olm-ts/api';
import { expect, test } from 'vitest';
import { fromLiveObjects, type LiveObjects } from './live-objects.ts';
import { bundle, chain, gvk, run, summary } from './testing/catalogs.ts';

const annotated = (text: string) => ({ annotations: { [ANNOTATIONS.properties]: text } });

function csv(name: string, phase = 'Succeeded', replaces?: string, metadata = {}) {
  const { version, properties } = bundle(name);
  return {
    metadata: {
      name,
      namespace: 'apps',
      ...annotated(JSON.stringify({ properties })),
      ...metadata,
    },
    spec: { version, replaces },
    status: { phase },
  };
}

const subscription = (status = {}) => ({
  metadata: { name: 'sub', namespace: 'apps' },
  spec: { name: 'a', source: 'main', sourceNamespace: 'olm' },
  status,
});
const at = (installedCSV: string) => [subscription({ installedCSV })];
const upgrading = (phase: string) => [csv('a.v1', 'Replacing'), csv('a.v2', phase, 'a.v1')];

test.each<[string, LiveObjects, string[] | string]>([
  ['upgrades the installed CSV', { subscriptions: at('a.v1'), csvs: [csv('a.v1')] }, ['a.v2']],
  [
    'leaves copies out',
    {
      subscriptions: [subscription()],
      csvs: [csv('a.v1', 'Succeeded', '', { labels: { [LABELS.copiedFrom]: 'x' } })],
    },
    ['a.v3'],
  ],
  [
    'waits, without failing, for the old CSV to go',
    { subscriptions: at('a.v2'), csvs: upgrading('Installing') },
    [],
  ],
  [
    'waits also if the status lags behind',
    { subscriptions: at('a.v1'), csvs: upgrading('Installing') },
    [],
  ],
  ['stays at a failed upgrade', { subscriptions: at('a.v2'), csvs: upgrading('Failed') }, []],
  [
    'fails forward on request',
    { subscriptions: at('a.v2'), csvs: upgrading('Failed'), failForward: true },
    ['a.v3'],
  ],
  [
    'does not fail forward early',
    { subscriptions: at('a.v2'), csvs: upgrading('Pending'), failForward: true },
    [],
  ],
  [
    'links a Subscription without status to its CSV',
    { subscriptions: [subscription()], csvs: [csv('a.v1')] },
    ['a.v2'],
  ],
  [
    'reports a malformed annotation',
    { subscriptions: at('a.v1'), csvs: [csv('a.v1', 'Succeeded', '', annotated('{'))] },
    'INVALID_PROPERTIES',
  ],
])('%s', async (_, objects, want) => {
  const entries = chain('a', [[], [], []]);
  expect(summary(await run({ entries, ...fromLiveObjects(objects) }))).toEqual(want);
});

test('takes the younger of two CSVs that replace each other, as in a rollback', () => {
  const csvs = [
    csv('a.v1', 'Pending', 'a.v2', { creationTimestamp: '2026-02-01T00:00:00Z' }),
    csv('a.v2', 'Replacing', 'a.v1', { creationTimestamp: '2026-01-01T00:00:00Z' }),
  ];
  expect(fromLiveObjects({ subscriptions: at('a.v2'), csvs })).toMatchObject({
    subscriptions: [{ installedCSV: 'a.v1', hold: true }],
    installed: [{ name: 'a.v1' }],
  });
});

test('infers properties from the spec, and the package from the Subscription', () => {
  const spec = {
    version: '1.0.0',
    customresourcedefinitions: { owned: [{ name: 'xs.example.com', version: 'v1', kind: 'X' }] },
    apiservicedefinitions: { required: [{ name: 'ys', ...gvk('Y') }] },
  };
  const csvs = [{ metadata: { name: 'a.v1', namespace: 'apps' }, spec }];
  expect(fromLiveObjects({ subscriptions: at('a.v1'), csvs }).installed).toEqual([
    {
      name: 'a.v1',
      version: '1.0.0',
      package: 'a',
      properties: [
        { type: 'olm.gvk', value: gvk('X') },
        { type: 'olm.gvk.required', value: gvk('Y') },
      ],
    },
  ]);
});
