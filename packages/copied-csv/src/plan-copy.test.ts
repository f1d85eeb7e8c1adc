import type { ClusterServiceVersion } from '@olm-ts/api';
import { expect, test } from 'vitest';
import { copyOf } from './copy-of.ts';
import { admissionRecord, fingerprintOf } from './fingerprint.ts';
import { phaseDelayMs } from './plan-copies.ts';
import { planCopy, type CopySlot, type CopySource } from './plan-copy.ts';
import { copyTargets } from './settings.ts';
import { original } from './testing/original.ts';

function copyWith(edit: (copy: ClusterServiceVersion) => unknown = () => undefined) {
  const copy = copyOf(original(), 'a');
  edit(copy);
  return fingerprintOf(copy);
}

const wanted = fingerprintOf(copyOf(original(), 'elsewhere'));
const current = copyWith();
const renamed = copyWith((copy) => (copy.spec.displayName = 'Edited'));
const failed = copyWith((copy) => (copy.status!.phase = 'Failed'));
const older = copyWith((copy) => (copy.status!.lastUpdateTime = '2020-01-01T00:00:00Z'));
const full = copyWith((copy) =>
  Object.assign(copy, { spec: original().spec, status: { ...original().status, ...copy.status } }),
);
const foreign = copyWith((copy) => (copy.metadata.labels = { 'olm.copiedFrom': 'other' }));
const elsewhere = new Set(['b']);

test.each<[string, Partial<CopySource>, Partial<CopySlot>, string[]]>([
  ['a new copy costs two writes', {}, {}, ['create', 'status']],
  ['a settled copy costs none', {}, { copy: current }, []],
  ['an edited spec is restored', {}, { copy: renamed }, ['update']],
  ['another phase is corrected', {}, { copy: failed }, ['status']],
  ['a full copy is slimmed in place', {}, { copy: full }, ['update', 'status']],
  ['a flap back to the same phase is not written', {}, { copy: older }, []],
  ['an edited time is restored', {}, { copy: older, edited: true }, ['status']],
  ['a passing phase makes no copy', { passing: true }, {}, []],
  ['a passing phase is not written', { passing: true }, { copy: failed }, []],
  ['a paused original makes no copy', { wanted: undefined }, {}, []],
  ['a paused original keeps its copies', { wanted: undefined }, { copy: failed }, []],
  ['a copy out of scope goes', { targets: elsewhere }, { copy: current }, ['delete']],
  [
    'it goes while paused too',
    { targets: elsewhere, wanted: undefined },
    { copy: current },
    ['delete'],
  ],
  ["the operator's own namespace gets none", {}, { namespace: 'ops' }, []],
  ['a closed place is skipped', {}, { closed: true }, []],
  ["another original's copy is left alone", { targets: elsewhere }, { copy: foreign }, []],
])('%s', (_, source, slot, writes) => {
  expect(
    planCopy({ origin: 'ops', targets: 'all', wanted, ...source }, { namespace: 'a', ...slot }),
  ).toEqual(writes);
});

test('what admission changed is not an edit, until either side changes', () => {
  const mutate = (copy: ClusterServiceVersion) => (copy.metadata.labels!.injected = 'yes');
  const record = (copy: ClusterServiceVersion) => {
    mutate(copy);
    Object.assign(copy.metadata.annotations!, admissionRecord(wanted, copyWith(mutate)));
  };
  const plan = (source: typeof wanted, copy: typeof wanted) =>
    planCopy({ origin: 'ops', targets: 'all', wanted: source }, { namespace: 'a', copy });
  expect(plan(wanted, copyWith(record))).toEqual([]);
  expect(plan(renamed, copyWith(record))).toEqual(['update']);
  expect(
    plan(
      wanted,
      copyWith((copy) => [record(copy), (copy.spec.version = '9')]),
    ),
  ).toEqual(['update']);
});

test.each([
  [undefined, 0, Infinity],
  ['Succeeded', 0, 0],
  ['Failed', 4, 6000],
  ['Pending', 10, 0],
  ['Installing', 60, 60_000],
  ['Replacing', 600, 0],
])('phase %s, %i s old, is copied in %d ms', (phase, age, delay) => {
  const status = { phase, lastTransitionTime: new Date(0).toISOString() };
  expect(phaseDelayMs(status, new Date(age * 1000))).toBe(delay);
});

test('disabling affects only global operators, outside protected namespaces', () => {
  const options = { disabled: true, protectedNamespaces: ['shared'] };
  expect(copyTargets('all', options)).toEqual(new Set(['shared']));
  expect(copyTargets(['a'], options)).toEqual(new Set(['a']));
  expect(copyTargets('all', { ...options, disabled: false })).toBe('all');
});
