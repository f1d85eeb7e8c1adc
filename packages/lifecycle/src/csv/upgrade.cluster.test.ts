import { kinds, MANAGED, ownerLabels, timestamp, typeMeta } from '@olm-ts/api';
import { connect } from '@olm-ts/kube';
import { NEVER_READY } from '@olm-ts/sandbox';
import { bundle, crd, csv, tenant as tenantWithCatalog, useOlmCluster } from '@olm-ts/testing';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { CSV, deploymentSpecOf, tenant, writesAfterRestart } from './testing/tenant.ts';

const cluster = useOlmCluster();
const [V1, V2] = ['app.v1.0.0', 'app.v2.0.0'];
const second = (options = {}) => csv('app', '2.0.0', { replaces: V1, ...options });
const imageOf = (deployment) => deployment?.spec.template.spec.containers[0].image;

describe('replacement', () => {
  test('updates the Deployment in place, then deletes the old CSV', async () => {
    const ns = await tenant(cluster);
    await ns.install(csv('app'));
    const before = await ns.get(kinds.Deployment, 'app');
    const { metadata } = await ns.install(second());
    await ns.gone(CSV, V1);

    const after = await ns.get(kinds.Deployment, 'app');
    expect(after.metadata).toMatchObject({
      uid: before.metadata.uid,
      ownerReferences: [{ uid: metadata.uid }],
    });
    expect(imageOf(after)).toBe('example.test/app:2.0.0');
  });

  test('the old version comes back when its successor is deleted', async () => {
    const ns = await tenant(cluster);
    await ns.install(csv('app'));
    await ns.create(second({ annotations: { [NEVER_READY]: 'true' } }));
    await ns.reaches(V2, 'Installing');
    await ns.reaches(V1, 'Replacing');

    await ns.delete(CSV, V2);
    await ns.until(kinds.Deployment, 'app', (live) => imageOf(live) === 'example.test/app:1.0.0');
    await ns.reaches(V1, 'Succeeded');
  });

  test('recreates a Deployment whose selector changed', async () => {
    const ns = await tenant(cluster);
    await ns.install(csv('app'));
    const next = second();
    const matchLabels = { app: 'app', tier: 'control' };
    deploymentSpecOf(next).selector = { matchLabels };
    deploymentSpecOf(next).template.metadata.labels = matchLabels;

    await ns.install(next);
    expect((await ns.get(kinds.Deployment, 'app')).spec.selector).toEqual({ matchLabels });
  });

  test('keeps the running Deployment when its replacement is invalid', async () => {
    const ns = await tenant(cluster);
    await ns.install(csv('app'));
    const next = second();
    deploymentSpecOf(next).selector = { matchLabels: { matches: 'nothing' } };
    await ns.create(next);

    const { status } = await ns.reaches(V2, 'Failed', 'InstallComponentFailed');
    expect(status.message).toContain('`selector` does not match template `labels`');
    expect(imageOf(await ns.get(kinds.Deployment, 'app'))).toBe('example.test/app:1.0.0');
    await ns.delete(CSV, V2);
    await ns.reaches(V1, 'Succeeded');
  });
});

describe("the Subscription's config", () => {
  test('replicas last through an upgrade, and end with the override', async () => {
    const ns = await tenant(cluster);
    const subscribed = await ns.subscribe('app', { replicas: [{ deployment: 'app', count: 3 }] });
    const replicas = async () => (await ns.get(kinds.Deployment, 'app')).spec.replicas;

    await ns.install(subscribed(csv('app')));
    expect(await replicas()).toBe(3);
    await ns.install(subscribed(second()));
    expect(await replicas()).toBe(3);
    await ns.patch(kinds.Subscription, 'app', { spec: { config: null } });
    await expect.poll(replicas).toBe(1);
    await ns.reaches(V2, 'Succeeded');
  });

  test('every pod has the pull secret, from the first on', async () => {
    const first = bundle(csv('app'));
    const ns = await tenantWithCatalog(cluster, [first]);
    const imagePullSecrets = [{ name: 'login' }];
    await ns.subscribe('app', { config: { imagePullSecrets } });
    await ns.ready('app');
    await ns.publish([first, bundle(second())]);
    await ns.ready('app', '2.0.0');

    const { metadata } = await ns.get(kinds.Deployment, 'app');
    expect(metadata.annotations['deployment.kubernetes.io/revision']).toBe('2');
    const sets = await cluster.client.list(kinds.ReplicaSet, { namespace: ns.namespace });
    expect(sets.map(({ spec }) => spec.template.spec.imagePullSecrets)).toEqual([
      imagePullSecrets,
      imagePullSecrets,
    ]);
  });

  test('an override for an unknown Deployment is reported, and changes nothing', async () => {
    const ns = await tenant(cluster);
    await ns.install((await ns.subscribe('app'))(csv('app')));
    const configure = (config) => ns.patch(kinds.Subscription, 'app', { spec: { config } });

    const negative = configure({ replicas: [{ deployment: 'app', count: -1 }] });
    await expect(negative).rejects.toThrow('spec.config.replicas[0].count');
    await configure({ args: [{ deployment: 'typo', values: ['-v'] }] });
    const { status } = await ns.reaches(V1, 'Failed', 'InstallComponentFailed');
    expect(status.message).toContain('names deployment "typo"');
    await configure(null);
    await ns.reaches(V1, 'Succeeded');
    expect((await ns.get(kinds.Deployment, 'app')).metadata.generation).toBe(1);
  });
});

