import { expect, test } from 'vitest';
import { draftPlan } from '../plan/draft-plan.ts';
import { isHalfDone } from './open-plans.ts';

const selection = (name) => ({ name, package: name, catalog: {}, entry: {}, subscriptions: [] });
const request = (names, spec = { name: 'app' }) => ({
  namespace: 'a',
  subscriptions: [{ metadata: { name: 'app', uid: '1' }, spec }],
  selections: names.map(selection),
  manual: false,
});

test.each([
  ['its dependency exists by now', request(['app']), true],
  ['it has made nothing', request(['app', 'lib']), false],
  ['another version is wanted', request(['app.v2']), false],
  ['nothing is wanted', request([]), false],
  ['the Subscription was edited', request(['app'], { name: 'app', channel: 'beta' }), false],
])('a plan is half done, or not, when %s', (_, now, isHalf) => {
  expect(isHalfDone(draftPlan(request(['app', 'lib']), [], 1), now)).toBe(isHalf);
});
