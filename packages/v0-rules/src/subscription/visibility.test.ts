import { expect, test } from 'vitest';
import { group, subscription } from '../testing/namespace.ts';
import { catalogNamespaces, seesSource } from './visibility.ts';

const excluding = (value) => [
  group({ annotations: { 'olm.operatorframework.io/exclude-global-namespace-resolution': value } }),
];

test.each([
  ['a namespace', 'demo', [group()], ['demo', 'olm']],
  ['one with no group', 'demo', [], ['demo', 'olm']],
  ['one that excludes the global catalogs', 'demo', excluding('true'), ['demo']],
  ['one whose annotation is not "true"', 'demo', excluding('yes'), ['demo', 'olm']],
  ['the global namespace', 'olm', [group()], ['olm']],
  ['the global namespace, excluding itself', 'olm', excluding('true'), ['olm']],
])('the catalogs that %s sees', (_, namespace, groups, want) => {
  expect(catalogNamespaces(namespace, 'olm', groups)).toEqual(want);
});

const reporting = (namespace) => ({
  catalogHealth: [{ catalogSourceRef: { name: 'catalog', namespace }, healthy: true }],
});

test.each([
  ['its own, whatever the group says', 'demo', undefined, excluding('true'), true],
  ['another, before OLM has reported', 'olm', undefined, [group()], true],
  ['another that OLM reports on', 'olm', reporting('olm'), [group()], true],
  ['another that OLM leaves out', 'elsewhere', reporting('olm'), [group()], false],
  ['an excluded one that upstream reports on', 'olm', reporting('olm'), excluding('true'), false],
])('a Subscription names %s', (_, sourceNamespace, status, groups, want) => {
  expect(seesSource(subscription({ spec: { sourceNamespace }, status }), groups)).toBe(want);
});
