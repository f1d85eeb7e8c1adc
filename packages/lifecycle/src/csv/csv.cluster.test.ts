import { kinds, typeMeta } from '@olm-ts/api';
import { installCrds } from '@olm-ts/kube';
import { NEVER_READY } from '@olm-ts/sandbox';
import { crd, csv, operatorGroup, READ_CONFIG_MAPS, useOlmCluster } from '@olm-ts/testing';
import { describe, expect, test } from 'vitest';
import { CSV, deploymentSpecOf, history, tenant, writesAfterRestart } from './testing/tenant.ts';

const cluster = useOlmCluster();
const V1 = 'app.v1.0.0';

describe('installing', () => {
  test('passes through every phase, with an Event for each', async () => {
    const ns = await tenant(cluster);
    const installed = await ns.install(csv('app'));

    const phases = history(installed);
    expect(phases).toEqual([
      'Pending/RequirementsUnknown',
      'InstallReady/AllRequirementsMet',
      'Installing/InstallSucceeded',
      'Installing/InstallWaiting',
      'Succeeded/InstallSucceeded',
    ]);
    const { metadata, spec } = await ns.get(kinds.Deployment, 'app');
    expect(metadata.generation).toBe(1);
    expect(metadata.ownerReferences).toMatchObject([{ uid: installed.metadata.uid }]);
    expect(spec.template.metadata.annotations['olm.targetNamespaces']).toBe(ns.namespace);

    await cluster.settle();
    const fieldSelector = `involvedObject.uid=${installed.metadata.uid}`;
    const events = await cluster.client.list(kinds.Event, { fieldSelector });
    expect(events.map(({ reason }) => reason).sort()).toEqual(
      phases.map((each) => each.split('/')[1]).sort(),
    );
  });

  test('waits for a CRD and for rights that anyone may grant, and keeps saying which', async () => {
    const ns = await tenant(cluster);
    const widgets = crd(`${ns.namespace}.test`);
    await ns.create(csv('app', '1.0.0', { owns: [widgets], permissions: READ_CONFIG_MAPS }));
    const requirements = async () =>
      (await ns.get(CSV, V1)).status?.requirementStatus?.map(({ status }) => status);

    await ns.reaches(V1, 'Pending', 'RequirementsNotMet');
    expect(await requirements()).toEqual(['NotPresent', 'NotPresent']);
    await cluster.client.create(widgets);
    await expect.poll(requirements).toEqual(['Present', 'NotPresent']);
    await ns.account('app', READ_CONFIG_MAPS);
    await ns.reaches(V1, 'Succeeded');

    await ns.delete(kinds.RoleBinding, 'app');
    await expect.poll(requirements).toEqual(['Present', 'PresentNotSatisfied']);
    const waiting = await ns.reaches(V1, 'Pending', 'RequirementsNotMet');
    expect(history(waiting)).toContain('Failed/RequirementsNotMet');
  });

  test("one that needs only a CRD or another's account sleeps through other installs", async () => {
    const [running, pending, witness] = [
      await tenant(cluster),
      await tenant(cluster),
      await tenant(cluster),
    ];
    await running.create({ ...typeMeta(kinds.ServiceAccount), metadata: { name: 'app' } });
    await running.install(csv('app', '1.0.0', { permissions: [] }));
    const widgets = crd(`${pending.namespace}.test`);
    await pending.create(csv('app', '1.0.0', { owns: [widgets] }));
    await witness.create(csv('app', '1.0.0', { permissions: READ_CONFIG_MAPS }));
    for (const ns of [pending, witness]) await ns.reaches(V1, 'Pending', 'RequirementsNotMet');
    await cluster.settle();

    const passes = [];
    cluster.onReconciled = (controller, key) => controller === 'csv' && passes.push(key);
    const passesOf = ({ namespace }) => passes.filter((key) => key === `${namespace}/${V1}`).length;
    for (let count = 0; count < 20; count++) {
      const before = passesOf(witness);
      await cluster.client.create({
        ...typeMeta(kinds.ClusterRole),
        metadata: { name: `other-${count}` },
      });
      await expect.poll(() => passesOf(witness), { interval: 5 }).toBeGreaterThan(before);
    }
    // A late event from its own namespace may still wake each.
    for (const ns of [running, pending]) expect(passesOf(ns)).toBeLessThan(10);

    await cluster.client.create(widgets);
    await pending.reaches(V1, 'Succeeded');
    await running.delete(kinds.ServiceAccount, 'app');
    await running.reaches(V1, 'Pending', 'RequirementsNotMet');
  });

  test('fails without an OperatorGroup, and installs once there is one', async () => {
    const ns = await tenant(cluster, { group: null });
    await ns.create(csv('app'));
    await ns.reaches(V1, 'Failed', 'NoOperatorGroup');
    await ns.create(operatorGroup(ns.namespace));
    await ns.reaches(V1, 'Succeeded');
  });

  test('a second owner of a CRD fails once, and installs when the first has gone', async () => {
    const ns = await tenant(cluster);
    const owns = [await cluster.client.create(crd(`${ns.namespace}.test`))];
    await ns.install(csv('app', '1.0.0', { owns }));
    await ns.create(csv('rival', '1.0.0', { owns }));
    const refused = await ns.reaches('rival.v1.0.0', 'Failed', 'OwnerConflict');
    expect(refused.status.message).toContain(V1);
    await cluster.settle();
    expect((await ns.get(CSV, 'rival.v1.0.0')).status).toEqual(refused.status);

    await ns.delete(CSV, V1);
    await ns.reaches('rival.v1.0.0', 'Succeeded');
  });

  test("leaves a stranger's Deployment alone, and says so", async () => {
    const ns = await tenant(cluster);
    const spec = deploymentSpecOf(csv('app', '9.9.9'));
    const theirs = await ns.create({
      ...typeMeta(kinds.Deployment),
      metadata: { name: 'app' },
      spec,
    });
    await ns.create(csv('app'));

    const { status } = await ns.reaches(V1, 'Failed', 'OwnerConflict');
    expect(status.message).toContain(`Deployment ${ns.namespace}/app already exists`);
    expect((await ns.get(kinds.Deployment, 'app')).spec).toEqual(theirs.spec);
    await ns.delete(kinds.Deployment, 'app');
    await ns.reaches(V1, 'Succeeded');
  });

  test("writes as the group's account, and goes on when that gains the right", async () => {
    const ns = await tenant(cluster, { group: { serviceAccountName: 'installer' } });
    await ns.create(csv('app'));
    const waiting = await ns.reaches(V1, 'Pending', 'RequirementsNotMet');
    expect(waiting.status.message).toContain('installer does not exist');

    await ns.account('installer', READ_CONFIG_MAPS);
    const { status } = await ns.reaches(V1, 'Failed', 'InstallComponentFailedNoRetry');
    expect(status.message).toContain(`system:serviceaccount:${ns.namespace}:installer`);
    const rules = [{ apiGroups: ['apps'], resources: ['deployments'], verbs: ['*'] }];
    await ns.patch(kinds.Role, 'installer', { rules });
    expect(history(await ns.reaches(V1, 'Succeeded'))).toContain('Pending/DetectedClusterChange');
  });
});

