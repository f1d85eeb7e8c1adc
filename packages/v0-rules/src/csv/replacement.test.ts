import { expect, test } from 'vitest';
import { planTakeOver } from './replacement.ts';

/** `b>a` is the CSV b, which replaces a. */
function csv(word) {
  const [name, replaces] = word.split('>');
  return { metadata: { name }, spec: { replaces } };
}
const edit = ({ csv, replaces }) => `${csv.metadata.name}>${replaces ?? ''}`;

test.each([
  ['an upgrade', 'b>a', 'a', []],
  ['a rollback', 'a>b', 'b>a', ['b>']],
  ['a rollback to one that is still there', 'a>b', 'a b>a', ['b>', 'a>b']],
  ['a rollback to the middle of a chain', 'b>c', 'a b>a c>b', ['c>a', 'b>c']],
  ['an upgrade that an older rollback still names', 'c>b', 'a>c b>a', ['a>']],
  ['a first install', 'b>a', 'x', undefined],
  ['a CSV that has its place', 'b>a', 'a b>a c>b', undefined],
])('the links that change for %s', (_, incoming, live, want) => {
  const plan = planTakeOver(csv(incoming), live.split(' ').map(csv));
  expect(plan && [...plan.unlink, ...(plan.promote ? [plan.promote] : [])].map(edit)).toEqual(want);
});

test('a CSV gets no second successor', () => {
  expect(planTakeOver(csv('c>a'), [csv('a'), csv('b>a')]).rival.metadata.name).toBe('b');
});
