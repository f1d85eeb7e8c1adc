import { expect, test } from 'vitest';
import { isPlanDue, planRetryMs } from './schedule.ts';

const plan = (phase, status = {}) => ({
  metadata: { name: 'plan', ownerReferences: [{ uid: 'owner' }] },
  spec: { approved: true },
  status: { phase, plan: [{ status: 'Unknown' }], ...status },
});
const owner = { metadata: { uid: 'owner' } };
const waiting = { ...owner, status: { installPlanRef: { name: 'plan' } } };

test.each([
  ['a running plan', plan('Installing'), [], true, true],
  ["a stranger's plan, in a single install", plan('Installing'), [], false, false],
  ['its own plan, in a single install', plan('Installing'), [owner], false, true],
  ['a failed plan that is awaited', plan('Failed'), [waiting], true, true],
  ['a failed plan that nobody awaits', plan('Failed'), [owner], true, false],
  ['a complete plan', plan('Complete'), [waiting], true, false],
])('whether %s is due', (_, it, subscriptions, servesUnsubscribed, want) => {
  expect(isPlanDue(it, subscriptions, servesUnsubscribed)).toBe(want);
});

test.each([
  [0, 1000],
  [40_000, 10_000],
  [3_600_000, 60_000],
])('a plan that started %i ms ago is tried again in %i ms', (age, want) => {
  const startTime = new Date(0).toISOString();
  expect(planRetryMs(plan('Installing', { startTime }), age)).toBe(want);
});
