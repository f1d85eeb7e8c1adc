import { expect, test } from 'vitest';
import type { SubscriptionRequest } from '../request.ts';
import { bundle, needs, run, summary } from '../testing/catalogs.ts';

const versions = ['1.0.0', '1.1.0', '1.1.1', '1.2.0', '2.0.0-rc.1'];
const entries = versions.map((version, index) =>
  bundle(`a.v${version}`, [], { replaces: `a.v${versions[index - 1]}` }),
);
const pinned = (version: string, installed?: string, rest?: Partial<SubscriptionRequest>) =>
  run({
    entries,
    subscriptions: [{ package: 'a', version, installedCSV: `a.v${installed}`, ...rest }],
  });

test.each<[string, string, string | undefined, string[] | string]>([
  ['installs the newest in range', '~1.1', undefined, ['a.v1.1.1']],
  ['includes pre-releases', '>=1', undefined, ['a.v2.0.0-rc.1']],
  ['upgrades along the graph', '^1', '1.0.0', ['a.v1.1.0']],
  ['stops at the edge', '<=1.1', '1.1.1', []],
  ['passes through versions below the range to reach it', '1.2.0', '1.0.0', ['a.v1.1.0']],
  ['does not set out for a version that is not there', '1.5.0', '1.0.0', []],
  ['rolls back to an exact older version', '1.0.0', '1.2.0', ['a.v1.0.0']],
  ['does not roll back to a range', '~1.0', '1.2.0', []],
  ['does not roll back to a missing version', '0.9.0', '1.2.0', 'conflict'],
  ['fails if nothing is in range', '3.x', undefined, 'conflict'],
  ['refuses what is no range', 'latest', undefined, 'INVALID_VERSION_RANGE'],
])('%s', async (_, version, installed, want) => {
  expect(summary(await pinned(version, installed))).toEqual(want);
});

test('says what lies beyond the range', async () => {
  expect(await pinned('~1.1', '1.1.1')).toMatchObject({
    outcomes: [
      {
        change: 'none',
        beyond: { name: 'a.v2.0.0-rc.1' },
        heldBack: { cause: 'version', operator: { name: 'a.v1.2.0' } },
        outOfRange: undefined,
      },
    ],
  });
});

test('says when the installed version cannot get into the range', async () => {
  expect(await pinned('~1.0', '1.2.0')).toMatchObject({
    outcomes: [
      { outOfRange: expect.stringContaining('one exact version and approve its plan: 1.0.0') },
    ],
  });
});

test('flags a rollback', async () => {
  expect(await pinned('=v1.0.0', '1.2.0')).toMatchObject({
    install: [{ rollback: true, replaces: 'a.v1.2.0' }],
    outcomes: [{ change: 'rollback' }],
  });
});

test('refuses a rollback that another operator forbids', async () => {
  const result = await run({
    entries,
    installed: [entries[3], bundle('b.v1', [needs('a', '>=1.2.0')])],
    subscriptions: [{ package: 'a', version: '1.0.0', installedCSV: 'a.v1.2.0' }],
  });
  expect(summary(result)).toBe('conflict');
});

test('takes a skipped bundle only if nothing else is in range', async () => {
  const skipping = [...entries.slice(0, 3), { ...entries[3]!, skips: ['a.v1.1.1'] }];
  const install = async (version: string) =>
    summary(await run({ entries: skipping, subscriptions: [{ package: 'a', version }] }));
  expect(await install('~1.1')).toEqual(['a.v1.1.0']);
  expect(await install('1.1.1')).toEqual(['a.v1.1.1']);
});

test('a hold does not stop a rollback', async () => {
  expect(summary(await pinned('1.0.0', '1.1.0', { hold: true }))).toEqual(['a.v1.0.0']);
});

test('a hold keeps the installed version and names the upgrade', async () => {
  expect(await pinned('', '1.0.0', { hold: true })).toMatchObject({
    install: [],
    outcomes: [{ change: 'none', heldBack: { cause: 'hold', operator: { name: 'a.v1.1.0' } } }],
  });
});
