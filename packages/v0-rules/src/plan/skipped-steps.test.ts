import { expect, test } from 'vitest';
import { owedSteps } from './skipped-steps.ts';

const plan = (generation, phase = 'Complete') => ({
  metadata: { name: `plan-${generation}` },
  spec: { generation, clusterServiceVersionNames: ['v1'] },
  status: { phase, plan: ['Created', 'NotCreated'].map((status) => ({ status, resolving: 'v1' })) },
});
const csv = (name, spec = {}, metadata = {}) => ({ metadata: { name, ...metadata }, spec });

test.each([
  { when: 'its CSV runs', owed: 1 },
  { when: 'a later plan has failed', others: [plan(2, 'Failed')], owed: 1 },
  { when: 'a later plan has made the CSV again', others: [plan(2)], owed: 0 },
  { when: 'its CSV is gone', csvs: [], owed: 0 },
  { when: 'its CSV is leaving', csvs: [csv('v1', {}, { deletionTimestamp: 'now' })], owed: 0 },
  { when: 'its CSV is being replaced', csvs: [csv('v1'), csv('v2', { replaces: 'v1' })], owed: 0 },
])('a plan owes $owed skipped steps when $when', ({ others = [], csvs = [csv('v1')], owed }) => {
  expect(owedSteps(plan(1), [plan(1), ...others], csvs)).toHaveLength(owed);
});
