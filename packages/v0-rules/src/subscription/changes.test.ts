import { expect, test } from 'vitest';
import { milestoneOf, planEvents, subscriptionEvents } from './changes.ts';

const catalog = (healthy) => [{ catalogSourceRef: { namespace: 'olm', name: 'hub' }, healthy }];
const raised = (type, reason = undefined, message = 'why') => ({
  type,
  status: 'True',
  reason,
  message,
});
const subscription = (
  reason,
  runningVersion = undefined,
  more = [],
  catalogHealth = catalog(true),
) => ({
  spec: { name: 'app', source: 'hub', sourceNamespace: 'olm' },
  status: {
    runningVersion,
    catalogHealth,
    installedCSV: runningVersion && 'app',
    conditions: [...more, { type: 'Ready', status: reason ? 'False' : 'True', reason }],
  },
});
const running = (...rest) => subscription(undefined, '1.0.0', ...rest);
const waiting = [raised('InstallPlanPending', 'RequiresApproval')];

// prettier-ignore
test.each([
  ['takes a step', subscription('Resolving'), subscription('Installing'), []],
  ['is installed', subscription('DeploymentNotReady'), running(), ['Normal Installed']],
  ['is taken over from upstream', { ...running(), status: { installedCSV: 'app' } }, running(), []],
  ['is taken over from an older controller', subscription(undefined), running(), []],
  ['is upgraded', running(), subscription('Installing', '1.10.0'), ['Normal Upgraded']],
  ['is rolled back', running(), subscription(undefined, '1.0.0-rc.1'), ['Normal RolledBack']],
  ['gets stuck', subscription('Resolving'), subscription('PackageNotFound'), ['Warning PackageNotFound']],
  ['recovers', subscription('NoUpgradePath', '1.0.0'), running(), ['Normal Recovered']],
  ['waits to be installed', subscription('Resolving'), subscription('RequiresApproval', undefined, waiting), ['Normal RequiresApproval']],
  ['waits to be upgraded', running(), running(waiting), ['Normal RequiresApproval']],
  ['is held', running(), running([raised('UpgradeHeld', 'Blocked')]), ['Normal UpgradeHeld']],
  ['is stuck by its hold', running(), subscription('NoUpgradePath', '1.0.0', [raised('UpgradeHeld', 'NoUpgradePath')]), ['Warning NoUpgradePath']],
  ['is deprecated', running(), running([raised('Deprecated')]), ['Warning Deprecated']],
  ['loses its catalog', running(), running([], []), ['Warning UpdatesStopped']],
  ['has a catalog that is down', running(), running([], catalog(false)), ['Warning UpdatesStopped']],
  ['cannot be unpacked', subscription('Resolving'), subscription('ImageNotFound', undefined, [raised('BundleUnpackFailed')]), ['Warning BundleUnpackFailed']],
])('a Subscription that %s', (_, before, after, want) => {
  expect(subscriptionEvents(before, after).map(({ type, reason }) => `${type} ${reason}`)).toEqual(want);
  expect(subscriptionEvents(after, after)).toEqual([]);
});

const plan = (phase, { approval = 'Automatic', approved = true, message = undefined } = {}) => ({
  spec: { clusterServiceVersionNames: ['app.v1'], approval, approved },
  status: { phase, message },
});
const manual = (phase, approved) => plan(phase, { approval: 'Manual', approved });

// prettier-ignore
test.each([
  ['installs unhindered', plan('Installing'), plan('Complete'), false, []],
  ['upgrades', plan('Installing'), plan('Complete'), true, ['Complete']],
  ['waits', manual(undefined, false), manual('RequiresApproval', false), false, ['RequiresApproval']],
  ['is approved', manual('RequiresApproval', false), manual('RequiresApproval', true), false, ['Approved']],
  ['stalls', plan('Installing'), plan('Installing', { message: 'denied' }), false, ['Stalled']],
  ['fails', plan('Installing'), plan('Failed', { message: 'too new' }), false, ['Failed']],
  ['is mended', plan('Failed', { message: 'too new' }), plan('Complete'), false, ['Complete']],
])('a plan that %s', (_, before, after, isUpgrade, want) => {
  expect(planEvents(before, after, isUpgrade).map(({ reason }) => reason)).toEqual(want);
  expect(planEvents(after, after, isUpgrade)).toEqual([]);
});

const csv = (phase, version = '2.0.0', history = []) => ({
  metadata: { name: `app.v${version}` },
  spec: { version },
  status: { phase, conditions: history.map((each) => ({ phase: each })) },
});
const deleted = (phase) => ({ ...csv(phase), metadata: { deletionTimestamp: 'now' } });

// prettier-ignore
test.each([
  ['succeeds', csv('Installing'), csv('Succeeded'), undefined, 'installed'],
  ['recovers', csv('Installing', '2.0.0', ['Succeeded', 'Failed']), csv('Succeeded'), undefined, undefined],
  ['takes over from an older one', csv('Installing'), csv('Succeeded'), csv('Replacing', '1.0.0'), 'upgraded'],
  ['takes over from a newer one', csv('Installing', '2.0.0', ['Succeeded']), csv('Succeeded'), csv('Replacing', '3.0.0'), 'rolled back'],
  ['is edited', csv('Succeeded'), csv('Succeeded'), csv('Replacing', '1.0.0'), undefined],
  ['leaves the cache', csv('Succeeded'), undefined, undefined, undefined],
  ['goes', deleted('Succeeded'), undefined, undefined, 'removed'],
  ['goes after it was replaced', deleted('Deleting'), undefined, undefined, undefined],
])('a CSV that %s', (_, before, after, predecessor, want) => {
  expect(milestoneOf(before, after, predecessor)?.action).toBe(want);
});
