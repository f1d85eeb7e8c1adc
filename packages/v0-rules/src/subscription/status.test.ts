import { expect, test } from 'vitest';
import { viewOf } from '../testing/namespace.ts';
import { progressOf } from './progress.ts';
import { reportDelayMs, subscriptionStatus } from './status.ts';

const source = { metadata: { name: 'catalog', namespace: 'olm', uid: 'c' }, spec: {} };
const subscription = (status = undefined, annotations = undefined) => ({
  metadata: { name: 'app', uid: 's', generation: 1, annotations },
  spec: { source: 'catalog', sourceNamespace: 'olm', startingCSV: 'app.v1' },
  status,
});
const foreignPlan = (phase) => ({
  metadata: { name: 'plan' },
  spec: { generation: 1, clusterServiceVersionNames: ['app.v2'] },
  status: { phase, plan: [{}] },
});
const plan = (phase, owner = 's') => ({
  ...foreignPlan(phase),
  metadata: {
    name: 'plan',
    ownerReferences: [{ uid: owner }],
    annotations: { 'olm.plan-targets': 'app=app.v2' },
  },
});
const HEALTH = {
  healthy: { catalog: { entries: [], packages: new Map(), problems: [] } },
  unhealthy: { problem: 'down' },
  loading: {},
};

function statusOf(
  { from = subscription(), installed, plans = [], failForward = false, health = 'healthy' },
  now = 0,
) {
  const view = { ...viewOf({ catalogs: [{ source, ...HEALTH[health] }] }), failForward };
  const csv = installed && { metadata: { name: installed }, spec: {} };
  return subscriptionStatus(progressOf(from, csv, plans), { view, deployments: [] }, new Date(now));
}

const referring = { currentCSV: 'app.v2', installPlanRef: { name: 'plan' } };

// prettier-ignore
test.each([
  { name: 'new', want: [undefined, undefined, undefined] },
  { name: 'planned', plans: [plan('RequiresApproval')], want: ['UpgradePending', 'app.v2', 'InstallPlanPending'] },
  { name: 'planned by another OLM', from: subscription(referring), plans: [foreignPlan('Installing')], want: ['UpgradePending', 'app.v2', 'InstallPlanPending'] },
  { name: 'generated', from: subscription(undefined, { 'olm.generated-by': 'plan' }), plans: [foreignPlan('Installing')], want: ['UpgradePending', 'app.v1', 'InstallPlanPending'] },
  { name: 'beside the plan of a namesake', plans: [plan('Installing', 'old')], want: [undefined, undefined, undefined] },
  { name: 'installed', installed: 'app.v2', plans: [plan('Complete')], want: ['AtLatestKnown', 'app.v2', undefined] },
  { name: 'refused', installed: 'app.v1', plans: [plan('Failed')], want: ['UpgradePending', 'app.v2', 'InstallPlanFailed'] },
  { name: 'refused, with fail-forward', installed: 'app.v1', plans: [plan('Failed')], failForward: true, want: ['UpgradeFailed', 'app.v2', 'InstallPlanFailed'] },
  { name: 'installed, its plan gone', from: subscription({ ...referring, state: 'AtLatestKnown' }), installed: 'app.v2', want: ['AtLatestKnown', 'app.v2', 'InstallPlanMissing'] },
  { name: 'pending, its plan gone', from: subscription({ ...referring, state: 'UpgradePending' }), installed: 'app.v1', want: ['AtLatestKnown', 'app.v1', undefined] },
])('a Subscription that is $name', ({ want, ...facts }) => {
  const status = statusOf(facts);
  const aboutPlan = status.conditions.find(({ type }) => type.startsWith('InstallPlan'));
  expect([status.state, status.currentCSV, aboutPlan?.type]).toEqual(want);
  expect(statusOf({ ...facts, from: { ...(facts.from ?? subscription()), status } }, 9000)).toEqual(status);
});

test("a catalog's last health stands while it loads", () => {
  const status = statusOf({ health: 'unhealthy' });
  expect(status.conditions[0].message).toBe('targeted catalogsource olm/catalog unhealthy');
  expect(statusOf({ from: subscription(status), health: 'loading' }, 9000)).toEqual(status);
});

const ready = (reason, status = 'False') => ({ conditions: [{ type: 'Ready', status, reason }] });

// prettier-ignore
test.each([
  { name: 'the next stage waits', next: ready('InstallWaiting'), delayMs: 1500 },
  { name: 'a stage that lasts does not', next: ready('InstallWaiting'), atMs: 2000, delayMs: 0 },
  { name: 'nor one after a time in the future', next: ready('InstallWaiting'), atMs: -60_000, delayMs: 0 },
  { name: 'nor an obstacle', next: ready('ImagePullBackOff'), delayMs: 0 },
  { name: 'nor the result', next: ready('InstallSucceeded', 'True'), delayMs: 0 },
  { name: 'nor a field', next: { ...ready('InstallWaiting'), installedCSV: 'app.v1' }, delayMs: 0 },
])('of what there is to report, $name', ({ next, atMs = 500, delayMs }) => {
  const before = subscription({ ...ready('Installing'), lastUpdated: new Date(0).toISOString() });
  expect(reportDelayMs({ subscription: before }, next, new Date(atMs))).toBe(delayMs);
});

// prettier-ignore
test.each([
  { name: 'waits for its CSV', delayMs: 1500 },
  { name: 'also after a slow pull', before: ready('BundleUnpacking'), delayMs: 1500 },
  { name: 'is reported if that takes long', atMs: 2000, delayMs: 0 },
  { name: 'is reported if it needs approval', status: { phase: 'RequiresApproval' }, delayMs: 0 },
  { name: 'is reported if it stalls', status: { message: 'forbidden' }, delayMs: 0 },
  { name: 'is reported if it ends an obstacle', before: ready('ResolutionFailed'), delayMs: 0 },
  { name: 'is reported if it restores a CSV', before: { ...ready('Resolving'), installedCSV: 'app.v1' }, delayMs: 0 },
])('a first plan $name', ({ before, status, atMs = 500, delayMs }) => {
  const plan = {
    metadata: { creationTimestamp: new Date(0).toISOString() },
    spec: {},
    status: { phase: 'Installing', plan: [{}], ...status },
  };
  const progress = { subscription: subscription(before), plan, pending: 'app.v1' };
  const next = { ...ready('Installing'), currentCSV: 'app.v1' };
  expect(reportDelayMs(progress, next, new Date(atMs))).toBe(delayMs);
});