describe('healing', () => {
  test('rebuilds a deleted Deployment through Pending', async () => {
    const ns = await tenant(cluster);
    await ns.install(csv('app'));
    await ns.delete(kinds.Deployment, 'app');
    await ns.until(kinds.Deployment, 'app');
    const healed = await ns.until(
      CSV,
      V1,
      (live) => history(live).lastIndexOf('Succeeded/InstallSucceeded') > 4,
    );
    expect(history(healed).slice(5, 7)).toEqual([
      'Failed/ComponentUnhealthy',
      'Pending/NeedsReinstall',
    ]);
  });

  test('keeps what was added to the Deployment, also when the CSV changes', async () => {
    const ns = await tenant(cluster);
    await ns.install(csv('app'));
    await ns.patch(kinds.Deployment, 'app', { spec: { template: { spec: { hostname: 'mine' } } } });
    await ns.until(kinds.Deployment, 'app', ({ status }) => status.observedGeneration > 1);
    await cluster.settle();
    expect((await ns.get(kinds.Deployment, 'app')).spec.template.spec.hostname).toBe('mine');

    await ns.patch(CSV, V1, { metadata: { annotations: { note: 'new' } } });
    const { spec } = await ns.until(
      kinds.Deployment,
      'app',
      (live) => live.spec.template.metadata.annotations.note,
    );
    expect(spec.template.spec.hostname).toBe('mine');
  });

  test('a fix reaches a Deployment that is past its progress deadline', async () => {
    const ns = await tenant(cluster);
    const stuck = csv('app', '1.0.0', { annotations: { [NEVER_READY]: 'true' } });
    deploymentSpecOf(stuck).progressDeadlineSeconds = 1;
    await ns.create(stuck);
    await ns.reaches(V1, 'Failed', 'InstallCheckFailed');
    await ns.patch(CSV, V1, { metadata: { annotations: { [NEVER_READY]: null } } });
    await ns.reaches(V1, 'Succeeded');
  });

  test('deletes a Deployment that the CSV no longer has', async () => {
    const ns = await tenant(cluster);
    await ns.install(csv('app'));
    await ns.patch(CSV, V1, { spec: { install: csv('renamed').spec.install } });
    await ns.until(kinds.Deployment, 'renamed');
    await ns.gone(kinds.Deployment, 'app');
    await ns.reaches(V1, 'Succeeded');
  });
});

