import { expect, test } from 'vitest';
import { catalog, installedCsv, group, NOW, subscription, viewOf } from '../testing/namespace.ts';

const installed = (spec = {}) => [subscription({ spec, status: { installedCSV: 'app.v1' } })];
const failed = installedCsv('app.v1', { phase: 'Failed', lastTransitionTime: NOW.toISOString() });
const incomplete = installedCsv('app.v1', { phase: 'Pending', reason: 'RequirementsNotMet' });
const failForward = [group({}, { upgradeStrategy: 'TechPreviewUnsafeFailForward' })];
const failedPlan = {
  metadata: { name: 'plan' },
  spec: { approved: true, clusterServiceVersionNames: ['app.v1'] },
  status: { phase: 'Failed', plan: [{ resource: {} }] },
};

// prettier-ignore
test.each([
  { name: 'a running CSV may be upgraded', csvs: [installedCsv()], want: { installedCSV: 'app.v1', hold: false } },
  { name: 'a CSV that has just failed is held', csvs: [failed], want: { installedCSV: 'app.v1', hold: true } },
  { name: 'but not for long', csvs: [failed], now: new Date(+NOW + 30_000), want: { hold: false } },
  { name: 'and not with fail-forward', csvs: [failed], groups: failForward, want: { hold: false } },
  { name: 'a CSV that waits for its plan is held', csvs: [installedCsv('app.v1', {})], want: { hold: true } },
  { name: 'unless that plan has failed', csvs: [installedCsv('app.v1', {})], plans: [failedPlan], want: { hold: false } },
  { name: 'a deleted CSV comes back at its version', want: { installedCSV: undefined, startingCSV: 'app.v1' } },
  { name: 'unless the catalog has dropped it', catalogs: [catalog(['app.v2'])], want: { startingCSV: undefined } },
  { name: 'or spec.version decides', subscriptions: installed({ version: '2' }), want: { startingCSV: undefined } },
  { name: 'a CSV that no plan has completed is installed again', csvs: [incomplete], want: { installedCSV: undefined, startingCSV: 'app.v1' } },
  { name: 'from any channel that has it', csvs: [incomplete], subscriptions: installed({ channel: 'beta' }), want: { channel: undefined, startingCSV: 'app.v1' } },
  { name: 'and stays if none does', csvs: [incomplete], catalogs: [], want: { installedCSV: 'app.v1' } },
])('$name', ({ want, ...objects }) => {
  const { request } = viewOf({ subscriptions: installed(), ...objects });
  expect(request.subscriptions).toMatchObject([want]);
  expect(request.installed.map(({ name }) => name)).toEqual([request.subscriptions[0].installedCSV ?? []].flat());
});

test.each([
  ['one group', {}, true],
  ['no group', { groups: [] }, false],
  ['two groups', { groups: [group(), group()] }, false],
  ['no Subscription', { subscriptions: [] }, false],
  ['more than its share', { overShare: { reason: 'Over', message: 'too much' } }, false],
  ['an overlong field', { subscriptions: installed({ channel: 'x'.repeat(9999) }) }, false],
])('a namespace with %s is resolved, or not', (_, objects, want) => {
  expect(viewOf(objects).mayResolve).toBe(want);
});

test('says when a failed CSV will count as broken', () => {
  expect(viewOf({ csvs: [failed] }).recheckAt).toBe(+NOW + 30_000);
  expect(viewOf({ csvs: [installedCsv()] }).recheckAt).toBeUndefined();
});
