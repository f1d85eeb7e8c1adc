import { ANNOTATIONS, MANAGED } from '@olm-ts/api';
import { expect, test } from 'vitest';
import { brokenFrom, successionOf } from './succession.ts';
import { bundle, run, summary } from './testing/catalogs.ts';

const PLANNED = {
  labels: MANAGED,
  annotations: { [ANNOTATIONS.properties]: JSON.stringify(bundle('a.v1')) },
};

/** `2>1` is version 2, which replaces 1. A `!` marks one that is Replacing. The last is the youngest. */
const csvs = (text, marks = {}) =>
  text.split(' ').map((word, index) => {
    const [name, replaces] = word.replace('!', '').split('>');
    return {
      metadata: { name, creationTimestamp: `2026-01-0${index + 1}`, ...marks },
      spec: { version: `${name}.0.0`, replaces },
      status: { phase: word.includes('!') ? 'Replacing' : 'Succeeded' },
    };
  });
const chainsOf = (list) =>
  successionOf(list)
    .map((chain) => chain.map(({ metadata }) => metadata.name).join(''))
    .sort();

test.each([
  ['a chain', '1 2>1 3>2', {}, ['321']],
  ['a pair that name each other', '2>1 1>2', {}, ['12']],
  ['a cycle of three', '1>3 3>2 2>1', {}, ['213']],
  ['one that names itself', '1>1', {}, ['1']],
  ['strangers made by hand', '1 2', {}, ['1', '2']],
  ['a fork made by hand', '1 2>1 3>1', {}, ['21', '31']],
  ['a planned fork', '1! 2>1 3>1', PLANNED, ['321']],
  ['a chain whose middle was deleted', '1! 3>2', PLANNED, ['31']],
  ['a rollback whose middle was deleted', '2! 1>3', PLANNED, ['12']],
  ['an old version that a backup brought back', '3>2 1', PLANNED, ['31']],
])('succession in %s', (_, text, marks, want) => {
  expect(chainsOf(csvs(text, marks))).toEqual(want);
});

test('however four planned CSVs name each other, they form one chain, in any order', () => {
  for (let links = 0; links < 5 ** 4; links++) {
    const words = [1, 2, 3, 4].map((name) => `${name}>${Math.floor(links / 5 ** (name - 1)) % 5}`);
    const list = csvs(words.join(' '), PLANNED);
    const chains = chainsOf(list);
    expect(chains.map((chain) => [...chain].sort().join(''))).toEqual(['1234']);
    expect(chainsOf(list.toReversed())).toEqual(chains);
  }
});

const lacking = (kind) => ({ requirementStatus: [{ kind, status: 'NotPresent' }] });

test.each([
  ['Installing', 'InstallWaiting', {}, undefined],
  ['Failed', 'InstallCheckFailed', {}, 0],
  ['Failed', 'InstallComponentFailed', {}, 31_000],
  ['Failed', 'NoOperatorGroup', {}, undefined],
  ['Pending', 'OperatorConditionNotUpgradeable', {}, undefined],
  ['Pending', 'RequirementsNotMet', lacking('ServiceAccount'), 31_000],
  ['Pending', 'RequirementsNotMet', lacking('APIService'), 301_000],
])('%# when a CSV that is %s with %s counts as broken', (phase, reason, more, want) => {
  const status = { phase, reason, lastTransitionTime: new Date(1000).toISOString(), ...more };
  expect(brokenFrom({ status })).toBe(want);
});

const [v1, v2] = [bundle('a.v1'), bundle('a.v2', [], { replaces: 'a.v1' })];
const fix = (edges) => [v1, v2, bundle('a.v3', [], edges)];
const REPLACES = fix({ replaces: 'a.v2' });
const SKIPS = fix({ replaces: 'a.v1', skips: ['a.v2'] });
const RANGE = fix({ replaces: 'a.v2', skipRange: '<3.0.0' });
const WITHDRAWN = [v1, bundle('a.v1.0.1', [], { replaces: 'a.v1' })];
const broken = { installedCSV: 'a.v2', takingOverFrom: [v1] };
const rolling = { ...broken, hold: true };
const refused = { installedCSV: 'a.v1', refused: ['a.v2'] };
const resolveAt = (entries, request) =>
  run({
    entries,
    installed: [request.installedCSV === 'a.v1' ? v1 : v2],
    subscriptions: [{ package: 'a', forwardOnly: true, ...request }],
  });

test.each([
  ['replaces a broken version', REPLACES, broken, ['a.v3']],
  ['replaces what a withdrawn version did', WITHDRAWN, broken, ['a.v1.0.1']],
  ['replaces a version that is rolling out', REPLACES, rolling, []],
  ['skips a version that is rolling out', SKIPS, rolling, ['a.v3']],
  ['covers both that and the one before', RANGE, rolling, ['a.v3']],
  ['covers only that', fix({ replaces: 'a.v2', skipRange: '>=2.0.0 <3.0.0' }), rolling, []],
  ['replaces a refused version', REPLACES, refused, ['a.v3']],
  ['does so outside the range', REPLACES, { ...refused, version: '<3' }, ['a.v2']],
])('an entry that %s', async (_, entries, request, want) => {
  expect(summary(await resolveAt(entries, request))).toEqual(want);
});

test('a selection names the refused versions that it bypasses', async () => {
  expect(await resolveAt(REPLACES, refused)).toMatchObject({
    install: [{ replaces: 'a.v1', bypasses: ['a.v2'] }],
  });
});

test.each([
  ['a newer island', [bundle('a.v3')], {}, /to a.v3 .*spec.version to 3.0.0/],
  ['an older channel', [v1], {}, /to a.v1 .*spec.version to 1.0.0/],
  ['an island outside the range', [bundle('a.v3')], { version: '2.x' }, /^$/],
  ['the head', [v1, v2], {}, /^$/],
])('what is out of reach with %s', async (_, entries, request, says) => {
  const { outcomes } = await resolveAt(entries, { installedCSV: 'a.v2', ...request });
  expect(outcomes[0].unreachable ?? '').toMatch(says);
});

test('an exact version that no edge leads to is a jump', async () => {
  const request = { installedCSV: 'a.v2', version: '3.0.0' };
  expect(await resolveAt([bundle('a.v3')], request)).toMatchObject({ install: [{ jump: true }] });
  expect((await resolveAt(REPLACES, request)).install[0].jump).toBeUndefined();
});
