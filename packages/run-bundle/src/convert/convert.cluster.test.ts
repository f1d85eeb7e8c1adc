import { kinds, ownerReferenceTo, resourceType, typeMeta, v1Kinds } from '@olm-ts/api';
import { extensionCrds, olmCrds } from '@olm-ts/api/crds';
import { extensionApi } from '@olm-ts/extensions';
import { connect } from '@olm-ts/kube';
import { NEVER_READY } from '@olm-ts/sandbox';
import { useOlmCluster } from '@olm-ts/testing';
import { bundle } from '@olm-ts/testing/bundles';
import { catalogSource, pushCatalog } from '@olm-ts/testing/images';
import { operatorGroup, subscription } from '@olm-ts/testing/objects';
import { startRegistry } from '@olm-ts/testing/registry';
import { afterAll, describe, expect, test, vi } from 'vitest';
import * as inspect from '../inspect/index.ts';
import { uninstallPackage } from '../packages/uninstall-package.ts';

const { ClusterCatalog, ClusterExtension } = v1Kinds;
const { ClusterServiceVersion: CSV, Subscription } = kinds;
const registry = await startRegistry();
afterAll(() => registry.stop());
const pull = { insecureRegistries: [registry.host] };
const cluster = useOlmCluster(
  { ...pull, pull: 'direct' },
  { crds: [...olmCrds(), ...extensionCrds()] },
  extensionApi(),
);

const readyOf = (object) => object?.status?.conditions?.find(({ type }) => type === 'Ready');
const isReady = (object) => readyOf(object)?.status === 'True';
const optionsIn = (namespace) => ({ client: cluster.client, namespace, pull, timeoutMs: 100_000 });
const convert = (name, to, namespace, options = {}) =>
  inspect.convert(name, { ...optionsIn(namespace), to, ...options });
const runs = (name, version) =>
  cluster.until(
    ClusterExtension,
    { name },
    (it) => isReady(it) && it.status.install.bundle.version === version,
  );

function operator(name, version = '1.0.0', options = {}) {
  const webhook = {
    type: 'ValidatingAdmissionWebhook',
    generateName: `check.${name}.test`,
    deploymentName: name,
    sideEffects: 'None',
    admissionReviewVersions: ['v1'],
    rules: [
      {
        operations: ['CREATE'],
        apiGroups: [`${name}.example.test`],
        apiVersions: ['*'],
        resources: ['*'],
      },
    ],
  };
  const labels = version === '1.0.0' ? { early: 'true' } : {};
  const settings = {
    ...typeMeta(kinds.ConfigMap),
    metadata: { name: 'settings', labels },
    data: { a: 'b' },
  };
  const clusterPermissions = [{ apiGroups: [''], resources: ['nodes'], verbs: ['get'] }];
  return bundle(name, version, {
    manifests: [settings],
    webhookdefinitions: [webhook],
    clusterPermissions,
    ...options,
  });
}

async function subscribed(name, bundles, { group = {}, ...spec } = {}) {
  const namespace = await cluster.namespace(name);
  const image = await pushCatalog(registry, bundles, `${name}:latest`);
  await cluster.client.create(catalogSource(namespace, { image }, { name }));
  await cluster.client.create(operatorGroup(namespace, group));
  await cluster.client.create(subscription(namespace, name, { source: name, ...spec }));
  await cluster.until(Subscription, { name, namespace }, isReady);
  return namespace;
}

async function extended(name, bundles, { version = undefined, ...spec } = {}) {
  const namespace = spec.namespace ?? (await cluster.namespace(name));
  const ref = await pushCatalog(registry, bundles, `${name}:latest`);
  const source = { type: 'Image', image: { ref } };
  await cluster.client.create({
    ...typeMeta(ClusterCatalog),
    metadata: { name },
    spec: { source },
  });
  const selector = { matchLabels: { 'olm.operatorframework.io/metadata.name': name } };
  const catalog = { packageName: name, version, selector };
  await cluster.client.create({
    ...typeMeta(ClusterExtension),
    metadata: { name },
    spec: { namespace, source: { sourceType: 'Catalog', catalog }, ...spec },
  });
  return namespace;
}

