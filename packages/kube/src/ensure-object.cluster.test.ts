import { kinds, typeMeta } from '@olm-ts/api';
import { startSandbox } from '@olm-ts/sandbox';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { connect, ensureObject } from './index.ts';
import { configMap, newNamespace } from './testing/cluster.ts';

let sandbox, client, other;
beforeAll(async () => {
  sandbox = await startSandbox({ simulateWorkloads: false });
  client = await connect({ kubeconfig: sandbox.kubeconfig });
  other = await connect({ kubeconfig: sandbox.kubeconfig, userAgent: 'other/1.0' });
});
afterAll(async () => {
  client?.close();
  other?.close();
  await sandbox?.stop();
});

const ensure = (desired, options = {}, as = client) =>
  ensureObject(as, kinds[desired.kind], desired, { mayAdopt: () => true, ...options });
const cached = ({ metadata: { managedFields, ...metadata }, ...rest }) => ({ ...rest, metadata });

function deployment(namespace, container, sidecars = []) {
  const labels = { app: 'app' };
  const containers = [{ name: 'app', image: 'app', ...container }, ...sidecars];
  return {
    ...typeMeta(kinds.Deployment),
    metadata: { name: 'app', namespace },
    spec: {
      selector: { matchLabels: labels },
      template: { metadata: { labels }, spec: { containers } },
    },
  };
}

test.each([
  ['with a record', (object) => ensure(object)],
  ['with no record', (object) => client.create(object)],
])('removes what is no longer asked of an object %s, and keeps the rest', async (_name, create) => {
  const namespace = await newNamespace(client);
  const old = {
    env: [{ name: 'OLD' }],
    args: ['-x'],
    livenessProbe: { httpGet: { port: 1 } },
    resources: {},
  };
  await create(deployment(namespace, old, [{ name: 'sidecar', image: 'sidecar' }]));
  const added = { env: [{ name: 'THEIRS' }], resources: { limits: { cpu: '1' } } };
  const { metadata, spec } = deployment(namespace, added);
  await other.patch(
    kinds.Deployment,
    metadata,
    { spec: { ...spec, replicas: 7 } },
    { strategy: 'strategic' },
  );

  const { outcome, object } = await ensure(deployment(namespace, {}));
  expect([outcome, object.spec.replicas]).toEqual(['updated', 7]);
  const [app, ...sidecars] = object.spec.template.spec.containers;
  expect(app).toMatchObject(added);
  expect([app.args, app.livenessProbe, sidecars]).toEqual([undefined, undefined, []]);
  for (const live of [undefined, cached(object)])
    expect((await ensure(deployment(namespace, {}), { live })).outcome).toBe('unchanged');
});

test('outlasts a burst of writes by another', async () => {
  const desired = configMap(await newNamespace(client), 'busy', 'new');
  await ensure({ ...desired, data: { value: 'old' } });
  let burst = 7;
  async function update(object, _live, call) {
    const labels = { left: String(burst) };
    if (burst-- > 0) await other.patch(kinds.ConfigMap, desired.metadata, { metadata: { labels } });
    return client.update(object, call);
  }
  const { object } = await ensure(desired, { update });
  expect(object).toMatchObject({ metadata: { labels: { left: '1' } }, data: { value: 'new' } });
});

test('does not write to an object only to give it a record', async () => {
  const desired = deployment(await newNamespace(client), {
    readinessProbe: { httpGet: { port: 1 } },
  });
  await client.create(desired);
  expect((await ensure(desired)).outcome).toBe('unchanged');
});

test('two programs keep each other’s fields, and settle', async () => {
  const namespace = await newNamespace(client);
  const holding = (data) => ({ ...configMap(namespace, 'shared'), data });
  await ensure(holding({ ours: '1', both: '1', old: '1' }));
  await ensure(holding({ theirs: '1', both: '1' }), {}, other);
  const { object } = await ensure(holding({ ours: '1' }));
  expect(object.data).toEqual({ ours: '1', theirs: '1', both: '1' });
  expect((await ensure(holding({ theirs: '1', both: '1' }), {}, other)).outcome).toBe('unchanged');
});

test('reverts a changed value, unless it is a starting value', async () => {
  const desired = configMap(await newNamespace(client), 'settings', 'ours');
  const options = { startingValues: ['data'] };
  await ensure(desired, options);
  await other.patch(kinds.ConfigMap, desired.metadata, { data: { value: 'theirs' } });
  expect((await ensure(desired, options)).object.data).toEqual({ value: 'theirs' });
  expect((await ensure(desired)).object.data).toEqual({ value: 'ours' });
});

test('a default follows the field that it came from', async () => {
  const namespace = await newNamespace(client);
  await ensure(deployment(namespace, { image: 'app:1' }));
  const { object } = await ensure(deployment(namespace, { image: 'app:latest' }));
  expect(object.spec.template.spec.containers[0].imagePullPolicy).toBe('Always');
});
