import { findCondition, kinds, typeMeta } from '@olm-ts/api';
import { NEVER_READY } from '@olm-ts/sandbox';
import { bundle, crd, csv, READ_CONFIG_MAPS, tenant, useOlmCluster } from '@olm-ts/testing';
import { describe, expect, onTestFinished, test } from 'vitest';

/** It runs on from wherever it was set, so that timers come true. */
let offsetMs = 0;
const setClock = (time) => (offsetMs = Date.parse(time) - Date.now());
const cluster = useOlmCluster({ windowClock: () => new Date(Date.now() + offsetMs) });

const { ClusterServiceVersion: CSV, InstallPlan, OLMConfig, Subscription } = kinds;
const READ_SECRETS = [{ apiGroups: [''], resources: ['secrets'], verbs: ['list'] }];
const operator = (name, version, { owns = [], properties = [], ...options } = {}) =>
  bundle(csv(name, version, { permissions: READ_CONFIG_MAPS, owns, ...options }), owns, properties);
const app = (version, options = {}) => operator('app', version, options);
const needing = (packageName) => ({
  properties: [{ type: 'olm.package.required', value: { packageName, versionRange: '>=1.0.0' } }],
});

function broken(version, options = {}) {
  const built = app(version, options);
  const [{ spec }] = built.csv.spec.install.spec.deployments;
  spec.template.metadata.annotations = { [NEVER_READY]: 'true' };
  spec.progressDeadlineSeconds = 1;
  return built;
}

async function running(upgradePolicy, first = app('1.0.0')) {
  const it = await tenant(cluster, [first]);
  await it.subscribe('app', { upgradePolicy });
  await it.ready('app');
  return { ...it, offer: (...later) => it.publish([first, ...later]) };
}

async function configure(spec) {
  const config = (own) => ({ ...typeMeta(OLMConfig), metadata: { name: 'cluster' }, spec: own });
  onTestFinished(async () => void (await cluster.client.apply(config({ packagePolicy: [] }))));
  await cluster.client.apply(config(spec));
  await cluster.settle();
}

async function expectQuietRestart() {
  await cluster.settle();
  cluster.writes.length = 0;
  await cluster.restart();
  await cluster.settle();
  expect(cluster.writes).toEqual([]);
}

test('each trigger holds the upgrades that meet it, and no others, across a restart', async () => {
  const widgets = (group, properties) => [crd(group, { schema: { type: 'object', properties } })];
  const size = { type: 'integer' };
  const ALL = ['NewPermissions', 'CrdChanges', 'MajorVersion'];
  const rows = [
    [
      ALL,
      'quiet.test',
      '1.1.0',
      { owns: widgets('quiet.test', { size: { ...size, description: 'Big' } }) },
    ],
    [['MajorVersion'], 'minor.test', '1.1.0', { clusterPermissions: READ_SECRETS }],
    [
      ALL,
      'rights.test',
      '1.1.0',
      { clusterPermissions: READ_SECRETS },
      /NewPermissions.*list secrets cluster-wide/,
    ],
    [
      ALL,
      'fields.test',
      '1.1.0',
      { owns: widgets('fields.test', {}) },
      /for CrdChanges.*removes v1.size\)\./,
    ],
    [ALL, 'major.test', '2.0.0', {}, /for MajorVersion.*from 1.0.0 to 2.0.0\)\./],
    [['NewPermissions'], 'dependency.test', '1.1.0', needing('db'), /NewPermissions in db.v1.0.0/],
  ];
  const waiting = await Promise.all(
    rows.map(async ([requireApprovalFor, group, version, options, reason]) => {
      const owns = widgets(group, { size });
      const it = await running({ requireApprovalFor }, app('1.0.0', { owns }));
      await it.offer(app(version, { owns, ...options }), operator('db', '1.0.0'));
      if (!reason) return void (await it.ready('app', version));
      await it.condition('app', 'UpgradeHeld', reason);
      await it.ready('app');
      return { it, version };
    }),
  );
  await expectQuietRestart();
  const [released, ...approved] = waiting.filter(Boolean);
  await released.it.patch(Subscription, 'app', { spec: { upgradePolicy: null } });
  await Promise.all(approved.map(({ it, version }) => it.approve('app', version)));
  await Promise.all([released, ...approved].map(({ it, version }) => it.ready('app', version)));
});

