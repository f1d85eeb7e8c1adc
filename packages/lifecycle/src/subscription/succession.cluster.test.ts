import { findCondition, kinds, timestamp, typeMeta } from '@olm-ts/api';
import { NEVER_READY } from '@olm-ts/sandbox';
import { bundle, crd, csv, READ_CONFIG_MAPS, tenant, useOlmCluster } from '@olm-ts/testing';
import { describe, expect, test, vi } from 'vitest';
import { writesAfterRestart } from '../csv/testing/tenant.ts';
import { validator } from '../csv/testing/webhooks.ts';

const cluster = useOlmCluster();
const { ClusterServiceVersion: CSV, Deployment, InstallPlan, Subscription } = kinds;
const [V1, V2, V3] = ['app.v1.0.0', 'app.v2.0.0', 'app.v3.0.0'];
const app = (version, options = {}, manifests = []) =>
  bundle(csv('app', version, { permissions: READ_CONFIG_MAPS, ...options }), manifests);
const TOO_NEW = { minKubeVersion: '9.0.0' };

/** A version whose pod never gets ready. With a deadline, its rollout times out. */
function unready(version, { deadline = undefined, ...options } = {}) {
  const built = app(version, options);
  const [{ spec }] = built.csv.spec.install.spec.deployments;
  spec.template.metadata.annotations = { [NEVER_READY]: 'true' };
  spec.progressDeadlineSeconds = deadline;
  return built;
}

async function running(first = app('1.0.0'), spec = {}) {
  const it = await tenant(cluster, [first]);
  await it.subscribe('app', spec);
  if (spec.installPlanApproval) await it.approve('app', '1.0.0');
  await it.ready('app');
  const only = (name) =>
    vi.waitFor(async () => expect(await it.names(CSV)).toEqual([name]), { timeout: 60_000 });
  const reaches = (name, phase) => it.until(CSV, name, (live) => live?.status?.phase === phase);
  const upgradeable = async (name, status) => {
    await it.until(kinds.OperatorCondition, name);
    const condition = { type: 'Upgradeable', status, reason: 'Busy', message: 'migrating' };
    const conditions = [{ ...condition, lastTransitionTime: timestamp(new Date()) }];
    await it.patch(kinds.OperatorCondition, name, { spec: { conditions } });
    // Two watches have no order: what a test does next could be seen before this.
    await it.until(
      kinds.OperatorCondition,
      name,
      (live) => live.status?.conditions?.[0]?.status === status,
    );
  };
  return { ...it, first, only, reaches, upgradeable };
}

describe.concurrent('rolling back', () => {
  test('from a version that never ran keeps the pod, the Service and the webhook', async () => {
    const options = { webhookdefinitions: [validator()] };
    const it = await running(app('1.0.0', options));
    const serving = async () => {
      const labelSelector = `olm.owner.namespace=${it.namespace}`;
      const pods = (await it.list(kinds.Pod)).filter((p) => !p.metadata.annotations[NEVER_READY]);
      const hooks = await cluster.client.list(kinds.ValidatingWebhookConfiguration, {
        labelSelector,
      });
      const rest = await Promise.all([Deployment, kinds.Service].map(it.list));
      return [...pods, ...hooks, ...rest.flat()].map(({ metadata }) => metadata.uid);
    };
    const before = await serving();
    expect(before).toHaveLength(4);
    await it.publish([it.first, unready('2.0.0', options)]);
    await it.reaches(V2, 'Installing');
    await it.upgradeable(V2, 'False');

    await it.subscribe('app', { version: '1.0.0' });
    await it.condition('app', 'Ready', /^False RequiresApproval/);
    await it.approve('app', '1.0.0');
    await it.only(V1);
    await it.ready('app');
    expect(await serving()).toEqual(before);
  });

  test('and then lifting the pin upgrades again', async () => {
    const it = await running();
    await it.publish([it.first, app('2.0.0')]);
    await it.ready('app', '2.0.0');
    await it.subscribe('app', { version: '1.0.0' });
    await it.condition('app', 'Ready', /^False RequiresApproval/);
    await it.approve('app', '1.0.0');
    await it.ready('app');
    await it.patch(Subscription, 'app', { spec: { version: null } });
    await it.ready('app', '2.0.0');
    await it.only(V2);
  });
});

