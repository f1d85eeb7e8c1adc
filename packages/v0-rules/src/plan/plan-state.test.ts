import { expect, test } from 'vitest';
import { plansToCollect, statusAfter, stepsNowServed } from './plan-state.ts';

const START = '2020-01-01T00:00:00Z';
const after = (seconds) => new Date(Date.parse(START) + seconds * 1000);
const installing = {
  phase: 'Installing',
  catalogSources: [],
  startTime: START,
  plan: [{ status: 'Unknown' }],
};

// prettier-ignore
test.each([
  { name: 'completes with its steps', attempt: { outcome: 'progressed', steps: [{ status: 'Created' }] }, phase: 'Complete', installed: 'True' },
  { name: 'waits for a CRD', attempt: { outcome: 'progressed', steps: [{ status: 'WaitingForApi' }] }, phase: 'Installing' },
  { name: 'holds without a group', attempt: { outcome: 'held', cause: 'why' }, phase: 'Installing', installed: 'False', message: 'why' },
  { name: 'retries an error', attempt: { outcome: 'erred', cause: 'why' }, phase: 'Installing', message: 'retrying execution due to error: why' },
  { name: 'fails on a lasting error', attempt: { outcome: 'erred', cause: 'why' }, seconds: 60, phase: 'Failed', installed: 'False', message: 'why' },
  { name: 'retries a denial for ever', attempt: { outcome: 'denied', cause: 'why' }, seconds: 1e6, phase: 'Installing', message: 'retrying execution due to error: why' },
  { name: 'fails at once when refused', attempt: { outcome: 'refused', cause: 'why' }, phase: 'Failed', installed: 'False', message: 'why' },
])('a plan $name', ({ attempt, seconds = 1, phase, installed, message }) => {
  const status = statusAfter(installing, attempt, 60_000, after(seconds));
  expect([status.phase, status.conditions?.[0].status, status.message]).toEqual([phase, installed, message]);
  expect(statusAfter(status, attempt, 60_000, after(seconds + 5))).toEqual(status);
});

test('collection keeps the newest five, and any plan that is in use or running', () => {
  const plans = [1, 2, 3, 4, 5, 6, 7, 8].map((generation) => ({
    metadata: { name: `plan-${generation}` },
    spec: { generation },
    status: generation === 2 ? installing : { phase: 'Complete' },
  }));
  expect(plansToCollect(plans, new Set(['plan-1'])).map(({ metadata }) => metadata.name)).toEqual([
    'plan-3',
  ]);
});

test.each([
  { served: ['a'], seconds: 14, counted: [] },
  { served: ['a', 'b'], seconds: 1, counted: ['a', 'b'] },
  { served: ['a'], seconds: 16, counted: ['a'] },
])('with $served served after $seconds s, $counted count', ({ served, seconds, counted }) => {
  const steps = ['a', 'b'].map((name) => ({ status: 'WaitingForApi', resource: { name } }));
  const found = stepsNowServed(steps, (name) => served.includes(name), START, after(seconds));
  expect(found.map(({ resource }) => resource.name)).toEqual(counted);
});
