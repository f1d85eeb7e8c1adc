import { gzipSync } from 'node:zlib';
import { kinds, resourceType, timestamp, typeMeta } from '@olm-ts/api';
import { ApiError } from '@olm-ts/kube';
import { bundle, crd, crdFor, csv, READ_CONFIG_MAPS, tenant, useOlmCluster } from '@olm-ts/testing';
import { describe, expect, test } from 'vitest';

/** Outlasts every test. One that needs it to have passed backdates its plan. */
const RETRY_MS = 3_600_000;
const cluster = useOlmCluster({ installPlanRetryMs: RETRY_MS });
const {
  ClusterServiceVersion: CSV,
  ConfigMap,
  CustomResourceDefinition: CRD,
  InstallPlan,
  ServiceAccount,
} = kinds;
const object = (type, name, fields = {}) => ({ ...typeMeta(type), metadata: { name }, ...fields });
const inNamespace = (each, namespace) => ({ ...each, metadata: { ...each.metadata, namespace } });
const owning = (version, widgets, options = {}) =>
  bundle(csv('app', version, { owns: [widgets], ...options }), [widgets]);
const sized = (size) => ({
  type: 'object',
  properties: { spec: { type: 'object', properties: size && { size } } },
});
const widget = (group, namespace, spec) => ({
  apiVersion: `${group}/v1`,
  kind: 'Widget',
  metadata: { name: 'mine', namespace },
  spec,
});
const autoscaler = {
  apiVersion: 'autoscaling.k8s.io/v1',
  kind: 'VerticalPodAutoscaler',
  metadata: { name: 'metrics' },
};

async function installed(bundles, options = undefined) {
  const it = await tenant(cluster, bundles, options);
  await it.subscribe('app');
  await it.ready('app');
  return it;
}

/** Creates a plan as a person or another OLM would. */
async function handMadePlan(namespace, steps, check = ({ phase }) => phase !== 'Installing') {
  const spec = { clusterServiceVersionNames: [], approval: 'Automatic', approved: true };
  const plan = await cluster.client.apply(
    inNamespace(object(InstallPlan, 'by-hand', { spec }), namespace),
  );
  const resource = { group: '', version: 'v1', sourceName: 'catalog', sourceNamespace: namespace };
  const listed = steps.map((step) => ({
    resolving: 'app.v1.0.0',
    status: 'Unknown',
    resource: { ...resource, ...step },
  }));
  await cluster.client.updateStatus({
    ...plan,
    status: { phase: 'Installing', catalogSources: [], plan: listed },
  });
  return cluster.until(InstallPlan, plan.metadata, ({ status }) => check(status));
}

/** Takes a plan that is being retried to the end of its time for that, and gives its status then. */
async function outOfRetries({ metadata }) {
  const retried = await cluster.until(InstallPlan, metadata, ({ status }) => status.message);
  expect(retried.status.phase).toBe('Installing');
  const status = { startTime: timestamp(new Date(Date.now() - RETRY_MS)) };
  await cluster.client.patch(InstallPlan, metadata, { status }, { subresource: 'status' });
  return (await cluster.until(InstallPlan, metadata, (live) => live.status.phase !== 'Installing'))
    .status;
}