test('webhooks follow the pod that serves them', async () => {
  const hooked = (generateName) => ({ webhookdefinitions: [{ ...validator(), generateName }] });
  const it = await running(app('1.0.0', hooked('old.example.test')));
  const registered = async () => {
    const labelSelector = `olm.owner.namespace=${it.namespace}`;
    const found = await cluster.client.list(kinds.ValidatingWebhookConfiguration, {
      labelSelector,
    });
    return found.map(({ webhooks }) => webhooks[0].name);
  };
  await it.publish([it.first, unready('2.0.0', hooked('new.example.test'))]);
  await it.reaches(V2, 'Installing');
  expect(await registered()).toEqual(['old.example.test']);
  await it.publish([it.first, app('3.0.0', { ...hooked('new.example.test'), skips: [V2] })]);
  await it.only(V3);
  expect(await registered()).toEqual(['new.example.test']);
});

describe.concurrent('a hold', () => {
  test('keeps an approved plan from writing, until it is lifted', async () => {
    const it = await running();
    const widgets = crd('held.test');
    await it.upgradeable(V1, 'False');
    await it.publish([it.first, app('2.0.0', { owns: [widgets] }, [widgets])]);
    await it.condition('app', 'Ready', /^False OperatorConditionNotUpgradeable.*migrating/);
    const { status } = await it.plan('app', '2.0.0', 'Installing');
    expect(status.message).toContain('migrating');
    expect(await it.list(CSV)).toMatchObject([{ status: { phase: 'Succeeded' } }]);
    expect(
      await cluster.client.get(kinds.CustomResourceDefinition, widgets.metadata),
    ).toBeUndefined();
    await it.upgradeable(V1, 'True');
    await it.ready('app', '2.0.0');
  });
});

describe.concurrent('a fix', () => {
  test('replaces a version whose rollout timed out', async () => {
    const it = await running();
    const { uid } = (await it.get(Deployment, 'app')).metadata;
    await it.publish([it.first, unready('2.0.0', { deadline: 2 }), app('3.0.0')]);
    await it.ready('app', '3.0.0');
    await it.only(V3);
    expect((await it.get(Deployment, 'app')).metadata.uid).toBe(uid);
  });

  test('waits for a version that is rolling out, unless it skips that', async () => {
    const it = await running();
    await it.publish([it.first, unready('2.0.0'), app('3.0.0')]);
    await it.reaches(V2, 'Installing');
    await it.condition('app', 'UpgradeHeld', /RolloutInProgress app.v3.0.0/);
    expect(await it.names(CSV)).toEqual([V1, V2]);
    await it.publish([it.first, app('3.0.0', { skips: [V2] })]);
    await it.only(V3);
  });

  test('replaces a version whose plan is refused', async () => {
    const it = await running();
    await it.publish([it.first, app('2.0.0', TOO_NEW), app('3.0.0')]);
    await it.ready('app', '3.0.0');
    expect((await it.get(CSV, V3)).spec.replaces).toBe(V1);
  });

  test('may be a setting, for an invalid Deployment that kept the plan from writing', async () => {
    const it = await running();
    const invalid = app('2.0.0');
    const [container] = invalid.csv.spec.install.spec.deployments[0].spec.template.spec.containers;
    container.volumeMounts = [{ name: 'absent', mountPath: '/data' }];
    await it.publish([it.first, invalid]);
    await it.condition('app', 'InstallPlanFailed', /volumeMounts.*absent/);
    expect(await it.list(CSV)).toMatchObject([{ status: { phase: 'Succeeded' } }]);
    await it.subscribe('app', { config: { volumes: [{ name: 'absent', emptyDir: {} }] } });
    await it.ready('app', '2.0.0');
  });

  test('is not needed once the first refusal is mended', async () => {
    const it = await running();
    const needed = crd('needed.test');
    const taken = {
      ...typeMeta(kinds.ConfigMap),
      metadata: { name: 'taken' },
      data: { by: 'app' },
    };
    const metadata = { name: 'taken', namespace: it.namespace };
    await cluster.client.create({ ...taken, metadata, data: { by: 'person' } });
    await it.publish([it.first, app('2.0.0', {}, [taken]), app('3.0.0', { owns: [needed] })]);
    await it.condition('app', 'Ready', /widgets.needed.test, which neither.*stands in for app.v2/);
    expect(await it.names(CSV)).toEqual([V1]);
    await it.delete(kinds.ConfigMap, 'taken');
    await it.only(V2);
    await cluster.client.create(needed);
    await it.ready('app', '3.0.0');
  });
});

