import { expect, test } from 'vitest';
import { groupStatus, relabelledTargets, targetLabelChanges } from './group-status.ts';
import { group } from './testing/objects.ts';

const NOW = new Date('2026-01-02T00:00:00Z');
const HEALTHY = { targets: ['a', 'b'], groupsInNamespace: 1, account: undefined };

test('a settled status stays as it is, in any order', () => {
  const status = { namespaces: ['b', 'a'], lastUpdated: '2020-01-01T00:00:00Z' };
  expect(groupStatus({ ...group('ops'), status }, HEALTHY, NOW)).toEqual(status);
});

test('a global group that comes to match nothing says so', () => {
  const status = { namespaces: [''], lastUpdated: '2020-01-01T00:00:00Z' };
  expect(groupStatus({ ...group('ops'), status }, { ...HEALTHY, targets: [] }, NOW)).toEqual({
    namespaces: [],
    lastUpdated: '2026-01-02T00:00:00Z',
  });
});

test('conditions last as long as their problems', () => {
  const scoped = group('ops', { serviceAccountName: 'installer' });
  const status = groupStatus(scoped, { ...HEALTHY, groupsInNamespace: 2 }, NOW);
  expect(status.conditions?.map(({ reason }) => reason)).toEqual([
    'MultipleOperatorGroupsFound',
    'ServiceAccountNotFound',
  ]);

  const account = {
    apiVersion: 'v1',
    kind: 'ServiceAccount',
    metadata: { name: 'installer', uid: '1' },
  };
  const mended = groupStatus({ ...scoped, status }, { ...HEALTHY, account }, NOW);
  expect(mended).toMatchObject({ conditions: undefined, serviceAccountRef: { name: 'installer' } });
});

test('a namespace gains and loses only group labels', () => {
  const labels = { team: 'x', 'olm.operatorgroup.uid/uid-a': '', 'olm.operatorgroup.uid/old': '' };
  expect(targetLabelChanges(labels, [group('a'), group('b')])).toEqual({
    'olm.operatorgroup.uid/uid-b': '',
    'olm.operatorgroup.uid/old': null,
  });
});

const serving = (namespaces, uid = '1') => ({ metadata: { uid }, status: { namespaces } });

test.each([
  ['those that came or went', serving(['a', 'b']), serving(['b', 'c']), ['a', 'c']],
  ['all of a group that was made anew', serving(['a'], '2'), serving(['a']), ['a']],
  ['all of a deleted group', undefined, serving(['a']), ['a']],
  ['none for a global group', serving(['']), undefined, []],
])('the targets to relabel are %s', (_, current, previous, want) => {
  expect(new Set(relabelledTargets(current, previous))).toEqual(new Set(want));
});
