import { expect, test } from 'vitest';
import type { ResolverCatalog } from './request.ts';
import { resolve } from './resolve.ts';
import {
  bundle,
  chain,
  DEPRECATED,
  labelled,
  needs,
  needsApi,
  needsLabel,
  provides,
  run,
  summary,
  type Scenario,
} from './testing/catalogs.ts';

const from = (installedCSV: string) => ({ package: installedCSV.split('.')[0]!, installedCSV });
const three = chain('a', [[], [], []]);
const skipping = [
  bundle('a.v1'),
  bundle('a.v2', [], { replaces: 'a.v1' }),
  bundle('a.v3', [needs('absent')], { replaces: 'a.v2', skips: ['a.v2'] }),
];

test.each<[string, Scenario, string[] | string]>([
  ['installs the head', { entries: three, subscriptions: ['a'] }, ['a.v3']],
  [
    'orders by edges, not by versions',
    { entries: [bundle('a.v9'), bundle('a.v1', [], { replaces: 'a.v9' })], subscriptions: ['a'] },
    ['a.v1'],
  ],
  ['falls back past a skipped entry', { entries: skipping, subscriptions: ['a'] }, ['a.v1']],
  [
    'starts at a startingCSV, even a skipped one',
    { entries: skipping, subscriptions: [{ package: 'a', startingCSV: 'a.v2' }] },
    ['a.v2'],
  ],
  [
    'prefers the default channel',
    {
      entries: [bundle('a.v2', [], { channel: 'alpha' }), bundle('a.v1')],
      subscriptions: [{ package: 'a', channel: '' }],
    },
    ['a.v1'],
  ],
  [
    'upgrades by one hop, whatever the startingCSV',
    { entries: three, subscriptions: [{ ...from('a.v1'), startingCSV: 'a.v1' }] },
    ['a.v2'],
  ],
  [
    'takes the successor nearest the head',
    { entries: chain('a', [[], [], []], { skipRange: '<3.0.0' }), subscriptions: [from('a.v1')] },
    ['a.v3'],
  ],
  [
    'ignores an invalid skipRange',
    { entries: chain('a', [[], [], []], { skipRange: '<v3' }), subscriptions: [from('a.v1')] },
    ['a.v2'],
  ],
  [
    'stays in a channel that has no edge',
    {
      entries: [bundle('a.v1'), bundle('a.v5', [], { channel: 'new' })],
      subscriptions: [{ ...from('a.v1'), channel: 'new' }],
    },
    [],
  ],
  [
    'installs afresh if the installedCSV is gone',
    { entries: three, subscriptions: [from('a.v0')] },
    ['a.v3'],
  ],
  [
    'fails on a missing channel even when installed',
    { entries: three, subscriptions: [{ ...from('a.v1'), channel: 'gone' }] },
    'conflict',
  ],
  [
    'adds API, package and label dependencies',
    {
      entries: [
        bundle('a.v1', [needsApi('B'), needs('c', '<2.0.0'), needsLabel('d')]),
        bundle('b.v1', [provides('B')]),
        ...chain('c', [[], []]),
        bundle('d.v1', [labelled('d')]),
      ],
      subscriptions: ['a'],
    },
    ['a.v1', 'b.v1', 'c.v1', 'd.v1'],
  ],
  [
    'lets a bundle meet its own requirement',
    {
      entries: [bundle('b.v1', [needsApi('X'), provides('X')]), bundle('a.v1', [provides('X')])],
      subscriptions: ['b'],
    },
    ['b.v1'],
  ],
  [
    'prefers an installed dependency',
    {
      entries: [bundle('a.v1', [needsLabel('x')]), bundle('b.v1', [labelled('x')])],
      installed: [bundle('z.v1', [labelled('x')])],
      subscriptions: ['a'],
    },
    ['a.v1'],
  ],
  [
    'upgrades operators that need each other together',
    {
      entries: [
        ...chain('a', [[needs('b', '1.0.0')], [needs('b', '2.0.0')]]),
        ...chain('b', [[needs('a', '1.0.0')], [needs('a', '2.0.0')]]),
      ],
      subscriptions: [from('a.v1'), from('b.v1')],
    },
    ['a.v2', 'b.v2'],
  ],
  [
    'holds an upgrade that an unmanaged CSV forbids',
    {
      entries: three,
      installed: [three[0], bundle('z.v1', [needs('a', '1.0.0')])],
      subscriptions: [from('a.v1')],
    },
    [],
  ],
  [
    'adds the missing dependency of an installed operator',
    { entries: [bundle('a.v1', [needs('b')]), bundle('b.v1')], subscriptions: [from('a.v1')] },
    ['b.v1'],
  ],
  [
    'never selects a deprecated bundle',
    { entries: chain('a', [[], [DEPRECATED]]), subscriptions: ['a'] },
    ['a.v1'],
  ],
  [
    'does not keep a deprecated bundle',
    { entries: chain('a', [[DEPRECATED]]), subscriptions: [from('a.v1')] },
    'conflict',
  ],
  [
    'gives the first Subscription by name its way',
    {
      entries: [...chain('a', [[], [provides('X')]]), ...chain('b', [[], [provides('X')]])],
      subscriptions: ['b', 'a'],
    },
    ['a.v2', 'b.v1'],
  ],
  [
    'does not keep a replaced CSV of no known package',
    {
      entries: [bundle('a.v2', [], { replaces: 'a.v1' }), bundle('b.v1', [needsLabel('old')])],
      installed: [{ name: 'a.v1', version: '1.0.0', properties: [labelled('old')] }],
      subscriptions: [from('a.v1'), 'b'],
    },
    ['b.v1'],
  ],
  [
    'accepts a slash in a channel name',
    {
      entries: [bundle('a.v1', [], { channel: 'x/y' })],
      subscriptions: [{ package: 'a', channel: 'x/y' }],
    },
    ['a.v1'],
  ],
  [
    'resolves nothing without Subscriptions',
    { installed: [bundle('z.v1', [needs('absent')])], subscriptions: [] },
    [],
  ],
])('%s', async (_, scenario, want) => {
  expect(summary(await run(scenario))).toEqual(want);
});

