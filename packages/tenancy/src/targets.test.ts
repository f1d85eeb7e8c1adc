import type { OperatorGroup } from '@olm-ts/api';
import { expect, test } from 'vitest';
import {
  annotatedTargets,
  memberAnnotations,
  selects,
  targetsOf,
  type Targets,
} from './targets.ts';
import { widgetOwner, group } from './testing/objects.ts';

const NAMESPACES = [
  { metadata: { name: 'b', labels: { team: 'x' } } },
  { metadata: { name: 'a', labels: { team: 'x' } } },
  { metadata: { name: 'c' } },
];
const TEAM_X = { matchLabels: { team: 'x' } };

test.each<[string, OperatorGroup['spec'], Targets]>([
  ['no spec is global', undefined, 'all'],
  ['an empty selector is global', { selector: { matchLabels: {} }, targetNamespaces: [] }, 'all'],
  ['a selector picks what matches', { selector: TEAM_X }, ['a', 'b']],
  [
    'a selector that matches nothing is not global',
    { selector: { matchLabels: { no: 'one' } } },
    [],
  ],
  [
    'an invalid selector picks nothing',
    { selector: { matchExpressions: [{ key: 'team', operator: 'Is' }] } },
    [],
  ],
  ['a list overrides a selector', { targetNamespaces: ['c'], selector: TEAM_X }, ['c']],
  ['a list may name missing namespaces', { targetNamespaces: ['z', 'a', 'z'] }, ['a', 'z']],
  ['an empty name is not global', { targetNamespaces: [''] }, []],
])('%s', (_, spec, want) => {
  expect(targetsOf({ spec }, () => NAMESPACES)).toEqual(want);
  for (const namespace of NAMESPACES) {
    expect(selects({ spec }, namespace)).toBe(
      want === 'all' || want.includes(namespace.metadata.name),
    );
  }
});

test.each<[Targets, string | undefined]>([
  ['all', ''],
  [['a', 'b'], 'a,b'],
  [[], undefined],
])('targets %j are annotated as %j, and read back', (targets, text) => {
  const annotations = memberAnnotations(
    widgetOwner('ops', { runningFor: '' }),
    group('ops'),
    targets,
  );
  expect(annotations).toEqual({
    'olm.operatorGroup': 'group',
    'olm.operatorNamespace': 'ops',
    'olm.targetNamespaces': text,
  });
  expect(annotatedTargets({ metadata: { name: 'x', annotations } })).toEqual(targets);
});
