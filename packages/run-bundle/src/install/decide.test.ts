import { csv } from '@olm-ts/testing/bundles';
import { expect, test } from 'vitest';
import { releasedNeighbours } from './await-ready.ts';
import { decide } from './decide.ts';

const namespace = 'demo';
const request = {
  command: 'install',
  package: 'app',
  namespace,
  csvName: 'app.v2.0.0',
  version: '2.0.0',
  content: 'new',
};
const OURS = { recovers: true, held: false };
const source = {
  metadata: {
    name: 'app-catalog',
    namespace,
    labels: { 'app.kubernetes.io/managed-by': 'olm-run' },
  },
  spec: {},
};
const properties = JSON.stringify({
  properties: [{ type: 'olm.package', value: { packageName: 'app' } }],
});
const installed = (version, phase = 'Succeeded', reason = undefined) => ({
  ...csv('app', version, {
    namespace,
    annotations: { 'operatorframework.io/properties': properties },
  }),
  status: { phase, reason },
});
const subscription = (content, currentCSV, spec = {}) => ({
  metadata: { name: 'app', namespace, annotations: { 'run.olm-ts.dev/content': content } },
  spec: {
    name: 'app',
    source: 'app-catalog',
    sourceNamespace: namespace,
    startingCSV: currentCSV,
    ...spec,
  },
  status: { currentCSV },
});
const snapshot = (changes) => ({
  subscriptions: [],
  operatorGroups: [{ metadata: { name: 'group', namespace } }],
  catalogSources: [source],
  installPlans: [],
  csvs: [],
  deployments: [],
  ...changes,
});
const older = (phase, spec) => ({
  subscriptions: [subscription('old', 'app.v1.0.0', spec)],
  csvs: [installed('1.0.0', phase)],
});
const same = (content, ...csvs) => ({ subscriptions: [subscription(content, 'app.v2.0.0')], csvs });
const replacing = (version, replaces, phase) => {
  const found = installed(version, phase);
  return { ...found, spec: { ...found.spec, replaces } };
};
const stuck = {
  subscriptions: [subscription('old', 'app.v1.1.0')],
  csvs: [installed('1.0.0', 'Replacing'), replacing('1.1.0', 'app.v1.0.0', 'Failed')],
};
const newer = { subscriptions: [subscription('old', 'app.v3.0.0')], csvs: [installed('3.0.0')] };
const remembered = {
  catalogSources: [
    {
      ...source,
      metadata: {
        ...source.metadata,
        annotations: { 'run.olm-ts.dev/contents': 'app.v2.0.0=new' },
      },
    },
  ],
  csvs: [installed('2.0.0')],
};
const podUp = {
  deployments: [{ metadata: { name: 'app', namespace }, status: { availableReplicas: 1 } }],
};
const failed = same('new', installed('2.0.0', 'Failed', 'InstallCheckFailed'));
const fromCommunity = older('Succeeded', { source: 'community' });

test.each([
  ['install', 'an empty namespace', 'install', { catalogSources: [] }],
  ['install', 'a catalog alone', 'install', {}],
  ['install', 'the same bundle, healthy', 'none', same('new', installed('2.0.0'))],
  [
    'install',
    'the same bundle, on its way',
    'resume',
    same('new', installed('2.0.0', 'Installing')),
  ],
  ['install', 'the same bundle, failed', 'reinstall', failed],
  ['install', 'the same bundle, failed but serving', 'resume', { ...failed, ...podUp }],
  ['install', 'the same bundle, whose Subscription was deleted', 'resume', remembered],
  [
    'install',
    'the same bundle, after a refused upgrade',
    'resume',
    { ...remembered, subscriptions: [subscription('newer', 'app.v3.0.0')] },
  ],
  ['upgrade', 'the same bundle, failed', 'resume', failed],
  ['upgrade', 'an older version that never ran', 'upgrade', older('Installing')],
  ['upgrade', 'a stuck upgrade', 'upgrade', stuck],
  ['install', 'other content under the same name', 'reinstall', same('old', installed('2.0.0'))],
  ['install', 'an older version that never ran', 'reinstall', older('Installing')],
  ['install', 'the CSV of an interrupted reinstall', 'reinstall', { csvs: [installed('2.0.0')] }],
  ['replace', 'an older version', 'reinstall', older('Succeeded')],
  ['upgrade', 'an older version', 'upgrade', older('Succeeded')],
  ['upgrade', 'an install from another catalog', 'upgrade', fromCommunity],
  [
    'upgrade',
    'its own failed upgrade',
    'resume',
    same('new', installed('1.0.0', 'Replacing'), replacing('2.0.0', 'app.v1.0.0', 'Failed')),
  ],
])('%s over %s: %s', (command, _, action, found) => {
  expect(decide({ ...request, command }, snapshot(found), OURS).action).toBe(action);
});