test('takes over a Deployment from OLM v0 without restarting it or undoing edits', async () => {
  const ns = await tenant(cluster);
  const { status } = await ns.install(csv('app'));
  await cluster.stop();
  const edited = await ns.patch(kinds.Deployment, 'app', {
    metadata: { labels: { 'olm.deployment-spec-hash': '8rdAjL0E35JMMAkOqYmoorzjpIIihfnj3DcgDU' } },
    spec: { template: { spec: { hostname: 'mine' } } },
  });
  await cluster.start();
  await cluster.settle();

  const { metadata, spec } = await ns.get(kinds.Deployment, 'app');
  expect(metadata.labels).not.toEqual(edited.metadata.labels);
  expect(spec).toEqual(edited.spec);
  expect((await ns.get(CSV, V1)).status).toEqual(status);
});

test('an engine that serves one install leaves other CSVs alone', async () => {
  const ns = await tenant(cluster);
  await cluster.restart({ only: { namespace: ns.namespace, catalogSource: 'catalog' } });
  const created = await ns.create(csv('app'));
  await cluster.settle();
  expect(await ns.get(CSV, V1)).toEqual(created);
  expect(await ns.get(kinds.OperatorCondition, V1)).toBeUndefined();
  await cluster.restart();
  await ns.reaches(V1, 'Succeeded');
});

test("OpenShift's cluster-wide proxy reaches operators that already run", async () => {
  const ns = await tenant(cluster);
  await ns.install(csv('app'));
  const definition = crd('config.openshift.io');
  definition.metadata.name = 'proxies.config.openshift.io';
  Object.assign(definition.spec, { scope: 'Cluster', names: { kind: 'Proxy', plural: 'proxies' } });
  await installCrds(cluster.client, [definition]);
  const proxy = {
    apiVersion: 'config.openshift.io/v1',
    kind: 'Proxy',
    metadata: { name: 'cluster' },
  };
  await cluster.client.apply({ ...proxy, status: { noProxy: '.svc' } });

  await expect
    .poll(async () => (await ns.get(kinds.Deployment, 'app')).spec.template.spec.containers[0].env)
    .toContainEqual({ name: 'NO_PROXY', value: '.svc' });
  // A CSV says Installing only after its Deployment is written.
  await cluster.settle();
  const phases = async () => (await cluster.client.list(CSV)).map(({ status }) => status.phase);
  await expect.poll(phases).not.toContain('Installing');
});

test('a restart writes nothing', async () => {
  expect(await writesAfterRestart(cluster)).toEqual([]);
});
