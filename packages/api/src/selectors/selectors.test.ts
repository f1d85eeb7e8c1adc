import fc from 'fast-check';
import { expect, test } from 'vitest';
import { formatSelector, InvalidSelectorError, matchesSelector, parseSelector } from '../index.ts';

test.each([
  ['', true],
  ['app=web', true],
  [' app == web , example.com/tier ', true],
  ['app!=web', false],
  ['missing!=web', true],
  ['app in (db, web),!missing', true],
  ['app notin (db,web)', false],
  ['missing notin (db)', true],
  ['example.com/tier=', true],
  ['missing=', false],
  ['constructor', false],
])('%j matches: %s', (text, matches) => {
  expect(matchesSelector(parseSelector(text), { app: 'web', 'example.com/tier': '' })).toBe(
    matches,
  );
});

test.each([
  'a,',
  ',a',
  'a b',
  'a=b=c',
  'a in (b',
  'a in b',
  '!a=b',
  '-a',
  'A.com/b',
  `a=${'x'.repeat(64)}`,
])('refuses to parse %j', (text) => {
  expect(() => parseSelector(text)).toThrow(InvalidSelectorError);
});

test.each([
  { matchLabels: { app: 'a,other=b' } },
  { matchExpressions: [{ key: 'app', operator: 'In', values: [] }] },
  { matchExpressions: [{ key: 'app', operator: 'Exists', values: ['a'] }] },
  { matchExpressions: [{ key: 'app', operator: 'Equals' }] },
])('refuses to format %j', (selector) => {
  expect(() => formatSelector(selector)).toThrow(InvalidSelectorError);
});

test('a selector means the same after formatting and parsing', () => {
  const key = fc.constantFrom('a', 'in', 'x.io/b');
  const value = fc.constantFrom('', '1', 'notin');
  const labels = fc.dictionary(key, value);
  const requirement = fc.oneof(
    fc.record({ key, operator: fc.constantFrom('Exists', 'DoesNotExist') }),
    fc.record({
      key,
      operator: fc.constantFrom('In', 'NotIn'),
      values: fc.array(value, { minLength: 1 }),
    }),
  );
  const selectors = fc.record({
    matchLabels: labels,
    matchExpressions: fc.array(requirement, { maxLength: 2 }),
  });
  const property = fc.property(selectors, labels, (selector, candidate) => {
    expect(matchesSelector(parseSelector(formatSelector(selector)), candidate)).toBe(
      matchesSelector(selector, candidate),
    );
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});
