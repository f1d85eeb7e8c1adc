import { kinds, ownerReferenceTo, resourceType, typeMeta } from '@olm-ts/api';
import { boundedName } from '@olm-ts/naming';
import { bundle, csv, READ_CONFIG_MAPS, tenant, useOlmCluster } from '@olm-ts/testing';
import { describe, expect, test } from 'vitest';
import { deploymentSpecOf, writesAfterRestart } from '../csv/testing/tenant.ts';
import { validator } from '../csv/testing/webhooks.ts';

const cluster = useOlmCluster({}, { admissionWebhooks: true });
const { ConfigMap, Deployment, Secret, Service } = kinds;
const PriorityClass = resourceType(
  'scheduling.k8s.io/v1',
  'PriorityClass',
  'Cluster',
  'priorityclasses',
);
const object = (type, name, fields = {}) => ({
  ...typeMeta(type),
  ...fields,
  metadata: { name, ...fields.metadata },
});
const textOf = ({ data }) =>
  Object.fromEntries(Object.entries(data).map(([key, value]) => [key, atob(value)]));

function version(major, manifests = [], change = undefined, options = {}) {
  const built = csv('app', `${major}.0.0`, options);
  change?.(deploymentSpecOf(built));
  return bundle(built, manifests);
}

async function installed(first, spec = {}) {
  const it = await tenant(cluster, [first]);
  await it.subscribe('app', spec);
  await it.ready('app');
  const versions = [first];
  const offer = (next) => it.publish((versions.push(next), versions));
  const { namespace } = it;
  return {
    ...it,
    offer,
    create: (each) => cluster.client.create({ ...each, metadata: { ...each.metadata, namespace } }),
    edit: (type, name, patch) =>
      cluster.client.patch(type, { name, namespace }, patch, {
        fieldManager: 'kubectl',
        strategy: 'strategic',
      }),
    async upgrade(next) {
      await offer(next);
      await it.ready('app', next.csv.spec.version);
    },
  };
}