describe.concurrent('a refused upgrade changes nothing', () => {
  test('a schema that an existing object breaks, until that is edited', async () => {
    const first = owning('1.0.0', crd('schema.test', { schema: sized({ type: 'integer' }) }));
    const it = await installed([first]);
    await cluster.client.apply(widget('schema.test', it.namespace, { size: 9 }));
    await it.publish([
      first,
      owning('1.1.0', crd('schema.test', { schema: sized({ type: 'integer', maximum: 5 }) })),
    ]);
    await it.condition(
      'app',
      'InstallPlanFailed',
      /error validating existing CRs.*\/mine".*spec.size: must be <= 5/,
    );
    expect(await it.names(CSV)).toEqual(['app.v1.0.0']);
    await cluster.client.apply(widget('schema.test', it.namespace, { size: 5 }));
    await it.ready('app', '1.1.0');
  });

  test('a rollback whose schema could not hold a stored field', async () => {
    const bundles = [
      owning('1.0.0', crd('back.test', { schema: sized({ type: 'string' }) })),
      owning('1.1.0', crd('back.test', { schema: sized({ type: 'integer' }) })),
    ];
    const it = await tenant(cluster, bundles);
    await it.subscribe('app');
    await it.ready('app', '1.1.0');
    await cluster.client.apply(widget('back.test', it.namespace, { size: 1 }));
    await it.subscribe('app', { version: '1.0.0' });
    await it.approve('app', '1.0.0');
    await it.condition('app', 'InstallPlanFailed', /spec.size: must be.* string/);
    expect(await it.names(CSV)).toEqual(['app.v1.1.0']);
  });

  test.each([
    { name: 'minKubeVersion', spec: { minKubeVersion: '9.0.0' }, says: /9\.0\.0/ },
    {
      name: 'install modes',
      spec: { installModes: [{ type: 'AllNamespaces', supported: true }] },
      says: /OwnNamespace/,
    },
    {
      name: 'a native API',
      spec: { nativeAPIs: [{ group: 'absent.test', version: 'v1', kind: 'Gap' }] },
      says: /Gap \(absent.test\/v1\)/,
      isRetried: true,
    },
    {
      name: 'an invalid object',
      manifests: [object(kinds.Service, 'broken', { spec: {} })],
      says: /Service "broken" is invalid/,
    },
  ])('$name', async ({ spec, manifests = [], says, isRetried }) => {
    const it = await installed([bundle(csv('app'))]);
    await it.publish([
      bundle(csv('app')),
      bundle(csv('app', '1.1.0', spec), [object(ConfigMap, 'new'), ...manifests]),
    ]);
    if (isRetried) await outOfRetries(await it.plan('app', '1.1.0', 'Installing'));
    expect((await it.plan('app', '1.1.0', 'Failed')).status.message).toMatch(says);
    expect(await it.list(CSV)).toMatchObject([{ status: { phase: 'Succeeded' } }]);
    expect(await it.get(ConfigMap, 'new')).toBeUndefined();
  });
});