/** What must outlast a conversion, with its UID. Pods are among it. */
async function objectsOf(name, namespace) {
  const local = [
    kinds.Deployment,
    kinds.Pod,
    kinds.Service,
    kinds.Secret,
    kinds.ConfigMap,
    kinds.ServiceAccount,
    kinds.Role,
    kinds.OperatorCondition,
  ];
  const wide = [
    kinds.CustomResourceDefinition,
    kinds.ValidatingWebhookConfiguration,
    kinds.ClusterRole,
  ];
  const lists = await Promise.all([
    ...local.map((type) => cluster.client.list(type, { namespace })),
    ...wide.map((type) => cluster.client.list(type)),
  ]);
  return lists
    .flat()
    .filter(({ metadata }) => metadata.namespace ?? metadata.name.includes(name))
    .filter(
      ({ metadata: { labels = {} } }) =>
        !labels['olm.promotedFrom'] &&
        !labels['olm.stored-bundle'] &&
        labels['olm.owner.kind'] !== 'OperatorGroup',
    )
    .map(({ kind, metadata }) => `${kind} ${metadata.name} ${metadata.uid}`);
}

/** Asks again and again whether the operator may read ConfigMaps there. `stop` counts the refusals. */
function probeAccess(name, namespace, target) {
  const user = `system:serviceaccount:${namespace}:${name}`;
  const spec = {
    user,
    resourceAttributes: { verb: 'get', resource: 'configmaps', namespace: target },
  };
  const path = '/apis/authorization.k8s.io/v1/subjectaccessreviews';
  const ask = async () =>
    (await cluster.client.request({ method: 'POST', path, body: { spec } })).status.allowed;
  let isOver = false;
  async function count() {
    let refusals = 0;
    while (!isOver) {
      if (!(await ask())) refusals++;
      await new Promise((resolve) => setTimeout(resolve, 25));
    }
    return refusals;
  }
  return { ask, start: () => ((counting) => () => ((isOver = true), counting))(count()) };
}