describe.concurrent('an upgrade', () => {
  test('keeps what people put into Secrets and ConfigMaps, and updates the rest', async () => {
    const shipping = (major, data) =>
      version(major, [
        object(Secret, 'login', { stringData: data }),
        object(ConfigMap, 'settings', { data }),
      ]);
    const it = await installed(shipping(1, { token: 'TODO', level: '1', old: '1' }));
    const filled = { token: 'mine', added: 'mine' };
    await it.edit(Secret, 'login', { stringData: filled });
    await it.edit(ConfigMap, 'settings', { data: filled });
    for (const major of [2, 3]) {
      await it.upgrade(shipping(major, { token: 'TODO', level: `${major}` }));
      expect(textOf(await it.get(Secret, 'login'))).toEqual({ ...filled, level: `${major}` });
      expect((await it.get(ConfigMap, 'settings')).data).toEqual({ ...filled, level: `${major}` });
    }
  });

  test('keeps a scaled count until another is asked for', async () => {
    const counting = (major, replicas) => version(major, [], (spec) => (spec.replicas = replicas));
    const it = await installed(counting(1, 1));
    const count = async () => (await it.get(Deployment, 'app')).spec.replicas;
    await it.edit(Deployment, 'app', { spec: { replicas: 5 } });
    await it.upgrade(counting(2, 1));
    expect(await count()).toBe(5);
    await it.upgrade(counting(3, 2));
    expect(await count()).toBe(2);
    await it.edit(Deployment, 'app', { spec: { replicas: 5 } });
    await it.subscribe('app', { config: { replicas: [{ deployment: 'app', count: 3 }] } });
    await it.until(Deployment, 'app', ({ spec }) => spec.replicas === 3);
  });

  test('replaces what cannot be updated, with what people put there', async () => {
    const shipping = (major, type, clusterIP) =>
      version(major, [
        object(Secret, 'login', { type, stringData: { token: 'TODO', level: `${major}` } }),
        object(ConfigMap, 'fixed', { immutable: true, data: { level: `${major}` } }),
        object(Service, 'peers', { spec: { clusterIP, ports: [{ port: 80 }] } }),
        object(PriorityClass, 'replaced', { value: major }),
      ]);
    const it = await installed(shipping(1, 'Opaque', undefined));
    await it.edit(Secret, 'login', { stringData: { token: 'mine' } });
    for (const [major, clusterIP] of [
      [2, 'None'],
      [3, undefined],
    ]) {
      await it.upgrade(shipping(major, `example.test/v${major}`, clusterIP));
      const [login, ...spares] = await it.list(Secret);
      expect([textOf(login), spares]).toEqual([{ token: 'mine', level: `${major}` }, []]);
      expect((await it.get(ConfigMap, 'fixed')).data).toEqual({ level: `${major}` });
      expect((await it.get(Service, 'peers')).spec.clusterIP === 'None').toBe(major === 2);
      expect((await cluster.client.get(PriorityClass, { name: 'replaced' })).value).toBe(major);
    }
  });

  test('goes on from the spare copy, when it was stopped with a Secret deleted', async () => {
    const shipping = (major) =>
      version(major, [object(Secret, 'login', { type: `example.test/v${major}` })]);
    const it = await installed(shipping(1));
    const { labels, annotations } = (await it.get(Secret, 'login')).metadata;
    const fields = {
      type: 'example.test/v2',
      stringData: { token: 'mine' },
      metadata: { labels, annotations },
    };
    await it.create(object(Secret, boundedName(['login', 'spare']), fields));
    await it.delete(Secret, 'login');
    await it.upgrade(shipping(2));
    expect(await it.names(Secret)).toEqual(['login']);
    expect(textOf(await it.get(Secret, 'login'))).toEqual({ token: 'mine' });
  });

  test('is not refused for a node port or a quota that it already holds', async () => {
    const spec = { type: 'NodePort', ports: [{ port: 80, nodePort: 30080 }] };
    const shipping = (major) => version(major, [object(Service, 'web', { spec })]);
    const it = await installed(shipping(1));
    await it.upgrade(shipping(2));
    const hard = { services: '1', 'count/deployments.apps': '1' };
    const quota = await it.create({
      apiVersion: 'v1',
      kind: 'ResourceQuota',
      metadata: { name: 'full' },
      spec: { hard },
    });
    const status = { hard, used: hard };
    await cluster.client.patch(
      resourceType('v1', 'ResourceQuota', 'Namespaced'),
      quota.metadata,
      { status },
      { subresource: 'status' },
    );
    await it.upgrade(shipping(3));
    expect((await it.get(Service, 'web')).spec).toMatchObject(spec);
  });

  test('takes over what the old version made, but nothing of a stranger’s', async () => {
    const it = await installed(version(1));
    const operator = await it.get(Deployment, 'app');
    const stranger = await it.create(object(Deployment, 'stranger', { spec: operator.spec }));
    const madeBy = (owner) => ({
      metadata: { labels: { app: 'app' }, ownerReferences: [ownerReferenceTo(owner)] },
      data: { old: '1' },
    });
    await it.create(object(ConfigMap, 'own', madeBy(operator)));
    await it.create(object(ConfigMap, 'foreign', madeBy(stranger)));
    const shipping = (major, name) =>
      version(major, [object(ConfigMap, name, { data: { new: '1' } })]);

    await it.upgrade(shipping(2, 'own'));
    expect((await it.get(ConfigMap, 'own')).data).toEqual({ old: '1', new: '1' });
    await it.offer(shipping(3, 'foreign'));
    await it.condition('app', 'Ready', /^False.*foreign already exists/);
    expect((await it.get(ConfigMap, 'foreign')).data).toEqual({ old: '1' });
  });

  test('takes over an object with no owner only if the old version could have made it', async () => {
    const permissions = [{ ...READ_CONFIG_MAPS[0], verbs: ['create'] }];
    const shipping = (major, manifests) => version(major, manifests, undefined, { permissions });
    const it = await installed(shipping(1, []));
    await it.create(object(ConfigMap, 'own', { data: { old: '1' } }));
    await it.create(object(Secret, 'foreign', { stringData: { old: '1' } }));

    await it.upgrade(shipping(2, [object(ConfigMap, 'own', { data: { new: '1' } })]));
    expect((await it.get(ConfigMap, 'own')).data).toEqual({ old: '1', new: '1' });
    await it.offer(shipping(3, [object(Secret, 'foreign', { stringData: { new: '1' } })]));
    await it.condition('app', 'Ready', /^False.*foreign already exists/);
  });
});

