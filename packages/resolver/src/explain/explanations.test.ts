import { expect, test } from 'vitest';
import {
  bundle,
  chain,
  constraint,
  DEPRECATED,
  gvk,
  needs,
  provides,
  run,
  type Scenario,
} from '../testing/catalogs.ts';

const one = [bundle('a.v1')];
const REFERENCED = 'referenced by subscription a, subscription a exists';

test.each<[string, Scenario, people: string, olm: string]>([
  [
    'an API that an unmanaged CSV provides',
    {
      entries: [bundle('a.v1', [provides('X')])],
      installed: [bundle('z.v1', [provides('X')])],
      subscriptions: ['a'],
    },
    'z.v1 is installed, and no Subscription manages it. Subscription a (channel stable) needs a.v1. ' +
      'Only one operator may provide X (example.com/v1), but z.v1 (installed) and a.v1 do. ' +
      'To resolve this, delete ClusterServiceVersion z.v1, or give Subscription a another channel or version.',
    'clusterserviceversion z.v1 exists and is not referenced by a subscription, subscription a exists, ' +
      'subscription a requires main/olm/stable/a.v1, @existing/apps//z.v1 and main/olm/stable/a.v1 ' +
      'provide X (example.com/v1), there can be only one provider of X (example.com/v1)',
  ],
  [
    'a missing dependency of every version',
    { entries: chain('a', [[needs('b', '1.x')], [needs('b', '2.x')]]), subscriptions: ['a'] },
    'a.v2 and a.v1 require package b 2.x or 1.x, which no catalog offers.',
    'subscription a requires at least one of main/olm/stable/a.v2 or main/olm/stable/a.v1, ' +
      'bundle a.v2 requires an operator with package: b and with version in range: 2.x',
  ],
  [
    "a constraint's own message",
    {
      entries: [bundle('a.v1', [constraint({ gvk: gvk('X'), failureMessage: 'Install x' })])],
      subscriptions: ['a'],
    },
    'a.v1 requires the API X (example.com/v1) ("Install x")',
    'providing an API with group: example.com, version: v1, kind: X and message: "Install x"',
  ],
  [
    'two channels of one package',
    {
      entries: [...one, bundle('a.v2', [], { channel: 'beta' })],
      subscriptions: [
        { package: 'a', channel: 'stable' },
        { package: 'a', channel: 'beta' },
      ],
    },
    'Subscription a-2 (channel beta) needs a.v2. Only one bundle of package a may be installed',
    'main/olm/beta/a.v2 and main/olm/stable/a.v1 originate from package a, there can be only one operator from package a',
  ],
  [
    'a deprecated bundle',
    { entries: [bundle('a.v1', [DEPRECATED])], subscriptions: ['a'] },
    'a.v1 is marked olm.deprecated',
    'bundle main/olm/stable/a.v1 is deprecated',
  ],
  [
    'a missing catalog',
    { entries: one, subscriptions: [{ package: 'a', source: 'x', sourceNamespace: 'y' }] },
    'set its source to olm/main.',
    `no operators found from catalog x in namespace y ${REFERENCED}`,
  ],
  [
    'a missing package',
    { entries: [bundle('a-operator.v1'), bundle('b.v1')], subscriptions: ['a'] },
    'set its package name to a-operator.',
    `no operators found in package a in the catalog ${REFERENCED}`,
  ],
  [
    'a missing channel',
    { entries: one, subscriptions: [{ package: 'a', channel: 'x' }] },
    'set its channel to stable.',
    `no operators found in channel x of package a in the catalog ${REFERENCED}`,
  ],
  [
    'a missing startingCSV',
    { entries: one, subscriptions: [{ package: 'a', channel: 'stable', startingCSV: 'x' }] },
    'set its startingCSV to a.v1.',
    `no operators found with name x in channel stable of package a in the catalog ${REFERENCED}`,
  ],
])('explains %s', async (_, scenario, people, olm) => {
  expect(await run(scenario)).toMatchObject({
    reason: 'ConstraintsNotSatisfiable',
    message: expect.stringContaining(people),
    olmMessage: expect.stringContaining(olm),
  });
});

test('says why an upgrade is held back', async () => {
  const entries = [...chain('a', [[], []]), bundle('b.v1', [needs('a', '1.0.0')])];
  const result = await run({
    entries,
    subscriptions: [{ package: 'a', installedCSV: 'a.v1' }, 'b'],
  });
  expect(result.ok && result.outcomes[0]?.heldBack?.message).toBe(
    'a.v2 is held back. Subscription b (channel stable) needs b.v1. b.v1 requires package a 1.0.0, ' +
      'offered by a.v1 (installed). Only one bundle of package a may be installed, from one ' +
      'channel and catalog. To resolve this, give Subscription b another channel or version.',
  );
});

test('keeps the account of a long chain short, and ends it with the cause', async () => {
  const entries = Array.from({ length: 100 }, (_, i) => bundle(`p${i}.v1`, [needs(`p${i + 1}`)]));
  const result = await run({ entries, subscriptions: ['p0'] });
  expect(!result.ok && result.message).toMatch(
    /^.{0,400}p99.v1 requires package p100 >=0.0.0, which no/,
  );
});
