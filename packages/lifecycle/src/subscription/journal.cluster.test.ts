import { kinds } from '@olm-ts/api';
import { bundle, csv, tenant, useOlmCluster } from '@olm-ts/testing';
import { isWatch, startFaultyProxy } from '@olm-ts/testing/faulty-proxy';
import { beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import { writesAfterRestart } from '../csv/testing/tenant.ts';
import { createMetrics } from '../metrics/index.ts';
import { LEASE_NAME } from '../runtime/leadership.ts';
import { startOlm } from '../start-olm.ts';

const cluster = useOlmCluster();
const metrics = createMetrics();
const logs = [];
beforeAll(() => {
  metrics.observe(cluster.olm);
  for (const level of ['info', 'warn']) {
    vi.spyOn(cluster.olm.runtime.log, level).mockImplementation((fields, message) =>
      logs.push({ ...fields, level, message }),
    );
  }
});
const app = (version, options = {}) => bundle(csv('app', version, options));

async function watched({ poll }, bundles) {
  const it = await tenant(cluster, bundles);
  const { namespace } = it;
  return {
    ...it,
    events: (kind) =>
      poll(async () =>
        (await it.list(kinds.Event))
          .filter(({ involvedObject }) => involvedObject.kind === kind)
          .map(({ reason }) => reason)
          .sort(),
      ),
    logs: () =>
      poll(() =>
        logs
          .filter((line) => line.namespace === namespace)
          .map(({ level, message, version, reason }) => `${level} ${message} ${version ?? reason}`),
      ),
    series: () =>
      poll(async () =>
        (await metrics.registry.metrics())
          .split('\n')
          .filter((line) => line.startsWith('subscription_') && line.includes(`"${namespace}"`))
          .map((line) => line.replace(/namespace=.*package="app",?/, '')),
      ),
  };
}

describe.concurrent('on-call', () => {
  test('sees an install, an upgrade, a rollback and a removal, once each', async ({ expect }) => {
    const it = await watched(expect, [app('1.0.0')]);
    await it.subscribe('app', { deletionPolicy: 'Uninstall' });
    await it.ready('app');
    await it.events('Subscription').toEqual(['Installed']);
    await it.events('InstallPlan').toEqual([]);
    await it.series().toEqual(['subscription_ready{reason="InstallSucceeded"} 1']);

    await it.publish([app('1.0.0'), app('2.0.0')]);
    expect((await it.ready('app', '2.0.0')).status.runningVersion).toBe('2.0.0');
    await it.subscribe('app', { deletionPolicy: 'Uninstall', version: '1.0.0' });
    await it.series().toContain('subscription_awaiting_approval{} 1');
    await it.approve('app', '1.0.0');
    await it.ready('app');
    await it.series().toContain('subscription_upgrade_held{reason="OutsideVersionRange"} 1');
    await it
      .events('Subscription')
      .toEqual(['Installed', 'RequiresApproval', 'RolledBack', 'UpgradeHeld', 'Upgraded']);
    await it
      .events('InstallPlan')
      .toEqual(['Approved', 'Complete', 'Complete', 'RequiresApproval']);

    await it.delete(kinds.Subscription, 'app');
    await it.series().toEqual([]);
    await it
      .logs()
      .toEqual([
        'info operator installed 1.0.0',
        'info operator upgraded 2.0.0',
        'info subscription waits for approval RequiresApproval',
        'info operator rolled back 1.0.0',
        'info operator removed 1.0.0',
      ]);
  });

  test('sees a stuck Subscription', async ({ expect }) => {
    const it = await watched(expect, [app('1.0.0')]);
    await it.subscribe('app', { channel: 'mistyped' });
    await it.series().toEqual(['subscription_ready{reason="ChannelNotFound"} 0']);
    await it.events('Subscription').toEqual(['ChannelNotFound']);
    await it.logs().toEqual(['warn subscription is stuck ChannelNotFound']);
  });

  test('sees a deprecation, and that updates stop with the CatalogSource', async ({ expect }) => {
    const it = await watched(expect, [app('1.0.0')]);
    await it.subscribe('app');
    await it.ready('app');
    const entries = [{ reference: { schema: 'olm.package' }, message: 'Use another.' }];
    await it.publish([app('1.0.0')], [{ schema: 'olm.deprecations', package: 'app', entries }]);
    await it.series().toContain('subscription_deprecated{} 1');
    await it.delete(kinds.CatalogSource, 'catalog');
    await it.condition('app', 'Ready', /^True.*Updates have stopped/);
    await it.series().toContain('subscription_updates_stopped{reason="CatalogSourceMissing"} 1');
    await it.events('Subscription').toEqual(['Deprecated', 'Installed', 'UpdatesStopped']);
  });

  test('is not told Ready while a plan waits in place of a refused one', async ({ expect }) => {
    const it = await watched(expect, [app('1.0.0')]);
    await it.subscribe('app', { installPlanApproval: 'Manual' });
    await it.approve('app', '1.0.0');
    await it.ready('app');
    await it.publish([app('1.0.0'), app('2.0.0', { minKubeVersion: '9.0.0' }), app('3.0.0')]);
    await it.approve('app', '2.0.0');
    await it.condition('app', 'Ready', /^False UpgradeRefused.*app.v3.0.0.*app.v2.0.0.*9\.0\.0/);
    await it.events('InstallPlan').toContain('Failed');
    expect((await it.get(kinds.Subscription, 'app')).status.runningVersion).toBe('1.0.0');
  });
});

test('a second term as the leader upgrades, and tells of it once', async () => {
  const it = await watched(expect, [app('1.0.0')]);
  await it.subscribe('app');
  await it.ready('app');
  const lease = { namespace: 'olm', name: LEASE_NAME };
  for (const holderIdentity of ['another', null]) {
    await cluster.client.patch(kinds.Lease, lease, { spec: { holderIdentity } });
    await expect.poll(() => cluster.olm.isLeading()).toBe(!holderIdentity);
  }
  await cluster.olm.idle();
  await it.publish([app('1.0.0'), app('2.0.0')]);
  await it.ready('app', '2.0.0');
  await cluster.settle();
  await it.events('Subscription').toEqual(['Installed', 'Upgraded']);
  await it.logs().toEqual(['info operator installed 1.0.0', 'info operator upgraded 2.0.0']);
});

test('a restart records nothing again', async () => {
  expect(await writesAfterRestart(cluster)).toEqual([]);
});

test('a watch that fails is logged and counted', async () => {
  const proxy = await startFaultyProxy(cluster.sandbox.kubeconfig);
  proxy.fault = (request, response) =>
    isWatch(request) && request.url.includes('/catalogsources') && !!response.writeHead(403).end();
  const { telemetry, registry } = createMetrics();
  const log = { debug: vi.fn(), info: vi.fn(), warn: vi.fn(), error: vi.fn() };
  const standby = await startOlm({ client: proxy.client, log, telemetry });
  onTestFinished(() => standby.stop());
  await expect
    .poll(() => registry.metrics())
    .toMatch(/cache_errors_total{kind="CatalogSource"} [2-9]/);
  expect(log.warn.mock.calls).toMatchObject([
    [{ kind: 'CatalogSource' }, 'a watch or its cache failed'],
  ]);
});
