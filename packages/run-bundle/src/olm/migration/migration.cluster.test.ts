import { kinds, resourceType, typeMeta } from '@olm-ts/api';
import { EXEMPTION } from '@olm-ts/installer';
import { waitFor } from '@olm-ts/kube';
import { hasOurCrds, startOlm } from '@olm-ts/lifecycle';
import { subscription } from '@olm-ts/testing/objects';
import { beforeAll, expect, test } from 'vitest';
import { toChunks } from '../../install/run-catalog.ts';
import { runLabels } from '../../marks.ts';
import { usePlainCluster } from '../../testing/plain-cluster.ts';
import { migrateBack, migrateOlm } from '../index.ts';

// The sandbox runs no pod, so upstream is its Deployments and its CRD. These tests build on each other.
const cluster = usePlainCluster();
const image = 'registry.test/olm-ts:1';
const SUBSCRIPTION_CRD = { name: 'subscriptions.operators.coreos.com' };
const NEVER = new AbortController().signal;

function upstreamDeployment(app, args) {
  const labels = { app };
  const containers = [{ name: app, image: 'registry.test/upstream:1', args }];
  return {
    ...typeMeta(kinds.Deployment),
    metadata: { namespace: 'olm', name: app, labels },
    spec: {
      selector: { matchLabels: labels },
      template: { metadata: { labels }, spec: { containers } },
    },
  };
}

async function installation() {
  const { client } = cluster;
  const deployments = await client.list(kinds.Deployment, { namespace: 'olm' });
  return {
    deployments: deployments.map(({ metadata, spec }) => [metadata.name, spec]),
    crd: (await client.get(kinds.CustomResourceDefinition, SUBSCRIPTION_CRD)).spec,
    secrets: await client.list(kinds.Secret, { namespace: 'olm' }).then(({ length }) => length),
  };
}

/** Stops each run after one write more than the run before, until one finishes. */
async function withInterruptions(run) {
  for (let allowed = 1; ; allowed += 2) {
    const stop = new AbortController();
    let writes = 0;
    // The way back ends with deleting its Secret. After that there is nothing to carry on with.
    const isLast = (write) => /^DELETE .*\/secrets\/olm-ts-migration$/.test(write);
    const client = await cluster.recordingClient(
      (write) => ++writes === allowed && !isLast(write) && stop.abort(),
    );
    const result = await run(client, stop.signal).catch((error) => {
      if (!stop.signal.aborted) throw error;
    });
    if (result) return { result, interruptions: allowed >> 1 };
  }
}

let original;
beforeAll(async () => {
  const { client } = cluster;
  await client.create({ ...typeMeta(kinds.Namespace), metadata: { name: 'olm' } });
  const account = { namespace: 'olm', name: 'olm-operator-serviceaccount' };
  await client.create({ ...typeMeta(kinds.ServiceAccount), metadata: account });
  const crd = await client.get(kinds.CustomResourceDefinition, SUBSCRIPTION_CRD);
  delete crd.spec.versions[0].schema.openAPIV3Schema.properties.spec.properties.version;
  await client.update(crd);

  for (const each of [
    subscription('default', 'pinned', { installPlanApproval: 'Manual' }),
    subscription('default', 'neighbour'),
  ]) {
    await client.create(each);
    const status = { currentCSV: 'v1', lastUpdated: '2024-01-01T00:00:00Z' };
    await client.patch(kinds.Subscription, each.metadata, { status }, { subresource: 'status' });
  }
});

test("the engine refuses to reconcile through upstream's CRD", async () => {
  const olm = await startOlm({ client: cluster.client });
  await expect(olm.stopped).rejects.toMatchObject({ code: 'FOREIGN_CRDS' });
});

test('with no upstream there is nothing to migrate, and nothing to undo', async () => {
  const { client } = cluster;
  await expect(migrateOlm(client, { image })).rejects.toMatchObject({ code: 'NOT_INSTALLED' });
  await expect(migrateBack(client)).rejects.toMatchObject({ code: 'NOT_INSTALLED' });
});

test('a dry run names the upgrades that stay held, and writes nothing', async () => {
  await cluster.client.create(
    upstreamDeployment('olm-operator', ['--protectedCopiedCSVNamespaces', 'default']),
  );
  await cluster.client.create(
    upstreamDeployment('catalog-operator', ['-namespace=olm', '--bundle-unpack-timeout', '3m']),
  );
  original = await installation();

  const writes = [];
  const client = await cluster.recordingClient((write) => writes.push(write));
  const report = await migrateOlm(client, { image, dryRun: true });
  expect(report.differences).toContainEqual({
    message: expect.stringContaining('olm.release-hold'),
    objects: ['default/neighbour'],
  });
  expect(writes).toEqual([]);
});

test("leaves upstream as it is if the controller's pod cannot start", async () => {
  const { client } = cluster;
  const quota = await client.create({
    apiVersion: 'v1',
    kind: 'ResourceQuota',
    metadata: { namespace: 'olm', name: 'full' },
    spec: { hard: { pods: '0' } },
  });
  const type = resourceType('v1', quota.kind, 'Namespaced');
  await waitFor(client, type, quota.metadata, (live) => live.status.used);
  await expect(migrateOlm(client, { image })).rejects.toThrow(/quota[^]*was not touched/);
  await client.delete(type, quota.metadata);
  expect(await installation()).toEqual(original);
});