const offer = (name: string, namespace: string, priority?: number): ResolverCatalog => ({
  name,
  namespace,
  priority,
  entries: [bundle('b.v1')],
});

test.each<[string, boolean, ResolverCatalog[], string]>([
  ["the requirer's own catalog", true, [offer('x', 'apps', 9)], 'main'],
  ['the higher priority', false, [offer('x', 'apps', -1), offer('y', 'olm')], 'y'],
  ["the namespace's own catalog", false, [offer('x', 'olm'), offer('y', 'apps')], 'y'],
  ['the first catalog by name', false, [offer('y', 'olm'), offer('x', 'olm')], 'x'],
])('takes a dependency from %s', async (_, ownHasIt, others, want) => {
  const entries = [bundle('a.v1', [needs('b')]), ...(ownHasIt ? [bundle('b.v1')] : [])];
  const result = await run({
    catalogs: [{ name: 'main', entries }, ...others],
    subscriptions: ['a'],
  });
  expect(result).toMatchObject({ install: [{ name: 'a.v1' }, { catalog: { name: want } }] });
});

test('says what each selection replaces, which Subscriptions it serves, and who needs it', async () => {
  const entries = [...chain('a', [[], [needs('b')]]), bundle('b.v1')];
  const result = await resolve({
    catalogs: [{ name: 'community', entries }],
    subscriptions: [{ package: 'a', channel: 'stable', installedCSV: 'a.v1' }],
    installed: [entries[0], undefined],
  });
  expect(result).toMatchObject({
    ok: true,
    install: [
      { name: 'a.v2', channel: 'stable', replaces: 'a.v1', subscriptions: ['a'], requiredBy: [] },
      { name: 'b.v1', replaces: undefined, subscriptions: [], requiredBy: [{ name: 'a.v2' }] },
    ],
    outcomes: [{ subscription: 'a', change: 'upgrade', operator: { name: 'a.v2' } }],
  });
});

test('a bundle whose skipRange covers itself is no upgrade', async () => {
  const entries = [bundle('a.v1', [], { skipRange: '>=0.1.0' })];
  expect(await run({ entries, subscriptions: [from('a.v1')] })).toMatchObject({
    install: [{ name: 'a.v1', alreadyInstalled: true }],
    outcomes: [{ change: 'none', heldBack: undefined }],
  });
});

test('a dependency comes from its default channel, in whatever order entries come', async () => {
  const inChannel = (name: string, channel: string) =>
    bundle(name, [], { channel, defaultChannel: 'v3' });
  const entries = [
    bundle('a.v1', [needs('b')]),
    inChannel('b.v4', 'beta'),
    inChannel('b.v3', 'v3'),
  ];
  for (const order of [entries, entries.toReversed()]) {
    expect(summary(await run({ entries: order, subscriptions: ['a'] }))).toEqual(['a.v1', 'b.v3']);
  }
});
