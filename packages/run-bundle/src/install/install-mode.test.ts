import { csv } from '@olm-ts/testing/bundles';
import { expect, test } from 'vitest';
import { chooseTargets, parseInstallMode } from './install-mode.ts';

test.each([
  ['AllNamespaces', 'all'],
  ['OwnNamespace', ['own']],
  ['SingleNamespace=other', ['other']],
  ['MultiNamespace=b, a,b', ['a', 'b']],
])('%s serves %j', (text, targets) => {
  expect(parseInstallMode(text, 'own')).toEqual(targets);
});

test.each([
  ['Everything', /use AllNamespaces/],
  ['SingleNamespace', /use AllNamespaces/],
  ['OwnNamespace=own', /takes no namespaces/],
  ['SingleNamespace=own', /Use OwnNamespace/],
  ['SingleNamespace=a,b', /Use MultiNamespace/],
  ['MultiNamespace=a,Not_A_Label', /cannot name a namespace/],
])('refuses %s', (text, message) => {
  expect(() => parseInstallMode(text, 'own')).toThrow(message);
});

test('with no flag, takes the widest mode that the bundle and its dependencies all support', () => {
  const local = csv('local', '1.0.0', {
    installModes: [{ type: 'OwnNamespace', supported: true }],
  });
  expect(chooseTargets([csv('app')], 'own', undefined)).toBe('all');
  expect(chooseTargets([csv('app'), local], 'own', undefined)).toEqual(['own']);
});