test('an operator holds its upgrade back through its OperatorCondition', async () => {
  const ns = await tenant(cluster);
  await ns.install(csv('app'));
  await ns.until(kinds.RoleBinding, V1);
  const admin = await connect({ kubeconfig: cluster.sandbox.kubeconfig });
  onTestFinished(() => admin.close());
  const operator = admin.impersonate(`system:serviceaccount:${ns.namespace}:default`);
  const declare = (name, conditions) =>
    operator.patch(
      kinds.OperatorCondition,
      { name, namespace: ns.namespace },
      { spec: { conditions } },
    );
  const busy = { type: 'Upgradeable', status: 'False', reason: 'Busy', message: 'migrating' };

  const conditions = [{ ...busy, lastTransitionTime: timestamp(new Date()) }];
  await vi.waitFor(() => declare(V1, conditions), { timeout: 30_000 });
  await expect(declare('another', [])).rejects.toThrow('forbidden');
  const { metadata, status } = await ns.until(kinds.OperatorCondition, V1, (live) => live.status);
  expect(status.conditions).toMatchObject([{ ...busy, observedGeneration: metadata.generation }]);

  await ns.create(second());
  const held = await ns.reaches(V2, 'Pending', 'OperatorConditionNotUpgradeable');
  expect(held.status.message).toContain('migrating');
  await declare(V1, []);
  await ns.reaches(V2, 'Succeeded');
});

test('the Operator lists its components, and goes when only CRDs are left', async () => {
  const ns = await tenant(cluster);
  const owns = [await cluster.client.create(crd(`${ns.namespace}.test`))];
  await ns.install((await ns.subscribe('app'))(csv('app', '1.0.0', { owns })));
  const name = { name: `app.${ns.namespace}` };
  const refs = async () =>
    (await cluster.client.get(kinds.Operator, name))?.status?.components.refs;

  await expect.poll(refs).toMatchObject([
    {
      kind: 'ClusterServiceVersion',
      name: V1,
      conditions: [{ type: 'Succeeded', status: 'True' }],
    },
    { kind: 'CustomResourceDefinition' },
    { kind: 'Deployment', name: 'app', namespace: ns.namespace },
    { kind: 'OperatorCondition' },
    { kind: 'Subscription' },
  ]);
  await ns.delete(kinds.Subscription, 'app');
  await ns.delete(CSV, V1);
  await expect.poll(() => cluster.client.get(kinds.Operator, name)).toBeUndefined();
});

test("deleting a CSV removes its cluster roles, but not its CRD or another's roles", async () => {
  const ns = await tenant(cluster);
  const widgets = await cluster.client.create(crd(`${ns.namespace}.test`));
  const installed = await ns.install(csv('app', '1.0.0', { owns: [widgets] }));
  const other = await ns.install(csv('other'));
  for (const [name, labels] of [
    ['managed', { ...MANAGED, ...ownerLabels(installed) }],
    ['older', ownerLabels(installed)],
    ['other', ownerLabels(other)],
  ]) {
    const metadata = { name: `${ns.namespace}-${name}`, labels };
    await cluster.client.create({ ...typeMeta(kinds.ClusterRole), metadata });
  }

  await ns.delete(CSV, V1);
  await ns.gone(CSV, V1);
  await ns.gone(kinds.Deployment, 'app');
  await ns.gone(kinds.Role, V1);
  expect(await ns.labelled(kinds.ClusterRole)).toMatchObject([
    { metadata: { name: `${ns.namespace}-other` } },
  ]);
  expect(await cluster.client.get(kinds.CustomResourceDefinition, widgets.metadata)).toBeDefined();
});

test('a restart writes nothing', async () => {
  expect(await writesAfterRestart(cluster)).toEqual([]);
});
