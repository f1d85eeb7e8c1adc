import { expect, test } from 'vitest';
import {
  bundle,
  chain,
  constraint,
  needs,
  needsApi,
  provides,
  run,
  summary,
  type Scenario,
} from './testing/catalogs.ts';

async function groupsOf(scenario: Scenario) {
  const { groups } = await run(scenario);
  return Object.fromEntries(
    groups.map((group) => [[...group.unmanaged, ...group.subscriptions].join('+'), summary(group)]),
  );
}

const twoHeads = [bundle('x.v1', [provides('X')]), bundle('x.v2')];

test.each<[string, Scenario, object]>([
  [
    'a Subscription to a missing package fails alone',
    { entries: [bundle('a.v1'), bundle('c.v1')], subscriptions: ['a', 'b', 'c'] },
    { a: ['a.v1'], b: 'conflict', c: ['c.v1'] },
  ],
  [
    'a shared dependency ties',
    {
      entries: [bundle('a.v1', [needs('x')]), bundle('b.v1', [needs('x')]), bundle('x.v1')],
      subscriptions: ['a', 'b'],
    },
    { 'a+b': ['a.v1', 'b.v1', 'x.v1'] },
  ],
  [
    'a shared API ties',
    {
      entries: [bundle('a.v1', [provides('X')]), bundle('b.v1', [provides('X')])],
      subscriptions: ['a', 'b'],
    },
    { 'a+b': 'conflict' },
  ],
  [
    'what only replaced versions shared does not tie',
    {
      entries: [...chain('a', [[provides('X')], []]), ...chain('b', [[needsApi('X')], []])],
      subscriptions: ['a', 'b'],
    },
    { a: ['a.v2'], b: ['b.v2'] },
  ],
  [
    'an API that is given up ties until the upgrade is installed',
    {
      entries: [...chain('a', [[provides('X')], []]), bundle('b.v1', [provides('X')])],
      subscriptions: [{ package: 'a', installedCSV: 'a.v1' }, 'b'],
    },
    { 'a+b': ['a.v2', 'b.v1'] },
  ],
  [
    'a requirement that is given up ties until the upgrade is installed',
    {
      entries: [...chain('a', [[needs('b', '1.0.0')], []]), ...chain('b', [[], []])],
      subscriptions: [
        { package: 'a', installedCSV: 'a.v1' },
        { package: 'b', installedCSV: 'b.v1' },
      ],
    },
    { 'a+b': ['a.v2', 'b.v2'] },
  ],
  [
    'a dependency is not installed behind its own failed Subscription',
    {
      entries: [bundle('a.v1', [needs('b')]), bundle('b.v1')],
      subscriptions: ['a', { package: 'b', channel: 'typo' }],
    },
    { 'a+b': 'conflict' },
  ],
  [
    'an unmanaged CSV that cannot stay blocks nobody else',
    {
      entries: [bundle('a.v1')],
      installed: [bundle('y.v1'), bundle('z.v1', [needs('absent')])],
      subscriptions: ['a'],
    },
    { 'z.v1': 'conflict', a: ['a.v1'] },
  ],
  [
    'a broken channel fails only those that reach it',
    {
      entries: [...twoHeads, bundle('a.v1'), bundle('b.v1', [needsApi('X')])],
      subscriptions: ['a', 'b', 'x'],
    },
    { a: ['a.v1'], b: 'BROKEN_CHANNEL', x: 'BROKEN_CHANNEL' },
  ],
  [
    'a cycle breaks a channel',
    {
      entries: [
        bundle('a.v3', [], { replaces: 'a.v2' }),
        bundle('a.v2', [], { replaces: 'a.v1' }),
        bundle('a.v1', [], { replaces: 'a.v2' }),
      ],
      subscriptions: ['a'],
    },
    { a: 'BROKEN_CHANNEL' },
  ],
  [
    'a bad constraint fails only where its bundle would be chosen',
    {
      entries: [...chain('a', [[constraint({})], []]), ...chain('b', [[], [constraint({})]])],
      subscriptions: ['a', 'b'],
    },
    { a: ['a.v2'], b: 'INVALID_PROPERTIES' },
  ],
])('%s', async (_, scenario, want) => {
  expect(await groupsOf(scenario)).toEqual(want);
});

const catalogs = (downPriority: number) => [
  {
    name: 'main',
    entries: [
      bundle('alone.v1'),
      bundle('near.v1', [needs('own')]),
      ...chain('own', [[], []]),
      bundle('far.v1', [needs('other')]),
      ...chain('blocked', [[], [needs('absent')]]),
    ],
  },
  { name: 'second', entries: [bundle('other.v1')] },
  { name: 'down', priority: downPriority, entries: [], unavailable: 'connection refused' },
];
const WAITS = 'CATALOG_UNAVAILABLE';

test.each<[string, number, Scenario['subscriptions'][number], string[] | string]>([
  [
    'a package without dependencies installs',
    9,
    { package: 'alone', source: 'main' },
    ['alone.v1'],
  ],
  [
    'a dependency from the same catalog installs',
    9,
    { package: 'near', source: 'main' },
    ['near.v1', 'own.v2'],
  ],
  [
    'a dependency from a better catalog installs',
    -1,
    { package: 'far', source: 'main' },
    ['far.v1', 'other.v1'],
  ],
  ['a dependency from a worse catalog waits', 9, { package: 'far', source: 'main' }, WAITS],
  ['an older version is not settled for', -1, { package: 'blocked', source: 'main' }, WAITS],
  ['its own Subscription waits', -1, { package: 'x', source: 'down' }, WAITS],
])('while a catalog is unavailable, %s', async (_, priority, subscription, want) => {
  const result = await run({ catalogs: catalogs(priority), subscriptions: [subscription] });
  expect(summary(result)).toEqual(want);
  if (!result.ok) {
    expect(result.message).toBe('error using catalogsource apps/down: connection refused');
  }
});

test('an unavailable catalog is not blamed for a conflict that it could not end', async () => {
  const result = await run({
    catalogs: [{ name: 'main', entries: [bundle('a.v1', [needs('b', '2.0.0')])] }, catalogs(0)[2]!],
    installed: [bundle('b.v1')],
    subscriptions: [{ package: 'a', source: 'main' }],
  });
  expect(summary(result)).toBe('conflict');
});
