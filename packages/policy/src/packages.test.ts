import { expect, test } from 'vitest';
import { allowanceIn, describeRefusedPackage } from './packages.ts';

const policy = (...packagePolicy) => ({ spec: { packagePolicy } });
const team = (name, allow) => ({ namespaceSelector: { matchLabels: { team: name } }, allow });
const PACKAGES = ['etcd', 'etcd-backup', 'kafka', 'a.b'];

test.each([
  ['no policy', undefined, undefined],
  ['no rule that selects it', policy(team('b', [])), undefined],
  ['exact names', policy(team('a', ['etcd', 'a?b', '.*x'])), ['etcd']],
  ['patterns', policy(team('a', ['etcd-*', '*f*a'])), ['etcd-backup', 'kafka']],
  ['a pattern whose ends would overlap', policy(team('a', ['etc*cd'])), []],
  ['everything', policy(team('a', ['*'])), PACKAGES],
  ['no list', policy(team('a', undefined)), []],
  ['rules that add up', policy({ allow: ['kafka'] }, team('a', ['etcd'])), ['etcd', 'kafka']],
])('a namespace under %s', (_, config, allowed) => {
  const allowance = allowanceIn({ team: 'a' }, config);
  expect(allowance && PACKAGES.filter(allowance.allows)).toEqual(allowed);
});

test('a namespace that is not known yet may have nothing', () => {
  expect(allowanceIn(undefined, policy(team('a', ['*']))).allows('etcd')).toBe(false);
});

test('a policy that cannot be read allows nothing, and says why', () => {
  const matchExpressions = [
    { key: 'x', operator: 'Exists' },
    { key: 'team', operator: 'Is' },
  ];
  const allowance = allowanceIn(
    {},
    policy({ allow: ['*'] }, { namespaceSelector: { matchExpressions } }),
  );
  expect(allowance.allows('etcd')).toBe(false);
  expect(describeRefusedPackage('etcd', 'a', allowance)).toMatch(/packagePolicy\[1\].*Is/);
});
