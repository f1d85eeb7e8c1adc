import type { ClusterServiceVersion, OperatorGroup } from '@olm-ts/api';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { admit, affectsAdmission, reachOf } from './admission.ts';
import { prunedApis } from './provided-apis.ts';
import { widgetOwner, group, WIDGET } from './testing/objects.ts';

const CONFLICT = 'InterOperatorGroupOwnerConflict';
const STATIC = 'CannotModifyStaticOperatorGroupProvidedAPIs';
const FIXED = { staticProvidedAPIs: true };
const only = (...targetNamespaces: string[]) => ({ targetNamespaces });

function decide(
  candidate: ClusterServiceVersion,
  groups: OperatorGroup[],
  others: ClusterServiceVersion[] = [],
) {
  const listCsvs = (namespace: string) =>
    [candidate, ...others].filter(({ metadata }) => metadata.namespace === namespace);
  return admit(candidate, candidate.metadata.namespace, {
    groups,
    listNamespaces: () => [],
    listCsvs,
  });
}

test.each<[string, OperatorGroup[], string | undefined, string[]?]>([
  ['no group', [group('other')], 'NoOperatorGroup'],
  ['two groups', [group('ops'), group('ops')], 'TooManyOperatorGroups'],
  ['a listed API proceeds', [group('ops', {}, WIDGET)], undefined],
  ['an unlisted API is added', [group('ops', {}, 'A.v1.b')], undefined, ['A.v1.b', WIDGET]],
  ['a static group cannot add one', [group('ops', FIXED)], STATIC],
  ['a global group intersects all', [group('ops'), group('x', only('x'), WIDGET)], CONFLICT],
  ['shared targets intersect', [group('ops', only('a')), group('x', only('a'), WIDGET)], CONFLICT],
  ['own namespaces count', [group('ops', only('a')), group('x', only('ops'), WIDGET)], CONFLICT],
  [
    'disjoint groups do not',
    [group('ops', only('a')), group('x', only('b'), WIDGET)],
    undefined,
    [WIDGET],
  ],
  [
    'another version of the kind conflicts',
    [group('ops'), group('x', {}, 'Widget.v2.example.test')],
    CONFLICT,
  ],
  ['a static group is in conflict too', [group('ops', FIXED), group('x', {}, WIDGET)], CONFLICT],
  [
    'a reservation takes a listed API away',
    [group('ops', {}, WIDGET), group('x', FIXED, WIDGET)],
    CONFLICT,
    [],
  ],
  [
    'a static group cannot give one up',
    [group('ops', FIXED, WIDGET), group('a', FIXED, WIDGET)],
    STATIC,
  ],
])('%s', (_, groups, reason, providedApis) => {
  const admission = decide(widgetOwner('ops'), groups);
  expect(admission.ok ? undefined : admission.reason).toBe(reason);
  expect(admission.providedApis).toEqual(providedApis);
  expect(!admission.ok && admission.removeDeployments).toBe(
    reason === CONFLICT || reason === STATIC,
  );
});

test('the group that widens loses the API, even if its operator is older', () => {
  const groups = [group('a', only('a', 'b'), WIDGET), group('b', only('b'), WIDGET)];
  const widened = widgetOwner('a', { runningFor: 'a', created: '2020-01-01T00:00:00Z' });
  const incumbent = widgetOwner('b', { runningFor: 'b', created: '2024-01-01T00:00:00Z' });
  expect(decide(incumbent, groups, [widened]).ok).toBe(true);
  expect(decide(widened, groups, [incumbent])).toMatchObject({
    reason: CONFLICT,
    providedApis: [],
  });
});

test('two versions of a kind that already run side by side are left running', () => {
  const groups = [group('a', {}, WIDGET), group('b', {}, 'Widget.v2.example.test')];
  const [first, second] = [
    widgetOwner('a', { runningFor: '' }),
    widgetOwner('b', { runningFor: '', version: 'v2' }),
  ];
  expect([decide(first, groups, [second]).ok, decide(second, groups, [first]).ok]).toEqual([
    true,
    true,
  ]);
});

test('of any global groups that list one API, exactly one keeps it', () => {
  const claimant = fc.record({
    isStatic: fc.boolean(),
    runningFor: fc.constantFrom(undefined, '', 'elsewhere'),
    created: fc.constantFrom('2020-01-01T00:00:00Z', '2024-01-01T00:00:00Z'),
  });
  fc.assert(
    fc.property(fc.array(claimant, { minLength: 1, maxLength: 5 }), (claimants) => {
      const groups = claimants.map(({ isStatic }, i) =>
        group(`n${i}`, isStatic ? FIXED : {}, WIDGET),
      );
      const csvs = claimants.map((each, i) => widgetOwner(`n${i}`, each));
      expect(csvs.filter((each) => decide(each, groups, csvs).ok)).toHaveLength(1);
    }),
    { seed: 1 },
  );
});

test('APIs that no CSV provides are pruned, except from a static group', () => {
  const listed = `Gone.v1.example.test, ${WIDGET}`;
  expect(prunedApis(group('ops', {}, listed), [widgetOwner('ops')])).toEqual([WIDGET]);
  expect(prunedApis(group('ops', FIXED, listed), [])).toEqual(['Gone.v1.example.test', WIDGET]);
});

test.each<[string, OperatorGroup[], object]>([
  ['its targets when admitted', [group('ops')], { targets: 'all', frozen: false }],
  [
    'no more than targets it does not support',
    [group('ops', only('a'))],
    { targets: ['a'], frozen: true },
  ],
  ['what it had when its group is missing', [], { targets: 'all', frozen: true }],
  [
    'nothing when nothing is selected',
    [group('ops', { selector: { matchLabels: { a: 'b' } } })],
    { targets: [], frozen: true },
  ],
  [
    'nothing in a conflict',
    [group('ops'), group('x', FIXED, WIDGET)],
    { targets: [], frozen: true },
  ],
])('a global operator reaches %s', (_, groups, reach) => {
  const running = widgetOwner('ops', { runningFor: '', modes: ['AllNamespaces'] });
  expect(reachOf(running, decide(running, groups))).toEqual(reach);
});

test.each([
  ['new targets', group('ops', { targetNamespaces: ['a'] }), true],
  ['a newly listed API', group('ops', {}, WIDGET), true],
  ['deletion', undefined, true],
  [
    'a label',
    { ...group('ops'), metadata: { ...group('ops').metadata, labels: { a: 'b' } } },
    false,
  ],
])("whether a group's %s affects admission", (_, current, want) => {
  expect(affectsAdmission(current, group('ops'))).toBe(want);
});