test('a trigger also holds an upgrade that was refused before it was set', async () => {
  const it = await running(undefined);
  const taken = { ...typeMeta(kinds.ConfigMap), metadata: { name: 'taken' }, data: { by: 'app' } };
  const metadata = { name: 'taken', namespace: it.namespace };
  await cluster.client.create({ ...taken, metadata, data: { by: 'person' } });
  await it.offer(...['2.0.0', '3.0.0'].map((version) => bundle(app(version).csv, [taken])));
  await it.condition('app', 'Ready', /stands in for app.v2/);

  await it.subscribe('app', { upgradePolicy: { requireApprovalFor: ['MajorVersion'] } });
  await it.condition('app', 'UpgradeHeld', /RequiresApproval app.v2.0.0 waits/);
  await it.delete(kinds.ConfigMap, 'taken');
  await expectQuietRestart();
  expect(await it.names(CSV)).toEqual(['app.v1.0.0']);
});

test('a window follows local time across a restart and the start of summer time', async () => {
  // Berlin's clocks go forward on 28 March 2027, so 04:00 there moves from 03:00 to 02:00 UTC.
  setClock('2027-03-27T04:00:00Z');
  const windows = [{ schedule: '0 4 * * *', duration: '1h', timeZone: 'Europe/Berlin' }];
  const [it, manual] = await Promise.all([running({ windows }), running({ windows })]);
  await manual.subscribe('app', { upgradePolicy: { windows }, installPlanApproval: 'Manual' });
  await Promise.all([it, manual].map(({ offer }) => offer(app('1.1.0'))));
  await manual.approve('app', '1.1.0');
  for (const each of [it, manual]) {
    await each.condition(
      'app',
      'UpgradeHeld',
      /OutsideMaintenanceWindow app.v1.1.0 waits until 2027-03-28T02:00:00Z/,
    );
    await each.ready('app');
  }
  // A later version does not take the place of the one that was approved.
  await manual.offer(app('1.1.0'), app('1.3.0', { skips: ['app.v1.0.0'] }));
  await expectQuietRestart();
  expect([...(await it.names(CSV)), ...(await manual.names(CSV))]).toEqual([
    'app.v1.0.0',
    'app.v1.0.0',
  ]);

  await cluster.stop();
  setClock('2027-03-28T01:59:57Z');
  await cluster.start();
  const [{ status }] = await Promise.all([it, manual].map((each) => each.ready('app', '1.1.0')));
  expect(Date.now() + offsetMs).toBeGreaterThan(Date.parse('2027-03-28T02:00:00Z'));
  expect(findCondition(status.conditions, 'UpgradeHeld')).toBeUndefined();

  setClock('2027-03-28T03:00:00Z');
  await it.offer(app('1.1.0'), app('1.2.0'));
  await it.condition('app', 'UpgradeHeld', /app.v1.2.0 waits until 2027-03-29T02:00:00Z/);
});