test('objects with no record are left alone, and lose the old version’s fields in an upgrade', async () => {
  const settings = (data) => [object(ConfigMap, 'settings', { data })];
  const it = await installed(
    version(1, settings({ old: '1', level: '1', token: 'TODO' }), ({ template: { spec } }) => {
      Object.assign(spec.containers[0], {
        env: [{ name: 'OLD' }],
        livenessProbe: { grpc: { port: 1 } },
      });
      spec.containers.push({ name: 'sidecar', image: 'sidecar' });
    }),
  );
  await cluster.settle();
  await cluster.stop();
  for (const [type, name] of [
    [Deployment, 'app'],
    [ConfigMap, 'settings'],
  ]) {
    const live = await it.get(type, name);
    const { annotations, managedFields } = live.metadata;
    for (const key of Object.keys(annotations))
      if (key.startsWith('olm.fields')) delete annotations[key];
    for (const entry of managedFields) if (!entry.subresource) entry.manager = 'olm';
    await cluster.client.update(live);
  }
  await it.edit(ConfigMap, 'settings', { data: { token: 'mine' } });
  const containers = [{ name: 'manager', env: [{ name: 'MINE' }] }];
  await it.edit(Deployment, 'app', { spec: { replicas: 4, template: { spec: { containers } } } });
  const before = cluster.writes.length;
  await cluster.start();
  await cluster.settle();
  expect(
    cluster.writes.slice(before).filter((write) => write.includes(`/${it.namespace}/deployments`)),
  ).toEqual([]);

  await it.upgrade(version(2, settings({ level: '2', token: 'TODO' })));
  expect((await it.get(ConfigMap, 'settings')).data).toEqual({ level: '2', token: 'mine' });
  const { replicas, template } = (await it.get(Deployment, 'app')).spec;
  const [{ env, livenessProbe }, ...sidecars] = template.spec.containers;
  expect([replicas, livenessProbe, sidecars]).toEqual([4, undefined, []]);
  expect(env.map(({ name }) => name).sort()).toEqual(['MINE', 'OPERATOR_CONDITION_NAME']);
});

test('a token follows its account, and a Deployment the settings that it reads', async () => {
  const annotations = { 'kubernetes.io/service-account.name': 'app' };
  const token = object(Secret, 'token', {
    type: 'kubernetes.io/service-account-token',
    metadata: { annotations },
  });
  const it = await installed(
    version(1, [token], undefined, { permissions: [READ_CONFIG_MAPS].flat() }),
  );
  const order = ['serviceaccounts', 'secrets', 'deployments'].map((plural) =>
    cluster.writes.findIndex(
      (write) => write.startsWith('POST') && write.includes(`/${it.namespace}/${plural}`),
    ),
  );
  expect(order).not.toContain(-1);
  expect(order).toEqual(order.toSorted((a, b) => a - b));
});

test('a webhook that judges pods lets its own server start, and nothing else', async () => {
  const rules = [
    {
      operations: ['CREATE'],
      apiGroups: ['', 'apps'],
      apiVersions: ['v1'],
      resources: ['pods', 'deployments'],
    },
  ];
  const webhookdefinitions = [{ ...validator(), objectSelector: undefined, rules }];
  const serving = (major, change) => version(major, [], change, { webhookdefinitions });
  const it = await installed(serving(1));
  const type = kinds.ValidatingWebhookConfiguration;
  const [{ metadata }] = await cluster.client.list(type, {
    labelSelector: `olm.owner.namespace=${it.namespace}`,
  });
  const exempts = (wanted) =>
    cluster.until(type, metadata, ({ webhooks }) => 'matchConditions' in webhooks[0] === wanted);
  await exempts(false);

  // Nothing answers for the webhook, so it would refuse the Deployment that has to be made anew.
  await it.upgrade(
    serving(2, (spec) => {
      spec.selector.matchLabels = spec.template.metadata.labels = { app: 'renamed' };
    }),
  );
  await exempts(false);
  await it.edit(Deployment, 'app', { spec: { replicas: 0 } });
  await exempts(true);
  await it.create(object(kinds.ServiceAccount, 'runner'));
  const spec = { serviceAccountName: 'runner', containers: [{ name: 'app', image: 'app' }] };
  const admit = (generateName) =>
    cluster.client
      .create(
        { ...typeMeta(kinds.Pod), metadata: { generateName, namespace: it.namespace }, spec },
        { dryRun: true },
      )
      .then(() => 'admitted', String);
  await expect.poll(() => admit('app-5d4f-'), { timeout: 30_000 }).toBe('admitted');
  expect(await admit('another-')).toMatch(/failed calling webhook/);
  expect(
    (await writesAfterRestart(cluster)).filter(
      (write) => write.includes(`/${it.namespace}/deployments`) || write.includes('webhook'),
    ),
  ).toEqual([]);
});
