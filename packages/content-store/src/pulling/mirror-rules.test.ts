import { expect, test } from 'vitest';
import { registryRulesOf } from './mirror-rules.ts';

test.each([
  [['ab', 'cd'], 'abcd'],
  [['bc', 'ab'], 'abc'],
  [['ac', 'abc'], 'abc'],
  [['ab', 'ba'], 'ab'],
])('the lists %j merge into %s', (lists, want) => {
  const [rule] = registryRulesOf(lists.map((list) => ({ source: 'x', mirrors: [...list] })));
  expect(rule.mirrors.map(({ location }) => location).join('')).toBe(want);
});

test('one entry that forbids the source is enough', () => {
  const entries = [{ source: 'x', mirrorSourcePolicy: 'NeverContactSource' }, { source: 'x' }];
  expect(registryRulesOf(entries)).toEqual([{ prefix: 'x', mirrors: [], blocked: true }]);
});