describe.concurrent('convert', { timeout: 240_000 }, () => {
  test.for(['global', 'scoped'])('takes a %s operator there and back, untouched', async (name) => {
    const target = await cluster.namespace('target');
    const group = name === 'scoped' ? { targetNamespaces: [target] } : {};
    const config = { env: [{ name: 'MODE', value: 'on' }] };
    const bundles = [operator(name), operator(name, '1.1.0')];
    const namespace = await subscribed(name, bundles, {
      group,
      config,
      version: '1.0.0',
      deletionPolicy: 'Uninstall',
    });
    const access = probeAccess(name, namespace, target);
    await vi.waitFor(async () => expect(await access.ask()).toBe(true), 60_000);
    await cluster.until(kinds.ClusterRole, { name: `widgets.${name}.example.test-v1-view` });
    const widgets = resourceType(`${name}.example.test/v1`, 'Widget', 'Namespaced');
    const owner = await cluster.client.get(CSV, { name: `${name}.v1.0.0`, namespace });
    const kept = { name: 'kept', namespace, ownerReferences: [ownerReferenceTo(owner)] };
    await cluster.client.create({ ...typeMeta(widgets), metadata: kept });
    const settings = { name: 'settings', namespace };
    await cluster.client.patch(kinds.ConfigMap, settings, { data: { a: 'edited' } });
    const before = await objectsOf(name, namespace);
    const stop = access.start();

    expect(await convert(name, 'v1', namespace)).toMatchObject({ restarts: [] });
    await runs(name, '1.0.0');
    expect(await cluster.client.list(Subscription, { namespace })).toEqual([]);
    expect(await cluster.client.get(CSV, { name: `${name}.v1.0.0`, namespace })).toBeUndefined();
    expect((await convert(name, 'v1', namespace)).objects).toEqual([]);
    expect(await objectsOf(name, namespace)).toEqual(expect.arrayContaining(before));

    const back = await convert(name, 'v0', 'default');
    expect(back.objects.map(({ kind }) => kind)).toEqual(['ClusterExtension', 'Subscription']);
    expect(back.restarts).toEqual([]);
    await cluster.until(Subscription, { name, namespace }, isReady);
    expect(await objectsOf(name, namespace)).toEqual(expect.arrayContaining(before));
    expect(await stop()).toBe(0);
    expect(await cluster.client.list(widgets, { namespace })).toHaveLength(1);

    // It is a Subscription's like any other: it upgrades, and leaves nothing when it goes.
    await cluster.client.patch(Subscription, { name, namespace }, { spec: { version: null } });
    await cluster.until(CSV, { name: `${name}.v1.0.0`, namespace }, (live) => !live);
    const { data, metadata } = await cluster.client.get(kinds.ConfigMap, settings);
    expect([data.a, metadata.labels.early]).toEqual(['edited', undefined]);
    await cluster.client.delete(Subscription, { name, namespace });
    await vi.waitFor(async () => expect(await access.ask()).toBe(false), 60_000);
    await cluster.until(kinds.Deployment, { name, namespace }, (live) => !live);
  });

  test('from Git, after which an upgrade drops what only v0 needed', async () => {
    const name = 'git';
    const bundles = [operator(name), operator(name, '1.1.0')];
    const namespace = await subscribed(name, bundles, { version: '1.0.0' });
    const { objects } = await convert(name, 'v1', namespace, { dryRun: true });
    expect(await cluster.client.get(ClusterCatalog, { name })).toBeUndefined();
    for (const object of objects.toReversed()) await cluster.client.create(object);
    await runs(name, '1.0.0');

    const { operators } = await inspect.diffUpgrade(name, optionsIn(namespace));
    expect(operators).toMatchObject([{ from: 'git.v1.0.0', to: 'git.v1.1.0' }]);
    const spec = { source: { catalog: { version: null } } };
    await cluster.client.patch(ClusterExtension, { name }, { spec });
    await runs(name, '1.1.0');
    await cluster.until(kinds.OperatorCondition, { name: 'git.v1.0.0', namespace }, (it) => !it);
    const { spec: now } = await cluster.client.get(kinds.Deployment, { name, namespace });
    expect(JSON.stringify(now.template)).not.toMatch(/OPERATOR_CONDITION_NAME|olm.operatorGroup/);
  });

  test("needs the extension's consent, and says when pods restart", async () => {
    const name = 'native';
    const namespace = await extended(name, [operator(name)]);
    await runs(name, '1.0.0');
    const { objects, restarts } = await convert(name, 'v0', namespace, { dryRun: true });
    expect(restarts).toEqual([name]);
    const { uid } = (await cluster.client.get(kinds.Deployment, { name, namespace })).metadata;

    // All that a tenant can write.
    for (const object of objects.filter(({ metadata }) => metadata.namespace)) {
      const annotations = { 'olm.convert': 'to-v0' };
      await cluster.client.create({ ...object, metadata: { ...object.metadata, annotations } });
    }
    await cluster.until(Subscription, { name, namespace }, (it) =>
      /already installed by/.test(readyOf(it)?.message),
    );
    await expect(convert(name, 'v0', namespace)).rejects.toThrow(/already asks for native/);

    await cluster.client.apply(objects.find(({ kind }) => kind === 'ClusterExtension'));
    await cluster.until(Subscription, { name, namespace }, isReady);
    expect((await convert(name, 'v0', 'default')).objects).toEqual([]);
    const { metadata } = await cluster.client.get(kinds.Deployment, { name, namespace });
    expect([metadata.uid, metadata.ownerReferences.map(({ kind }) => kind)]).toEqual([
      uid,
      [CSV.kind],
    ]);

    await cluster.client.apply(objects.find(({ kind }) => kind === 'ClusterExtension'));
    await cluster.until(ClusterExtension, { name }, (it) => readyOf(it)?.reason === 'HandedOver');
  });

  test('goes on from wherever it was stopped, under the same account', async () => {
    const name = 'stopped';
    const namespace = await cluster.namespace(name);
    const subjects = [{ kind: 'ServiceAccount', name: 'installer', namespace }];
    const roleRef = { apiGroup: kinds.Role.group, kind: 'ClusterRole', name: 'cluster-admin' };
    await cluster.client.create({
      ...typeMeta(kinds.ServiceAccount),
      metadata: { name: 'installer', namespace },
    });
    await cluster.client.create({
      ...typeMeta(kinds.ClusterRoleBinding),
      metadata: { name },
      roleRef,
      subjects,
    });
    const serviceAccount = { name: 'installer' };
    await extended(name, [operator(name)], { namespace, serviceAccount });
    await runs(name, '1.0.0');
    const before = await cluster.client.get(kinds.Deployment, { name, namespace });

    for (const to of ['v0', 'v1']) {
      let result;
      // Each run is cut off after its first write.
      while (!result) {
        const stopping = new AbortController();
        const onResponse = ({ method, dryRun }) => method === 'GET' || dryRun || stopping.abort();
        const client = await connect({ kubeconfig: cluster.sandbox.kubeconfig, onResponse });
        result = await convert(name, to, namespace, { client, signal: stopping.signal })
          .catch((error) => (stopping.signal.aborted ? undefined : Promise.reject(error)))
          .finally(() => client.close());
      }
    }
    expect((await runs(name, '1.0.0')).spec.serviceAccount).toEqual(serviceAccount);
    const { metadata } = await cluster.client.get(kinds.Deployment, { name, namespace });
    expect(metadata.uid).toBe(before.metadata.uid);
  });

  test('a refusal by the controller leaves nothing behind', async () => {
    const name = 'edited';
    const namespace = await subscribed(name, [operator(name)]);
    const path = '/spec/install/spec/deployments/0/spec/template/spec/containers/0/args';
    const csv = { name: 'edited.v1.0.0', namespace };
    await cluster.client.patch(CSV, csv, [{ op: 'add', path, value: ['-v'] }], {
      strategy: 'json',
    });
    await cluster.until(
      kinds.Deployment,
      { name, namespace },
      (it) =>
        it.spec.template.spec.containers[0].args &&
        it.status.observedGeneration === it.metadata.generation &&
        it.status.replicas === 1,
    );
    await cluster.until(CSV, csv, ({ status }) => status.phase === 'Succeeded');

    await expect(convert(name, 'v1', namespace)).rejects.toThrow(
      /differs from its bundle.*Nothing was changed/,
    );
    expect(await cluster.client.get(ClusterExtension, { name })).toBeUndefined();
    await cluster.until(ClusterCatalog, { name }, (live) => !live);
    expect(isReady(await cluster.client.get(Subscription, { name, namespace }))).toBe(true);
    await convert(name, 'v1', namespace, { discardEdits: true });
    await runs(name, '1.0.0');
  });
});

