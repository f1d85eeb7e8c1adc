import { parseVersion } from '@olm-ts/api';
import fc from 'fast-check';
import semver from 'semver';
import { describe, expect, test } from 'vitest';
import { chooseBundle, parseVersionConstraint, unmetDependencies } from './index.ts';

describe('a version constraint', () => {
  test.each([
    ['1.2.3', '1.2.3 1.2.3+4', '1.2.4 1.2.3-rc.1'],
    ['1.2.3+4', '1.2.3+4', '1.2.3 1.2.3+5'],
    ['v1.2', '1.2.0 1.2.9', '1.3.0'],
    ['*', '0.0.1 9.0.0', '1.0.0-rc.1'],
    ['>=1.11, <1.13', '1.11.0 1.12.9', '1.10.9 1.13.0'],
    ['=> 1.2 =< 2.x', '1.2.0 2.9.9', '3.0.0'],
    ['>1.2', '1.3.0', '1.2.9'],
    ['>1, !=2.1.x || ~0.3', '2.0.0 2.2.0 0.3.7', '1.9.0 2.1.4 0.4.0'],
    ['~>1.2.3', '1.2.9', '1.2.2 1.3.0'],
    ['~0.0.0', '5.0.0', '5.0.0-a'],
    ['^0.0', '0.0.9', '0.1.0'],
    ['^0.0.3', '0.0.3', '0.0.4'],
    ['>=1.0.0-0 <2', '1.0.0-rc.1 1.5.0-beta', '2.0.0'],
  ])('%s admits %s, and not %s', (text, admitted, refused) => {
    const includes = (version) => parseVersionConstraint(text).includes(parseVersion(version));
    expect(admitted.split(' ').filter((each) => !includes(each))).toEqual([]);
    expect(refused.split(' ').filter(includes)).toEqual([]);
  });

  test.each(['', '1.2.3.4', '>= ', '1 ||', '1,', '01', 'latest', '1'.repeat(300)])(
    '%j is none',
    (text) => expect(parseVersionConstraint(text)).toBeUndefined(),
  );

  test("agrees with npm's on the grammar that they share", () => {
    const numbers = (minLength) =>
      fc.array(fc.nat(2), { minLength, maxLength: 3 }).map((it) => it.join('.'));
    const comparison = fc
      .tuple(fc.constantFrom('', '=', '>', '<', '>=', '<=', '~', '^'), numbers(1))
      .map((parts) => parts.join(''))
      .filter((each) => each !== '~0.0.0');
    const all = fc.array(comparison, { minLength: 1, maxLength: 2 }).map((it) => it.join(' '));
    const range = fc.array(all, { minLength: 1, maxLength: 2 }).map((it) => it.join(' || '));
    const agrees = (text, version) =>
      parseVersionConstraint(text).includes(parseVersion(version)) ===
      semver.satisfies(version, text);
    fc.assert(fc.property(range, numbers(3), agrees), { seed: 18, numRuns: 2000 });
  });
});

const entry = (version, more = {}) => ({
  ...{ name: `p.v${version}`, package: 'p', channel: 'stable', defaultChannel: 'stable' },
  ...{ version, properties: [], ...more },
});
const deprecated = { deprecations: { bundle: 'Old.' } };
const installed = { name: 'p.v1.0.0', version: '1.0.0' };
const GRAPH = [
  entry('1.0.0'),
  entry('1.1.0', { replaces: 'p.v1.0.0' }),
  entry('1.2.0', { skipRange: '>=1.0.0 <1.2.0' }),
  entry('2.0.0', { replaces: 'p.v1.2.0', channel: 'fast' }),
];

test.each([
  ['the highest of all channels', {}, [GRAPH], 'a 2.0.0'],
  ['the highest of a channel', { channels: ['stable'] }, [GRAPH], 'a 1.2.0'],
  ['the highest successor', { installed }, [GRAPH], 'a 1.2.0'],
  ['the installed version', { installed, version: '1.0' }, [GRAPH], 'a 1.0.0'],
  [
    'any, if SelfCertified',
    { installed, upgradeConstraintPolicy: 'SelfCertified' },
    [GRAPH],
    'a 2.0.0',
  ],
  ['what is admitted', { admits: (it) => it.version < '1.2' }, [GRAPH], 'a 1.1.0'],
  ['an undeprecated one', {}, [[entry('1.0.0'), entry('2.0.0', deprecated)]], 'a 1.0.0'],
  [
    'the latest release',
    {},
    [['1.0.0+9', '1.0.0+10', '1.0.0'].map((it) => entry(it))],
    'a 1.0.0+10',
  ],
  ['by priority, not by version', {}, [GRAPH, [entry('0.1.0')]], 'b 0.1.0'],
  ['by deprecation before priority', {}, [GRAPH, [entry('3.0.0', deprecated)]], 'a 2.0.0'],
])('chooses %s', (_, request, contents, want) => {
  const catalogs = contents.map((entries, priority) => ({
    name: 'ab'[priority],
    priority,
    entries,
  }));
  const { catalog, entry } = chooseBundle({ packageName: 'p', ...request }, catalogs);
  expect(`${catalog.name} ${entry.version}`).toBe(want);
});

test.each([
  [{}, 'found bundles for package "p" in multiple catalogs with the same priority [a b]'],
  [{ channels: ['x', 'y'] }, 'no bundles found for package "p" in channels [x y]'],
  [
    { installed, version: '2.0.0' },
    'error upgrading from currently installed version "1.0.0": no bundles found for package "p" matching version "2.0.0"',
  ],
])("fails for %j in upstream's words", (request, message) => {
  const catalogs = ['b', 'a'].map((name) => ({ name, entries: GRAPH }));
  expect(chooseBundle({ packageName: 'p', ...request }, catalogs)).toMatchObject({ message });
});

test('names the dependencies that neither the cluster nor the bundle itself has', async () => {
  const api = (type, kind) => ({ type, value: { group: 'g', version: 'v1', kind } });
  const needs = (packageName, versionRange) => ({
    type: 'olm.package.required',
    value: { packageName, versionRange },
  });
  const properties = [
    api('olm.gvk', 'Own'),
    ...['Own', 'Served', 'Absent'].map((kind) => api('olm.gvk.required', kind)),
    needs('q', '>=1.0.0'),
    needs('q', '>=2.0.0'),
  ];
  const others = [entry('1.5.0', { package: 'q' })];
  const serves = ({ kind }) => kind === 'Served';
  expect(await unmetDependencies(entry('1.0.0', { properties }), others, serves)).toEqual([
    'the API Absent (g/v1)',
    'package q >=2.0.0',
  ]);
});
