import { findCondition, isConditionTrue, kinds, typeMeta } from '@olm-ts/api';
import { Informer } from '@olm-ts/kube';
import { NEVER_READY } from '@olm-ts/sandbox';
import {
  bundle,
  crd,
  csv,
  operatorGroup,
  READ_CONFIG_MAPS,
  tenant,
  useOlmCluster,
} from '@olm-ts/testing';
import { describe, expect, test } from 'vitest';

const cluster = useOlmCluster();
const { ClusterServiceVersion: CSV, InstallPlan, Subscription } = kinds;
const versions = (name, ...list) => list.map((version) => bundle(csv(name, version)));
const MANUAL = { installPlanApproval: 'Manual' };
const needs = (packageName) => [
  { type: 'olm.package.required', value: { packageName, versionRange: '>=1.0.0' } },
];

describe.concurrent('installing', () => {
  test('is not Ready until the CRDs are established and the CSV has Succeeded', async ({
    expect,
  }) => {
    const widgets = crd('honest.test');
    const held = csv('app', '1.0.0', { owns: [widgets], annotations: { [NEVER_READY]: 'true' } });
    const it = await tenant(cluster, [bundle(held, [widgets])]);
    const seen = [];
    const stop = new AbortController();
    const informer = new Informer(cluster.client, Subscription, { namespace: it.namespace });
    informer.onChange((live) => live?.status && seen.push(live));
    await informer.start(stop.signal);
    await it.subscribe('app');
    // A stage that is soon over gets no status, so the rollout is held until there is one.
    await it.plan('app', '1.0.0', 'Complete');
    await it.patch(CSV, 'app.v1.0.0', { metadata: { annotations: { [NEVER_READY]: null } } });
    const ready = await it.ready('app');
    await expect
      .poll(() => findCondition(seen.at(-1).status.conditions, 'Ready').status)
      .toBe('True');
    stop.abort();

    const succeeded = await it.get(CSV, 'app.v1.0.0');
    const before = seen.filter(
      ({ metadata }) => +metadata.resourceVersion < +succeeded.metadata.resourceVersion,
    );
    expect(before.length).toBeGreaterThan(0);
    for (const { status } of before)
      expect(findCondition(status.conditions, 'Ready').status).toBe('False');
    expect(
      isConditionTrue(
        (await it.get(kinds.CustomResourceDefinition, 'widgets.honest.test')).status.conditions,
        'Established',
      ),
    ).toBe(true);
    expect(ready.status).toMatchObject({
      state: 'AtLatestKnown',
      currentCSV: 'app.v1.0.0',
      observedGeneration: 1,
      catalogHealth: [{ healthy: true }],
    });
  });

  test('says that the OperatorGroup is missing, and goes on once there is one', async () => {
    const it = await tenant(cluster, versions('app', '1.0.0'), { withoutGroup: true });
    await it.subscribe('app');
    await it.condition('app', 'Ready', /^False.*OperatorGroup/);
    await cluster.client.apply(operatorGroup(it.namespace));
    await it.ready('app');
  });

  test('follows the channel one version at a time from startingCSV, and keeps five plans', async ({
    expect,
  }) => {
    const it = await tenant(
      cluster,
      versions('app', ...[0, 1, 2, 3, 4, 5].map((minor) => `1.${minor}.0`)),
    );
    await it.subscribe('app', { startingCSV: 'app.v1.0.0' });
    await it.ready('app', '1.5.0');
    const generations = async () =>
      (await it.list(InstallPlan)).map(({ spec }) => spec.generation).sort();
    await expect.poll(generations).toEqual([2, 3, 4, 5, 6]);
  });

  test("a dependency waits for its dependent's approval, then gets a Subscription", async () => {
    const it = await tenant(cluster, [
      bundle(csv('app'), [], needs('lib')),
      ...versions('lib', '1.0.0'),
    ]);
    await it.subscribe('app', MANUAL);
    const plan = await it.plan('app', '1.0.0', 'RequiresApproval');
    expect(plan.spec.clusterServiceVersionNames).toEqual(['app.v1.0.0', 'lib.v1.0.0']);
    expect(await it.names(CSV)).toEqual([]);
    await it.approve('app', '1.0.0');
    await it.ready('app');
    const generated = await it.ready(`lib-stable-catalog-${it.namespace}`, '', 'lib.v1.0.0');
    expect(generated.metadata.annotations['olm.generated-by']).toBe(plan.metadata.name);
  });

  test('shows deprecation notices, and drops them with the catalog', async () => {
    const it = await tenant(cluster, versions('app', '1.0.0'));
    const entries = [{ reference: { schema: 'olm.package' }, message: 'Use another.' }];
    await it.publish(versions('app', '1.0.0'), [
      { schema: 'olm.deprecations', package: 'app', entries },
    ]);
    await it.subscribe('app');
    expect((await it.condition('app', 'Deprecated')).message).toBe('olm.package/app: Use another.');
    await it.publish(versions('app', '1.0.0'));
    await it.until(
      Subscription,
      'app',
      ({ status }) => !findCondition(status.conditions, 'PackageDeprecated'),
    );
  });
});