test('the other commands understand an extension', { timeout: 240_000 }, async () => {
  const name = 'seen';
  const broken = operator(name, '2.0.0', { annotations: { [NEVER_READY]: 'true' } });
  const upgradePolicy = { requireApprovalFor: ['MajorVersion'] };
  const namespace = await extended(name, [operator(name), broken], {
    version: '1.0.0',
    upgradePolicy,
  });
  await runs(name, '1.0.0');
  await expect(inspect.approve(name, optionsIn('default'))).rejects.toThrow(/pinned/);
  await cluster.client.patch(
    ClusterExtension,
    { name },
    { spec: { source: { catalog: { version: null } } } },
  );
  await cluster.until(ClusterExtension, { name }, (it) =>
    /waits for approval/.test(JSON.stringify(it.status)),
  );

  const options = optionsIn('default');
  expect(await inspect.listOperators(options)).toContainEqual(
    expect.objectContaining({
      extension: name,
      namespace,
      ready: true,
      upgrade: { csv: 'seen.v2.0.0', awaitsApproval: true },
    }),
  );
  const { operators } = await inspect.approve(name, options);
  expect(operators).toMatchObject([{ from: 'seen.v1.0.0', to: 'seen.v2.0.0' }]);
  await cluster.until(ClusterExtension, { name }, (it) => readyOf(it).reason === 'RollingOut');
  expect(await inspect.explain(name, options)).toMatchObject({
    ready: false,
    diagnosis: { stage: 'rollout' },
  });
  expect(await inspect.explainAll(options)).toContainEqual(
    expect.objectContaining({ extension: name }),
  );
  await expect(inspect.rollback(name, { ...options, to: '1.0.0' })).rejects.toThrow(
    /kubectl patch clusterextension seen .*"1.0.0"/,
  );
  await expect(uninstallPackage(name, options)).rejects.toThrow(
    /kubectl delete clusterextension seen/,
  );
});