test("carries on after each interruption, with upstream's settings", async () => {
  const { result, interruptions } = await withInterruptions((client, signal) =>
    migrateOlm(client, { image, signal }),
  );
  expect(interruptions).toBeGreaterThan(4);
  expect(result.status).toMatchObject({ ready: true, controllers: [{ implementation: 'olm-ts' }] });
  expect(await hasOurCrds(cluster.client, NEVER)).toBe(true);

  const [[name, spec], ...others] = (await installation()).deployments;
  expect([name, others]).toEqual(['olm-operator', []]);
  expect(spec.template.spec.containers[0].args).toEqual(
    expect.arrayContaining([
      '--pull=node',
      '--protected-namespace=default',
      '--bundle-unpack-timeout=3m',
    ]),
  );
});

test('does not go back while that would release a pinned version', async () => {
  const { client } = cluster;
  const name = { namespace: 'default', name: 'neighbour' };
  await client.patch(kinds.Subscription, name, { spec: { version: '1.0.0' } });
  await expect(migrateBack(client)).rejects.toThrow(/default\/neighbour.*Nothing was changed/);
  await client.patch(kinds.Subscription, name, { spec: { installPlanApproval: 'Manual' } });
});

test('does not go back in the middle of a storage change', async () => {
  const record = (state) =>
    cluster.client.patch(kinds.CustomResourceDefinition, SUBSCRIPTION_CRD, {
      metadata: { annotations: { 'olm.crd-state': state } },
    });
  await record(
    JSON.stringify({ pending: { waitingFor: ['a/b'], storage: 'v2', drop: [], unserve: [] } }),
  );
  await expect(migrateBack(cluster.client)).rejects.toThrow(/stored.*subscriptions.*rollback/);
  await record(null);
});

const install = { namespace: 'default', package: 'widget' };
const RUN_CATALOG = { namespace: 'default', name: 'widget-catalog' };
const DEPENDENCY = { namespace: 'default', name: 'neighbour' };

/** What only our controller understands. */
async function leaveOurMarks(client) {
  const chunks = await toChunks(new Map([['widget', [{ schema: 'olm.package' }]]]), install);
  await client.create(chunks[0]);
  for (const [name, configMap] of [
    [RUN_CATALOG.name, chunks[0].metadata.name],
    ['broken', 'gone'],
  ]) {
    const source = {
      ...typeMeta(kinds.CatalogSource),
      metadata: { ...RUN_CATALOG, name, labels: runLabels(install) },
      spec: { sourceType: 'configmap', configMap, displayName: 'widget' },
    };
    await client.apply(source, { fieldManager: 'olm-run' });
  }
  const annotations = { 'olm.generated-by': 'install-gone' };
  await client.patch(kinds.Subscription, DEPENDENCY, { metadata: { annotations } });

  const csv = await client.create({
    ...typeMeta(kinds.ClusterServiceVersion),
    metadata: { namespace: 'default', name: 'widget.v1' },
    spec: { displayName: 'Widget', install: { strategy: 'deployment' } },
  });
  await client.updateStatus({ ...csv, status: { phase: 'Succeeded' } });
  const labels = {
    'olm.owner': 'widget.v1',
    'olm.owner.namespace': 'default',
    'olm.owner.kind': csv.kind,
  };
  const webhook = {
    name: 'widget.example.com',
    admissionReviewVersions: ['v1'],
    sideEffects: 'None',
    clientConfig: { service: { namespace: 'default', name: 'widget' } },
    matchConditions: [{ name: EXEMPTION, expression: 'true' }],
  };
  await client.create({
    ...typeMeta(kinds.ValidatingWebhookConfiguration),
    metadata: { name: 'widget', labels },
    webhooks: [webhook],
  });
}

test('goes back to exactly what was there, through interruptions', async () => {
  await leaveOurMarks(cluster.client);
  const { result } = await withInterruptions((client, signal) => migrateBack(client, { signal }));
  expect(result.status.ready).toBe(true);
  expect(await installation()).toEqual(original);
});

test('leaves nothing behind that would block upstream, or that it would never undo', async () => {
  const { client } = cluster;
  const [server, ...others] = await client.list(kinds.Deployment, { namespace: 'default' });
  expect(others).toEqual([]);
  expect((await client.get(kinds.CatalogSource, RUN_CATALOG)).spec).toEqual({
    sourceType: 'grpc',
    address: `${server.metadata.name}.default.svc:50051`,
    displayName: 'widget',
  });
  expect((await client.get(kinds.Subscription, DEPENDENCY)).metadata.annotations).toBeUndefined();
  const { webhooks } = await client.get(kinds.ValidatingWebhookConfiguration, { name: 'widget' });
  expect(webhooks[0].matchConditions).toBeUndefined();
});