describe.concurrent('independence', () => {
  test('an Automatic Subscription installs beside a Manual one that waits', async () => {
    const it = await tenant(cluster, [
      ...versions('a', '1.0.0', '1.1.0'),
      ...versions('b', '1.0.0'),
    ]);
    await it.subscribe('a', { ...MANUAL, startingCSV: 'a.v1.0.0' });
    await it.approve('a', '1.0.0');
    await it.plan('a', '1.1.0', 'RequiresApproval');
    await it.subscribe('b');
    await it.ready('b');
    expect((await it.plan('b', '1.0.0', 'Complete')).spec.clusterServiceVersionNames).toEqual([
      'b.v1.0.0',
    ]);
    expect((await it.ready('a')).status.state).toBe('UpgradePending');
  });

  test('an unreachable catalog holds back only choices that it could change', async () => {
    const it = await tenant(cluster, [
      ...versions('free', '1.0.0'),
      bundle(csv('needy'), [], needs('elsewhere')),
    ]);
    await cluster.client.apply({
      ...typeMeta(kinds.CatalogSource),
      metadata: { name: 'down', namespace: it.namespace },
      spec: { sourceType: 'configmap', configMap: 'absent' },
    });
    await Promise.all([it.subscribe('free'), it.subscribe('needy')]);
    await it.ready('free');
    await it.condition('free', 'CatalogSourcesUnhealthy', /^True.*\/down/);
    await it.condition('needy', 'ResolutionFailed', /ErrorPreventedResolution.*\/down/);
  });

  test('one bad Subscription fails alone', async () => {
    const it = await tenant(cluster, [...versions('a', '1.0.0'), ...versions('b', '1.0.0')]);
    await Promise.all(['a', 'absent', 'b'].map((name) => it.subscribe(name)));
    await it.condition(
      'absent',
      'ResolutionFailed',
      /ConstraintsNotSatisfiable constraints not satisfiable: .*no operators found in package absent/,
    );
    for (const name of ['a', 'b']) {
      expect(
        findCondition((await it.ready(name)).status.conditions, 'ResolutionFailed'),
      ).toBeUndefined();
    }
  });

  test('a waiting plan stays while the catalog moves, and goes when the Subscription is edited', async () => {
    const it = await tenant(cluster, versions('app', '1.0.0'));
    await it.subscribe('app', MANUAL);
    const waiting = await it.plan('app', '1.0.0', 'RequiresApproval');
    await it.publish([...versions('app', '1.0.0', '1.1.0'), ...versions('marker', '1.0.0')]);
    await it.subscribe('marker');
    await it.ready('marker');
    expect((await it.get(Subscription, 'app')).status.installPlanRef.name).toBe(
      waiting.metadata.name,
    );
    await it.subscribe('app', { installPlanApproval: 'Automatic' });
    await it.ready('app', '1.1.0');
    expect(await it.get(InstallPlan, waiting.metadata.name)).toBeUndefined();
  });
});

