import { componentLabelsOf, operatorNamesOf } from '@olm-ts/installer';
import { expect, test } from 'vitest';
import { operatorsFoundedBy } from './operator.ts';

const LONG = 'p'.repeat(60);
const labelled = (kind, names, namespace = 'team') => ({
  apiVersion: 'v1',
  kind,
  metadata: {
    name: 'a',
    namespace,
    labels: Object.fromEntries(names.map((name) => [`operators.coreos.com/${name}`, ''])),
  },
});
const subscribedTo = (name) => ({ ...labelled('Subscription', ['other.team']), spec: { name } });

test.each([
  ['a Subscription, whatever its labels', subscribedTo('app'), ['app.team']],
  ['a Subscription whose label is cut', subscribedTo(LONG), [`${LONG}.te`]],
  ["a package that is cut to another's name", subscribedTo('app.them'.padEnd(70, '-')), []],
  ['a CSV', labelled('ClusterServiceVersion', ['app.team', 'app.them', 'any']), ['app.team']],
  ['a Namespace', labelled('Namespace', ['any'], ''), ['any']],
  ['a ConfigMap', labelled('ConfigMap', ['app.team']), []],
  ['a CRD', labelled('CustomResourceDefinition', ['app.team'], ''), []],
])('the Operators that are founded by %s', (_, object, names) => {
  expect(operatorsFoundedBy(object)).toEqual(names);
});

test("a CSV passes on a few labels, and none of another namespace's install", () => {
  const passed = (names) =>
    operatorNamesOf({ labels: componentLabelsOf(labelled('', names).metadata) });
  expect(passed(['app.them', 'app.team', 'by-hand'])).toEqual(['app.team', 'by-hand']);
  expect(passed(Array.from({ length: 100 }, (_, n) => `app${n}.team`))).toHaveLength(8);
});
