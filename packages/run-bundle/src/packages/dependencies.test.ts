import { csv, subscription } from '@olm-ts/testing';
import { expect, test } from 'vitest';
import { dependenciesOf, inRemovalOrder, memberOf, stayingDependencies } from './dependencies.ts';

/** `needs` maps each package to those that it requires. All but the `asked` came as dependencies. */
function namespaceWith(needs, asked) {
  const csvs = Object.entries(needs).map(([name, required]) => {
    const properties = [
      { type: 'olm.package', value: { packageName: name, version: '1.0.0' } },
      ...required.map((packageName) => ({
        type: 'olm.package.required',
        value: { packageName, versionRange: '>=1.0.0' },
      })),
    ];
    const annotations = { 'operatorframework.io/properties': JSON.stringify({ properties }) };
    return csv(name, '1.0.0', { namespace: 'demo', annotations });
  });
  const subscriptions = Object.keys(needs).map((name) => {
    const made = subscription('demo', name);
    if (!asked.includes(name)) made.metadata.annotations = { 'olm.generated-by': 'plan' };
    return made;
  });
  return { csvs, subscriptions };
}

// prettier-ignore
test.each([
  { name: 'a chain', needs: { app: ['a'], a: ['b'], b: [] }, leaving: ['a', 'b'] },
  { name: 'a cycle', needs: { app: ['a'], a: ['b'], b: ['a'] }, leaving: ['a', 'b'] },
  { name: 'not what someone subscribed to', needs: { app: ['other'], other: [] }, leaving: [] },
  { name: "not another's leftover", needs: { app: [], a: [] }, leaving: [] },
  { name: 'not what another needs, however indirectly', needs: { app: ['a', 'c'], other: ['a'], a: ['b'], b: [], c: [] }, leaving: ['c'] },
])('an uninstall takes $name', async ({ needs, leaving }) => {
  const snapshot = namespaceWith(needs, ['app', 'other']);
  const root = memberOf(snapshot, 'app');
  const dependencies = await dependenciesOf(snapshot, root);
  const staying = await stayingDependencies(snapshot, root, dependencies, new Map());
  expect(dependencies.filter((each) => !staying.has(each)).map((each) => each.package)).toEqual(leaving);
});

test('an operator goes before what it requires, and a cycle goes together', async () => {
  const needs = { b: ['c'], c: ['b'], a: ['b'], app: ['a', 'b'] };
  const snapshot = namespaceWith(needs, ['app']);
  const waves = await inRemovalOrder(Object.keys(needs).map((name) => memberOf(snapshot, name)));
  expect(waves.map((wave) => wave.map((each) => each.package))).toEqual([
    ['app'],
    ['a'],
    ['b', 'c'],
  ]);
});