describe.concurrent('versions', () => {
  test('stays within spec.version, shows what lies beyond, and follows a wider one', async () => {
    const it = await tenant(cluster, versions('app', '1.0.0', '1.1.0', '1.2.0'));
    await it.subscribe('app', { version: '<=1.1' });
    await it.ready('app', '1.1.0');
    await it.condition('app', 'UpgradeHeld', /OutsideVersionRange app.v1.2.0 is available/);
    await it.subscribe('app', { version: '<=1.2' });
    await it.ready('app', '1.2.0');
  });

  test('says what is wrong with a spec.version', async () => {
    const it = await tenant(cluster, versions('app', '1.0.0'));
    await it.subscribe('app', { version: 'newest' });
    await it.condition('app', 'Ready', /^False.*"newest"/);
  });

  test.for([
    {
      name: 'that never became ready',
      annotations: { [NEVER_READY]: 'true' },
      phase: 'Installing',
    },
    { name: 'that succeeded', annotations: undefined, phase: 'Succeeded' },
  ])('rolls back from a version $name', async ({ annotations, phase }, { expect }) => {
    const widgets = crd(`${phase.toLowerCase()}.test`);
    const options = { owns: [widgets], permissions: READ_CONFIG_MAPS };
    const old = bundle(csv('app', '1.0.0', options), [widgets]);
    const it = await tenant(cluster, [old]);
    await it.subscribe('app');
    await it.ready('app');
    const widget = {
      apiVersion: `${widgets.spec.group}/v1`,
      kind: 'Widget',
      metadata: { name: 'kept', namespace: it.namespace },
    };
    const { uid } = (await cluster.client.apply(widget)).metadata;
    await it.publish([old, bundle(csv('app', '1.1.0', { ...options, annotations }), [widgets])]);
    await it.until(CSV, 'app.v1.1.0', (live) => live?.status?.phase === phase);
    if (!annotations) await it.ready('app', '1.1.0');

    await it.subscribe('app', { version: '1.0.0' });
    await it.approve('app', '1.0.0');
    await it.ready('app');
    await expect.poll(() => it.names(CSV)).toEqual(['app.v1.0.0']);
    await it.condition('app', 'UpgradeHeld', /app.v1.1.0/);
    expect((await it.get(kinds.Deployment, 'app')).spec.template.spec.containers[0].image).toMatch(
      /:1.0.0$/,
    );
    expect((await cluster.client.apply(widget)).metadata.uid).toBe(uid);
  });

  test('with fail-forward, a corrected version replaces a failed plan', async () => {
    const group = { upgradeStrategy: 'TechPreviewUnsafeFailForward' };
    const broken = [
      ...versions('app', '1.0.0'),
      bundle(csv('app', '1.1.0', { minKubeVersion: '9.0.0' })),
    ];
    const it = await tenant(cluster, broken, { group });
    await it.subscribe('app', { startingCSV: 'app.v1.0.0' });
    await it.until(Subscription, 'app', (live) => live.status?.state === 'UpgradeFailed');
    await it.publish([...broken, bundle(csv('app', '1.2.0', { skips: ['app.v1.0.0'] }))]);
    await it.ready('app', '1.2.0');
  });
});

describe.concurrent('repair and removal', () => {
  test('a deleted CSV comes back at its version', async () => {
    const it = await tenant(cluster, versions('app', '1.0.0'));
    await it.subscribe('app', MANUAL);
    await it.approve('app', '1.0.0');
    await it.ready('app');
    await it.publish(versions('app', '1.0.0', '1.1.0'));
    await it.plan('app', '1.1.0', 'RequiresApproval');
    await it.delete(CSV, 'app.v1.0.0');
    await it.approve('app', '1.0.0');
    await it.ready('app');
  });

  test('a deleted plan is made again', async () => {
    const it = await tenant(cluster, versions('app', '1.0.0'));
    await it.subscribe('app', MANUAL);
    const { metadata } = await it.plan('app', '1.0.0', 'RequiresApproval');
    await it.delete(InstallPlan, metadata.name);
    await it.until(
      Subscription,
      'app',
      ({ status }) => status.installPlanRef && status.installPlanRef.uid !== metadata.uid,
    );
    await it.approve('app', '1.0.0');
    await it.ready('app');
  });

  test('Uninstall removes the operator and keeps its data; Orphan keeps both', async ({
    expect,
  }) => {
    const widgets = crd('uninstall.test');
    const marked = csv('marked', '1.0.0', {
      owns: [widgets],
      clusterPermissions: READ_CONFIG_MAPS,
    });
    const it = await tenant(cluster, [bundle(marked, [widgets]), ...versions('plain', '1.0.0')]);
    await Promise.all([
      it.subscribe('marked', { deletionPolicy: 'Uninstall' }),
      it.subscribe('plain'),
    ]);
    await Promise.all([it.ready('marked'), it.ready('plain')]);
    await cluster.client.apply({
      apiVersion: 'uninstall.test/v1',
      kind: 'Widget',
      metadata: { name: 'kept', namespace: it.namespace },
    });
    await Promise.all([it.delete(Subscription, 'marked'), it.delete(Subscription, 'plain')]);

    await expect.poll(() => it.names(Subscription)).toEqual([]);
    await expect.poll(() => it.names(kinds.Deployment)).toEqual(['plain']);
    expect(await it.names(CSV)).toEqual(['plain.v1.0.0']);
    expect(
      await cluster.client.list(kinds.ClusterRole, { labelSelector: 'olm.owner=marked.v1.0.0' }),
    ).toEqual([]);
    expect(await it.names(await cluster.client.discover('uninstall.test/v1', 'Widget'))).toEqual([
      'kept',
    ]);
  });

  test('an operator that another requires is uninstalled only after it', async ({ expect }) => {
    const it = await tenant(cluster, [
      bundle(csv('app'), [], needs('lib')),
      ...versions('lib', '1.0.0'),
    ]);
    for (const name of ['lib', 'app']) {
      await it.subscribe(name, { deletionPolicy: 'Uninstall' });
      await it.ready(name);
    }
    await it.delete(Subscription, 'lib');
    await it.condition('lib', 'UninstallBlocked', /required by app.v1.0.0/);
    expect(await it.names(CSV)).toHaveLength(2);
    await it.delete(Subscription, 'app');
    await expect.poll(() => it.names(CSV)).toEqual([]);
    await expect.poll(() => it.names(Subscription)).toEqual([]);
  });
});