test('a bad schedule is reported at once, and holds upgrades until it is corrected', async () => {
  const it = await running({ windows: [{ schedule: '61 * * * *', duration: '1h' }] });
  await it.condition('app', 'UpgradePolicyInvalid', /windows\[0\] has the schedule "61 .*minute/);
  await it.offer(app('1.1.0'));
  await it.condition('app', 'UpgradeHeld', /InvalidUpgradePolicy app.v1.1.0 waits/);
  await cluster.settle();
  expect(await it.names(CSV)).toEqual(['app.v1.0.0']);
  await it.subscribe('app', {
    upgradePolicy: { windows: [{ schedule: '* * * * *', duration: '1h' }] },
  });
  const { status } = await it.ready('app', '1.1.0');
  expect(findCondition(status.conditions, 'UpgradePolicyInvalid')).toBeUndefined();
});

test("no Subscription escapes the cluster's freeze, while repairs and first installs go on", async () => {
  const own = { windows: [], requireApprovalFor: [] };
  const [it, inheriting] = await Promise.all([running(own), running(undefined)]);
  const defaults = { requireApprovalFor: ['MajorVersion'] };
  await configure({ upgradePolicy: { ...defaults, paused: true } });
  await cluster.until(OLMConfig, { name: 'cluster' }, ({ status }) =>
    findCondition(status?.conditions, 'UpgradesPaused'),
  );
  const held = () => it.condition('app', 'UpgradeHeld', /UpgradesPaused app.v2.0.0 waits/);
  await it.offer(app('2.0.0'), operator('client', '1.0.0', needing('app')));
  await inheriting.offer(app('2.0.0'));
  await held();
  await inheriting.condition(
    'app',
    'UpgradeHeld',
    /MajorVersion.*Once approved, it waits while upgrades are paused/,
  );

  // Its dependency ties it to the upgrade that waits.
  await it.subscribe('client');
  await it.ready('client');
  await it.subscribe('app', { upgradePolicy: own, version: '>=2.0.0' });
  await it.condition('app', 'Ready', /^False UpgradesPaused/);
  const { uid } = (await it.get(CSV, 'app.v1.0.0')).metadata;
  await it.delete(CSV, 'app.v1.0.0');
  await it.until(
    CSV,
    'app.v1.0.0',
    (live) => live?.status?.phase === 'Succeeded' && live.metadata.uid !== uid,
  );
  await held();
  await expectQuietRestart();
  expect(await it.names(CSV)).toEqual(['app.v1.0.0', 'client.v1.0.0']);

  await configure({ upgradePolicy: defaults });
  await it.ready('app', '2.0.0');
  await inheriting.plan('app', '2.0.0', 'RequiresApproval');
});

describe('onFailure: Rollback', () => {
  test('goes back by itself, stays there across a restart, and takes a later version', async () => {
    const it = await running({ onFailure: 'Rollback' });
    await it.offer(broken('1.1.0'));
    await it.condition('app', 'UpgradeHeld', /RolledBack The upgrade to 1.1.0 failed/);
    expect((await it.ready('app')).status.failedVersions).toEqual(['1.1.0']);
    await expectQuietRestart();
    expect(await it.names(CSV)).toEqual(['app.v1.0.0']);
    await it.offer(broken('1.1.0'), app('1.2.0'));
    expect((await it.ready('app', '1.2.0')).status.failedVersions).toBeUndefined();
  });

  test('is refused where it would lose data, and then lets a fix through', async () => {
    const sized = (type) => ({
      owns: [crd('sizes.test', { schema: { type: 'object', properties: { size: { type } } } })],
    });
    const it = await running(undefined, app('1.0.0', sized('integer')));
    await it.offer(broken('1.1.0', sized('string')));
    await it.until(CSV, 'app.v1.1.0', (live) => live?.status?.phase === 'Failed');
    const metadata = { name: 'big', namespace: it.namespace };
    await cluster.client.create({
      apiVersion: 'sizes.test/v1',
      kind: 'Widget',
      metadata,
      size: 'big',
    });
    await it.subscribe('app', { upgradePolicy: { onFailure: 'Rollback' } });
    await it.condition('app', 'UpgradeHeld', /RollbackBlocked.*plan back to app.v1.0.0 is refused/);
    await it.offer(broken('1.1.0', sized('string')), app('1.2.0', sized('string')));
    await it.ready('app', '1.2.0');
  });
});

test('the package policy covers Subscriptions, dependencies and plans, and follows labels', async () => {
  const bundles = [
    app('1.0.0'),
    operator('db', '1.0.0'),
    operator('client', '1.0.0', needing('db')),
  ];
  const [it, free] = await Promise.all([tenant(cluster, bundles), tenant(cluster, bundles)]);
  const label = (tier) =>
    cluster.client.patch(
      kinds.Namespace,
      { name: it.namespace },
      { metadata: { labels: { tier } } },
    );
  await label('small');
  await it.subscribe('db', { installPlanApproval: 'Manual' });
  const earlier = await it.plan('db', '1.0.0', 'RequiresApproval');
  await configure({
    packagePolicy: [
      { namespaceSelector: { matchLabels: { tier: 'small' } }, allow: ['app', 'cli*'] },
    ],
  });

  await it.condition('db', 'Ready', /^False PackageNotAllowed Package db is not allowed/);
  const isRefused = (live) => /is not allowed in namespace/.test(live.status.message);
  await it.patch(InstallPlan, earlier.metadata.name, { spec: { approved: true } });
  await it.until(InstallPlan, earlier.metadata.name, isRefused);
  const { name, namespace } = { name: 'by-hand', namespace: it.namespace };
  const spec = {
    clusterServiceVersionNames: ['app.v1.0.0'],
    approval: 'Automatic',
    approved: true,
  };
  const byHand = await cluster.client.create({
    ...typeMeta(InstallPlan),
    metadata: { name, namespace },
    spec,
  });
  const [{ resource }] = earlier.status.plan;
  const step = {
    resolving: 'app.v1.0.0',
    status: 'Unknown',
    resource: { ...resource, name: 'app.v1.0.0', manifest: JSON.stringify(bundles[0].csv) },
  };
  await cluster.client.updateStatus({
    ...byHand,
    status: { phase: 'Installing', catalogSources: [], plan: [step] },
  });
  await it.until(InstallPlan, name, isRefused);
  await it.delete(InstallPlan, name);

  await it.delete(Subscription, 'db');
  await Promise.all([it.subscribe('client'), it.subscribe('app'), free.subscribe('client')]);
  await it.condition('client', 'Ready', /^False UnmetDependency.*package policy/s);
  await Promise.all([it.ready('app'), free.ready('client')]);
  await expectQuietRestart();
  expect(await it.names(CSV)).toEqual(['app.v1.0.0']);
  await label('large');
  await it.ready('client');
});