const upgrade = { ...request, command: 'upgrade' };

test('an upgrade replaces the newest CSV, and an older bundle is reached by a pin', () => {
  expect(decide(upgrade, snapshot(stuck), OURS).replaces).toBe('app.v1.1.0');
  const back = decide(upgrade, snapshot(newer), OURS);
  expect([back.action, back.rollsBack, back.replaces]).toEqual(['upgrade', true, undefined]);
});

test.each([
  ['other content under the same name', /needs a new version/, same('old', installed('2.0.0'))],
  ['a newer version', /older than app.v3.0.0/, newer],
  ['a stuck upgrade', /app.v1.1.0 has not succeeded/, stuck],
])('under upstream OLM, only --force gets past %s', (_, message, found) => {
  const upstream = { ...OURS, recovers: false };
  expect(() => decide(upgrade, snapshot(found), upstream)).toThrow(message);
  expect(decide({ ...upgrade, force: true }, snapshot(found), upstream).action).toBe('reinstall');
});

test('the same bundle is handed over again if OLM cannot read its catalog', () => {
  const found = snapshot(same('new', installed('2.0.0')));
  expect(decide(request, found, OURS).action).toBe('none');
  expect(decide(request, found, { ...OURS, isCatalogUnread: true }).action).toBe('resume');
});

test.each([
  [false, 'upgrade'],
  [true, 'reinstall'],
])('--force over a healthy operator, held: %s', (held, action) => {
  const found = snapshot(older('Succeeded'));
  expect(decide({ ...upgrade, force: true }, found, { ...OURS, held }).action).toBe(action);
});

test.each([
  ['install', 'a healthy older version', /bundle-upgrade/, older('Succeeded')],
  ['install', 'a stuck upgrade', /already has app.v1.0.0/, stuck],
  ['upgrade', 'a catalog alone', /no Subscription to package app/, {}],
  ['replace', 'an install from another catalog', /from catalog community/, fromCommunity],
  [
    'install',
    "someone's CSV",
    /with no Subscription/,
    { catalogSources: [], csvs: [installed('1.0.0')] },
  ],
  [
    'install',
    "someone's catalog of that name",
    /did not make/,
    { catalogSources: [{ metadata: { name: 'app-catalog', namespace }, spec: {} }] },
  ],
  ['upgrade', 'nothing', /no Subscription to package app/, { catalogSources: [] }],
])('%s refuses %s', (command, _, message, found) => {
  expect(() => decide({ ...request, command }, snapshot(found), OURS)).toThrow(message);
});

test("does not approve a shared plan that would release a neighbour's upgrade", () => {
  const neighbour = {
    metadata: { name: 'db', namespace },
    spec: { name: 'db', source: 'community', installPlanApproval: 'Manual' },
    status: { installedCSV: 'db.v1', currentCSV: 'db.v2' },
  };
  const plan = (...clusterServiceVersionNames) => ({
    metadata: { name: 'install-1', namespace },
    spec: { clusterServiceVersionNames },
  });
  const seen = snapshot({ subscriptions: [neighbour] });
  expect(releasedNeighbours(plan('app.v2.0.0'), request, seen)).toBeUndefined();
  expect(releasedNeighbours(plan('app.v2.0.0', 'db.v2'), request, seen)).toMatchObject({
    reason: 'SharedInstallPlan',
    certain: true,
  });
});