describe('with the controller stopped in between', () => {
  const withoutStatus = ({
    apiVersion,
    kind,
    metadata: { name, namespace, labels, annotations },
    spec,
  }) => ({
    apiVersion,
    kind,
    metadata: { name, namespace, labels, annotations },
    spec,
  });

  test.each([
    { lost: 'the status of the plan', path: /installplans\/.*\/status$/ },
    { lost: 'the status of the Subscription', path: /subscriptions\/app\/status$/ },
  ])('one plan and one CSV result when $lost is lost', async ({ path }) => {
    const it = await tenant(cluster, versions('app', '1.0.0'));
    let lost = 0;
    cluster.onRequest = (call, send) => {
      const hasPlan = cluster.writes.some((write) =>
        write.includes(`${it.namespace}/installplans`),
      );
      if (hasPlan && path.test(call.path)) throw new Error(`lost write ${++lost}`);
      return send();
    };
    await it.subscribe('app');
    await expect.poll(() => lost).toBeGreaterThan(0);
    await cluster.restart();

    const { status } = await it.ready('app');
    expect(await it.names(InstallPlan)).toEqual([status.installPlanRef.name]);
    expect(await it.names(CSV)).toEqual(['app.v1.0.0']);
    expect(findCondition(status.conditions, 'ResolutionFailed')).toBeUndefined();
  });

  test('a restore from backup keeps the version and offers the next', async () => {
    const it = await tenant(cluster, versions('app', '1.0.0'));
    await it.subscribe('app', MANUAL);
    await it.approve('app', '1.0.0');
    await it.ready('app');
    await cluster.stop();
    const backup = (await Promise.all([Subscription, InstallPlan, CSV].map(it.list))).flat();
    await it.patch(CSV, 'app.v1.0.0', { metadata: { finalizers: null } });
    for (const { kind, metadata } of backup) await it.delete(kinds[kind], metadata.name);
    for (const object of backup) await cluster.client.create(withoutStatus(object));
    await it.publish(versions('app', '1.0.0', '1.1.0'));
    await cluster.start();

    await it.plan('app', '1.1.0', 'RequiresApproval');
    await it.ready('app');
    expect(await it.names(CSV)).toEqual(['app.v1.0.0']);
  });

  test('what upstream held beside a Manual Subscription stays held until it is released', async () => {
    const it = await tenant(cluster, [...versions('auto', '1.0.0'), ...versions('pin', '1.0.0')]);
    await Promise.all([it.subscribe('auto'), it.subscribe('pin', MANUAL)]);
    const { status } = await it.ready('auto');
    await cluster.stop();
    const upstreams = { ...status, observedGeneration: undefined, conditions: [] };
    await cluster.client.updateStatus({
      ...(await it.get(Subscription, 'auto')),
      status: upstreams,
    });
    await it.publish([...versions('auto', '1.0.0', '1.1.0'), ...versions('pin', '1.0.0')]);
    await cluster.start();

    await it.plan('auto', '1.1.0', 'RequiresApproval');
    await it.condition('auto', 'UpgradeHeld', /HeldByManualNeighbour.*olm.release-hold/);
    await it.patch(Subscription, 'auto', {
      metadata: { annotations: { 'olm.release-hold': 'true' } },
    });
    await it.ready('auto', '1.1.0');
  });

  test('a restart writes nothing', async () => {
    await cluster.settle();
    cluster.writes.length = 0;
    await cluster.restart();
    await cluster.settle();
    expect(cluster.writes).toEqual([]);
  });
});