describe.concurrent('steps', () => {
  test('a manifest of an unserved kind is skipped if optional, and named if not', async ({
    expect,
  }) => {
    const value = {
      manifests: [{ group: 'autoscaling.k8s.io', kind: 'VerticalPodAutoscaler', name: 'metrics' }],
    };
    const it = await installed([
      bundle(csv('app'), [autoscaler], [{ type: 'olm.manifests.optional', value }]),
      bundle(csv('strict'), [autoscaler]),
    ]);
    const { status } = await it.plan('app', '1.0.0', 'Complete');
    expect(status.plan.at(-1)).toMatchObject({
      status: 'NotCreated',
      resource: { kind: 'VerticalPodAutoscaler' },
    });
    await expect
      .poll(async () => (await it.list(kinds.Event)).map(({ reason }) => reason))
      .toContain('OptionalManifestSkipped');
    await it.subscribe('strict');
    await it.condition(
      'strict',
      'Ready',
      /^False.*resource not found installing VerticalPodAutoscaler metrics/,
    );
  });

  test('an add-on is skipped, and created for the running version when its API appears', async ({
    expect,
  }) => {
    const type = resourceType('monitoring.coreos.com/v1', 'ServiceMonitor', 'Namespaced');
    const it = await tenant(cluster, [
      bundle(csv('app'), [object(type, 'old')]),
      bundle(csv('app', '2.0.0', { replaces: 'app.v1.0.0' }), [object(type, 'metrics')]),
    ]);
    await it.subscribe('app', { startingCSV: 'app.v1.0.0' });
    await it.ready('app', '2.0.0');
    await it.condition('app', 'AddOnsSkipped', /without ServiceMonitor metrics.*coreos.com\/v1/);

    await cluster.client.create(crdFor(type));
    const conditions = async () => (await it.list(kinds.Subscription))[0].status.conditions;
    await expect
      .poll(conditions)
      .not.toContainEqual(expect.objectContaining({ type: 'AddOnsSkipped' }));
    expect((await it.list(type)).map(({ metadata }) => metadata)).toMatchObject([
      { name: 'metrics', ownerReferences: [{ name: 'app.v2.0.0' }] },
    ]);
  });

  test('a scoped account that lacks rights gets nothing created, until it has them', async () => {
    const widgets = crd('scoped.test');
    const rules = [{ apiGroups: [''], resources: ['secrets'], verbs: ['list'] }];
    const it = await tenant(cluster, [owning('1.0.0', widgets, { clusterPermissions: rules })], {
      group: { serviceAccountName: 'scoped' },
    });
    const grant = async (role) => {
      const subjects = [{ kind: 'ServiceAccount', name: 'scoped', namespace: it.namespace }];
      const roleRef = { apiGroup: kinds.Role.group, kind: 'ClusterRole', name: role };
      await cluster.client.create(
        object(kinds.ClusterRoleBinding, `scoped-${role}`, { subjects, roleRef }),
      );
    };
    const limited = [
      {
        apiGroups: ['operators.coreos.com', 'apps', kinds.Role.group],
        resources: ['*'],
        verbs: ['get', 'create'],
      },
      { apiGroups: [''], resources: ['serviceaccounts'], verbs: ['create'] },
    ];
    await cluster.client.create(inNamespace(object(ServiceAccount, 'scoped'), it.namespace));
    await cluster.client.create(object(kinds.ClusterRole, 'limited', { rules: limited }));
    await grant('limited');
    await it.subscribe('app');

    await it.condition('app', 'Ready', /^False.*not currently held.*"secrets".*"list"/s);
    expect(await it.names(CSV)).toEqual([]);
    expect(await it.get(CRD, widgets.metadata.name)).toBeUndefined();
    await grant('cluster-admin');
    await it.ready('app');
    expect(
      (await it.plan('app', '1.0.0', 'Complete')).status.attenuatedServiceAccountRef.name,
    ).toBe('scoped');
  });

  test("somebody else's object is not overwritten, and their account is only added to", async () => {
    const manifests = [object(ConfigMap, 'settings', { data: { from: 'bundle' } })];
    const it = await tenant(cluster, [
      bundle(csv('app', '1.0.0', { permissions: READ_CONFIG_MAPS }), manifests),
    ]);
    await cluster.client.create(
      inNamespace(object(ConfigMap, 'settings', { data: { from: 'person' } }), it.namespace),
    );
    await cluster.client.create(
      inNamespace(
        object(ServiceAccount, 'app', { imagePullSecrets: [{ name: 'login' }] }),
        it.namespace,
      ),
    );
    await it.subscribe('app');
    await it.condition('app', 'InstallPlanFailed', /ConfigMap .*\/settings already exists/);
    expect((await it.get(ConfigMap, 'settings')).data).toEqual({ from: 'person' });
    await it.delete(ConfigMap, 'settings');
    await it.ready('app');
    const account = await it.get(ServiceAccount, 'app');
    expect(account.imagePullSecrets).toEqual([{ name: 'login' }]);
    expect(account.metadata.ownerReferences).toBeUndefined();
  });

  test('a bundled ClusterRole goes with its operator, unless another has it too', async () => {
    const role = (name) => object(kinds.ClusterRole, name, { rules: READ_CONFIG_MAPS });
    const first = await installed([bundle(csv('app'), [role('shared')])]);
    const second = await installed([bundle(csv('app'), [role('shared'), role('alone')])]);
    await second.delete(kinds.Subscription, 'app');
    await second.delete(CSV, 'app.v1.0.0');
    await second.until(CSV, 'app.v1.0.0', (live) => !live);
    expect(await first.get(kinds.ClusterRole, 'alone')).toBeUndefined();
    expect(await first.get(kinds.ClusterRole, 'shared')).toBeDefined();
  });

  test("an upgrade may change a binding's role", async () => {
    const binding = (name) =>
      object(kinds.RoleBinding, 'moved', {
        roleRef: { apiGroup: kinds.Role.group, kind: 'ClusterRole', name },
      });
    const first = bundle(csv('app'), [binding('view')]);
    const it = await installed([first]);
    await it.publish([first, bundle(csv('app', '1.1.0'), [binding('edit')])]);
    await it.ready('app', '1.1.0');
    expect((await it.get(kinds.RoleBinding, 'moved')).roleRef.name).toBe('edit');
  });

  test('a plan that upstream left waiting runs from its unpacked ConfigMap', async () => {
    const it = await tenant(cluster, [bundle(csv('other'))]);
    const name = 'a'.repeat(63);
    const encode = (each) => btoa(gzipSync(JSON.stringify(each)).toString('base64'));
    await cluster.client.create({
      ...typeMeta(ConfigMap),
      metadata: {
        name,
        namespace: 'olm',
        annotations: {
          'olm.contentEncoding': 'gzip+base64',
          'operators.operatorframework.io.bundle.package.v1': 'app',
        },
      },
      binaryData: {
        'csv.yaml': encode(csv('app')),
        'secret.yaml': encode(object(kinds.Secret, 'token')),
      },
    });
    const manifest = JSON.stringify({
      kind: 'ConfigMap',
      name,
      namespace: 'olm',
      catalogSourceName: 'catalog',
    });
    const plan = await handMadePlan(it.namespace, [
      { kind: 'ClusterServiceVersion', name: 'app.v1.0.0', manifest },
      { kind: 'BundleSecret', name: 'token', manifest },
    ]);
    expect(plan.status.phase).toBe('Complete');
    expect((await it.get(kinds.Secret, 'token')).metadata.ownerReferences).toMatchObject([
      { name: 'app.v1.0.0' },
    ]);
  });

  test('a hand-made step waits for the CSV that it names as its owner', async () => {
    const it = await tenant(cluster, [bundle(csv('other'))]);
    const ownerReferences = [{ ...typeMeta(CSV), name: 'late.v1.0.0', uid: '' }];
    const manifest = JSON.stringify({ metadata: { name: 'x', ownerReferences } });
    const { status } = await handMadePlan(
      it.namespace,
      [{ kind: 'ConfigMap', name: 'x', manifest }],
      ({ message }) => message,
    );
    expect(status.message).toMatch(/^retrying.*CSV late.v1.0.0, does not exist/);
    const { metadata } = await cluster.client.apply(
      csv('late', '1.0.0', { namespace: it.namespace }),
    );
    const owned = await it.until(ConfigMap, 'x', (live) => live);
    expect(owned.metadata.ownerReferences).toEqual([{ ...ownerReferences[0], uid: metadata.uid }]);
  });

  test('a hand-made CRD step records the existing CSV that it is resolving', async () => {
    const it = await installed([bundle(csv('app'))]);
    const widgets = crd('beside.test');
    await handMadePlan(it.namespace, [
      { kind: CRD.kind, name: widgets.metadata.name, manifest: JSON.stringify(widgets) },
    ]);
    const { annotations } = (await it.get(CRD, widgets.metadata.name)).metadata;
    expect(Object.values(annotations)).toContain(`${it.namespace}/app.v1.0.0`);
  });

  test('a missing API is waited for before the plan fails', async () => {
    const { namespace } = await tenant(cluster, [bundle(csv('app'))]);
    const step = { kind: autoscaler.kind, name: 'x', manifest: JSON.stringify(autoscaler) };
    const plan = await handMadePlan(namespace, [step], ({ message }) => message);
    expect(plan.status).toMatchObject({
      phase: 'Installing',
      message: expect.stringMatching(/resource not found/),
    });
    expect((await outOfRetries(plan)).phase).toBe('Failed');
  });

  test.each([
    { phase: '', says: 'InstallPlanPending' },
    { phase: 'RequiresApproval', says: 'InstallPlanPending' },
    { phase: 'Failed', says: 'InstallPlanFailed' },
  ])('a plan that has run stays as it is when someone marks it $phase', async ({ phase, says }) => {
    const it = await installed([bundle(csv('app'))]);
    const { metadata } = await it.plan('app', '1.0.0', 'Complete');
    await cluster.client.patch(InstallPlan, metadata, { spec: { approved: false } });
    await cluster.client.patch(
      InstallPlan,
      metadata,
      { status: { phase } },
      { subresource: 'status' },
    );
    await it.condition('app', says, /^True \w/);
    expect(await it.list(InstallPlan)).toMatchObject([{ status: { phase } }]);
  });

  test.each([
    {
      name: 'a kind that OLM does not install',
      step: { kind: 'Pod', manifest: '{"metadata":{"name":"x"}}' },
      says: /does not install/,
    },
    {
      name: 'text that is no object',
      step: { kind: 'Service', manifest: 'x: [' },
      says: /holds no JSON object/,
    },
    {
      name: "another namespace's bundle",
      step: {
        kind: 'Service',
        manifest: '{"name":"x","namespace":"kube-system","catalogSourceName":"c"}',
      },
      says: /cannot see/,
    },
  ])('a hand-made step with $name fails', async ({ step, says }) => {
    const { namespace } = await tenant(cluster, [bundle(csv('app'))]);
    const plan = await handMadePlan(namespace, [{ name: 'x', ...step }], ({ message }) => message);
    const status = await outOfRetries(plan);
    expect(status).toMatchObject({ phase: 'Failed', message: expect.stringMatching(says) });
  });
});

test('a shared ServiceAccount passes to the new CSV, though updates conflict', async () => {
  const version = (each) => bundle(csv('app', each, { permissions: READ_CONFIG_MAPS }));
  const it = await installed([version('1.0.0')]);
  const { uid } = (await it.get(ServiceAccount, 'app')).metadata;
  let conflicts = 0;
  cluster.onRequest = (call, send) => {
    const isUpdate =
      call.method === 'PUT' && call.path.endsWith('/serviceaccounts/app') && !call.query?.dryRun;
    if (isUpdate && conflicts++ < 5) throw new ApiError({ code: 409, reason: 'Conflict' });
    return send();
  };
  await it.publish([version('1.0.0'), version('1.1.0')]);
  await it.ready('app', '1.1.0');
  await cluster.settle();
  expect(conflicts).toBeGreaterThan(5);
  const { metadata } = await it.get(ServiceAccount, 'app');
  expect(metadata.uid).toBe(uid);
  expect(metadata.ownerReferences.map(({ name }) => name)).toContain('app.v1.1.0');
});