test('a deleted CRD comes back', async () => {
  const widgets = crd('deleted.test');
  const it = await running(app('1.0.0', { owns: [widgets] }, [widgets]));
  const { CustomResourceDefinition: CRD } = kinds;
  const { uid } = (await cluster.client.get(CRD, widgets.metadata)).metadata;
  await cluster.client.delete(CRD, widgets.metadata);
  await cluster.until(CRD, widgets.metadata, (live) => live && live.metadata.uid !== uid);
  await it.ready('app');
  await cluster.settle();
  expect(await it.list(InstallPlan)).toHaveLength(2);
});

describe.concurrent('Ready', () => {
  test.for([
    { version: '9.0.0', says: /^False OutsideVersionRange.*all that the channel has.*1\.0\.0/ },
    { version: '<1.0.0', says: /^False OutsideVersionRange/ },
    { version: 'latest', says: /^False.*invalid version/ },
  ])('is False for spec.version $version', async ({ version, says }) => {
    const it = await running();
    await it.subscribe('app', { version });
    await it.condition('app', 'Ready', says);
  });

  test('names a way into a channel that no upgrade leads to', async () => {
    const it = await running();
    await it.publish([app('2.0.0')]);
    await it.condition('app', 'Ready', /^False NoUpgradePath.*set spec.version to 2\.0\.0/);
    await it.subscribe('app', { version: '2.0.0' });
    await it.approve('app', '2.0.0');
    await it.ready('app', '2.0.0');
  });

  test('stays True when the CatalogSource is deleted', async () => {
    const it = await running();
    await it.delete(kinds.CatalogSource, 'catalog');
    await it.condition('app', 'ResolutionFailed');
    const { status } = await it.get(Subscription, 'app');
    expect(findCondition(status.conditions, 'Ready').status).toBe('True');
  });
});

/** Copies a tenant to a new namespace, without status, UIDs or owners. */
async function restoreElsewhere(it, beforeStart = undefined, settings = {}) {
  await cluster.stop();
  const namespace = await cluster.namespace('restored');
  const types = [kinds.ServiceAccount, kinds.Role, kinds.RoleBinding, Deployment, InstallPlan];
  const backup = await Promise.all(
    [...types, CSV, kinds.ConfigMap, kinds.CatalogSource, kinds.OperatorGroup, Subscription].map(
      it.list,
    ),
  );
  for (const { status, metadata, ...rest } of backup.flat()) {
    const { name, labels, annotations } = metadata;
    if (['default', 'kube-root-ca.crt'].includes(name)) continue;
    const text = JSON.stringify({
      ...rest,
      metadata: { name, namespace, labels, annotations },
    });
    await cluster.client.create(JSON.parse(text.replaceAll(it.namespace, namespace)));
  }
  await beforeStart?.(namespace);
  await cluster.start(settings);
  return namespace;
}

describe('with the controller stopped in between', () => {
  test('two CSVs that replace each other are untangled', async () => {
    const it = await running();
    await cluster.stop();
    await it.publish([it.first, app('2.0.0')]);
    await it.patch(CSV, V1, { spec: { replaces: V2 } });
    await cluster.client.create(csv('app', '2.0.0', { namespace: it.namespace, replaces: V1 }));
    await cluster.start();
    await it.only(V2);
    await it.ready('app', '2.0.0');
  });

  test.for(['Automatic', 'Manual'])(
    'a restored namespace gets its rights back (%s)',
    async (mode) => {
      const spec = mode === 'Manual' ? { installPlanApproval: mode } : {};
      const it = await running(app('1.0.0', { clusterPermissions: READ_CONFIG_MAPS }), spec);
      const namespace = await restoreElsewhere(it);
      const at = (name) => ({ name, namespace });
      const { status } = await cluster.until(
        Subscription,
        at('app'),
        (live) => live.status?.installPlanRef,
      );
      if (mode === 'Manual')
        await cluster.client.patch(InstallPlan, at(status.installPlanRef.name), {
          spec: { approved: true },
        });
      await cluster.until(
        Subscription,
        at('app'),
        (live) => findCondition(live.status.conditions, 'Ready').status === 'True',
      );
      const labelSelector = `olm.owner.namespace=${namespace},olm.owner=${V1}`;
      expect(await cluster.client.list(kinds.ClusterRoleBinding, { labelSelector })).toHaveLength(
        1,
      );
      const { metadata } = await cluster.client.get(Deployment, at('app'));
      expect(metadata.ownerReferences).toMatchObject([{ name: V1 }]);
      const account = await cluster.client.get(kinds.ServiceAccount, at('app'));
      expect(account.metadata.ownerReferences).toMatchObject([{ name: V1 }]);
      const plans = () => cluster.client.list(InstallPlan, { namespace });
      await expect.poll(plans).toMatchObject([{ status: { phase: 'Complete' } }]);
    },
  );

  test('a restored Manual install that needs no plan owns its objects again', async () => {
    const it = await running(app('1.0.0'), { installPlanApproval: 'Manual' });
    const namespace = await restoreElsewhere(it);
    await cluster.until(CSV, { name: V1, namespace }, (live) => live.status?.phase === 'Succeeded');
    await expect.poll(() => cluster.client.list(InstallPlan, { namespace })).toEqual([]);
    for (const type of [kinds.ServiceAccount, kinds.Role, kinds.RoleBinding]) {
      const labelSelector = `operators.coreos.com/app.${namespace}`;
      const found = await cluster.client.list(type, { namespace, labelSelector });
      const owners = found.map(({ metadata }) => metadata.ownerReferences?.[0].name);
      expect(new Set(owners), type.kind).toEqual(new Set([V1]));
    }
  });

  test('an uninstall straight after a restore leaves nothing', async () => {
    const it = await running(app('1.0.0'), { deletionPolicy: 'Uninstall' });
    const namespace = await restoreElsewhere(
      it,
      async (namespace) => {
        const name = { name: 'app', namespace };
        const metadata = { finalizers: ['operators.coreos.com/uninstall'] };
        await cluster.client.patch(Subscription, name, { metadata });
        await cluster.client.delete(Subscription, name);
      },
      { uninstallGraceMs: 0 },
    );
    await cluster.until(Subscription, { name: 'app', namespace }, (live) => !live);
    const labelSelector = `operators.coreos.com/app.${namespace}`;
    for (const type of [kinds.ServiceAccount, kinds.Role, kinds.RoleBinding, Deployment])
      await expect.poll(() => cluster.client.list(type, { namespace, labelSelector })).toEqual([]);
  });

  test('a restored upgrade ties the old version’s Deployment to the old CSV', async () => {
    const it = await running();
    const next = unready('2.0.0');
    next.csv.spec.install.spec.deployments[0].name = 'renamed';
    await it.publish([it.first, next]);
    await it.reaches(V2, 'Installing');
    const namespace = await restoreElsewhere(it);
    const owners = async () =>
      (await cluster.client.list(Deployment, { namespace })).map(({ metadata }) => [
        metadata.name,
        metadata.ownerReferences?.[0].name,
      ]);
    await expect.poll(owners).toContainEqual(['app', V1]);
  });

  test('a restart writes nothing', async () => {
    expect(await writesAfterRestart(cluster)).toEqual([]);
  });
});
