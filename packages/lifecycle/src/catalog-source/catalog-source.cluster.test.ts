import { randomBytes } from 'node:crypto';
import { findCondition, kinds, typeMeta } from '@olm-ts/api';
import { catalogFromBytes } from '@olm-ts/catalog';
import { serveCatalog } from '@olm-ts/catalog/server';
import { isPrivateCatalog } from '@olm-ts/content-store';
import { installCrds } from '@olm-ts/kube';
import { bundle, crd, csv, operatorGroup, subscription, useOlmCluster } from '@olm-ts/testing';
import { catalogFilesOf, catalogSource, pushCatalog } from '@olm-ts/testing/images';
import { startRegistry } from '@olm-ts/testing/registry';
import { startUnrulyServer } from '@olm-ts/testing/unruly-server';
import { expect, onTestFinished, test } from 'vitest';

const LOGIN = { scheme: 'bearer', username: 'ann', password: 'hunter2' } as const;
const POLLED = { updateStrategy: { registryPoll: { interval: '1s' } } };

// Registries get their ports from the system, so they join these lists as they start.
const trusted = [];
const cluster = useOlmCluster({ insecureRegistries: trusted, allowedRegistries: trusted });

async function setUp(settings = undefined) {
  const registry = await startRegistry(settings);
  trusted.push(registry.host);
  const namespace = await cluster.namespace();
  const name = { name: 'catalog', namespace };
  onTestFinished(async () => {
    await cluster.client.delete(kinds.CatalogSource, name);
    await registry.stop();
  });
  return {
    registry,
    namespace,
    name,
    create: (spec, metadata = {}) =>
      cluster.client.create(catalogSource(namespace, spec, metadata)),
    list: (type, labelSelector = undefined) =>
      cluster.client.list(type, { namespace, labelSelector }),
    entries: () => cluster.olm.catalogs.get(name)?.catalog?.entries.map((entry) => entry.name),
    isPrivate: () => isPrivateCatalog(cluster.olm.catalogs.get(name).catalog),
    async status(state, check = () => true) {
      const matches = ({ status }) =>
        status?.connectionState?.lastObservedState === state && check(status);
      return (await cluster.until(kinds.CatalogSource, name, matches)).status;
    },
    async subscribe(packageName) {
      await cluster.client.create(operatorGroup(namespace));
      await cluster.client.create(subscription(namespace, packageName));
    },
    condition: (packageName, type, pattern) =>
      cluster.until(kinds.Subscription, { name: packageName, namespace }, ({ status }) => {
        const found = findCondition(status?.conditions, type);
        return found?.status === 'True' && pattern.test(found.message ?? '');
      }),
  };
}

const writesTo = (namespace) => cluster.writes.filter((write) => write.includes(`/${namespace}/`));

test('installs a large bundle with no pod, and collects its chunks', async () => {
  const { registry, create, status, subscribe, condition, list } = await setUp();
  const heavy = [1, 2, 3].map((n) => ({
    ...typeMeta(kinds.ConfigMap),
    metadata: { name: `heavy-${n}` },
    data: { noise: randomBytes(500_000).toString('base64') },
  }));
  await create({ image: await pushCatalog(registry, [bundle(csv('big'), heavy)]) });
  expect(await status('READY')).toMatchObject({
    registryService: { protocol: 'grpc' },
    conditions: [{ type: 'PullPath', reason: 'Direct' }],
  });
  await subscribe('big');
  await condition('big', 'Ready', /(?:)/);
  expect(await list(kinds.Job)).toEqual([]);
  await expect.poll(() => list(kinds.ConfigMap, 'olm.chunk.set')).toEqual([]);
  expect((await list(kinds.ConfigMap)).filter(({ data }) => data?.noise)).toHaveLength(3);
});

test('polls by HEAD, writes nothing until the tag moves, also across a restart', async () => {
  const { registry, namespace, create, status, entries, list, isPrivate } = await setUp();
  await create({ image: await pushCatalog(registry, [bundle(csv('a'))]), ...POLLED });
  await status('READY');
  await cluster.restart();
  await expect.poll(entries).toEqual(['a.v1.0.0']);
  expect(isPrivate()).toBe(false);
  registry.requests.length = 0;
  await expect.poll(() => registry.requests.length).toBeGreaterThanOrEqual(10);
  expect(new Set(registry.requests)).toEqual(new Set(['HEAD /v2/catalog/manifests/latest']));
  expect(writesTo(namespace)).toHaveLength(1);

  await pushCatalog(registry, [bundle(csv('b'))]);
  await expect.poll(entries).toEqual(['b.v1.0.0']);
  expect(await list(kinds.Pod)).toEqual([]);
});

test('keeps the last content through an outage, and says so', async () => {
  const { registry, create, status, entries } = await setUp();
  await create({ image: await pushCatalog(registry, [bundle(csv('a'))]), ...POLLED });
  await status('READY');
  registry.intercept = (_, response) => response.writeHead(503, { 'retry-after': '0' }).end();
  expect((await status('TRANSIENT_FAILURE')).message).toMatch(/HTTP 503.*stays in use/);
  expect(entries()).toEqual(['a.v1.0.0']);
  registry.intercept = undefined;
  expect((await status('READY')).reason).toBeUndefined();
});

test('names a bundle that the registry refuses, and installs once it recovers', async () => {
  const { registry, create, subscribe, condition } = await setUp();
  await create({ image: await pushCatalog(registry, [bundle(csv('late'))]) });
  registry.intercept = (request, response) =>
    request.url.startsWith('/v2/bundle/') && response.writeHead(429, { 'retry-after': '0' }).end();
  await subscribe('late');
  await condition('late', 'BundleUnpackFailed', /bundle:late.v1.0.0.*HTTP 429/);
  // More than one attempt makes, so at least one has been given up.
  await expect
    .poll(() => registry.requests.filter((line) => line.startsWith('HEAD /v2/bundle/m')).length)
    .toBeGreaterThan(4);
  registry.intercept = undefined;
  const { status } = await condition('late', 'Ready', /(?:)/);
  expect(findCondition(status.conditions, 'BundleUnpackFailed')).toBeUndefined();
});

test("turns to a pod when a login is refused, and back when the source's secret works", async () => {
  const { registry, namespace, create, status, list, isPrivate } = await setUp({ login: LOGIN });
  await create({ image: await pushCatalog(registry, [bundle(csv('a'))]), secrets: ['login'] });
  const waiting = await status('CONNECTING');
  expect(waiting.conditions[0]).toMatchObject({
    reason: 'Node',
    message: expect.stringContaining('refused'),
  });
  expect(waiting.registryService).toMatchObject({ serviceName: 'catalog', port: '50051' });
  expect(await list(kinds.Pod)).toMatchObject([
    { spec: { imagePullSecrets: [{ name: 'login' }] } },
  ]);

  await cluster.client.create({
    ...typeMeta(kinds.Secret),
    metadata: { name: 'login', namespace },
    type: 'kubernetes.io/dockerconfigjson',
    stringData: { '.dockerconfigjson': JSON.stringify(registry.dockerConfig) },
  });
  expect(JSON.stringify(await status('READY'))).not.toContain(LOGIN.password);
  expect(isPrivate()).toBe(true);
  await expect.poll(() => list(kinds.Service)).toEqual([]);
  expect([await list(kinds.Pod), await list(kinds.NetworkPolicy)]).toEqual([[], []]);
});

test("sends nothing to a tenant's registry that is not allowed, and keeps its pod across a restart", async () => {
  const { registry, namespace, create, status } = await setUp();
  trusted.pop();
  await create({ image: `${registry.host}/catalog:latest` });
  expect((await status('CONNECTING')).conditions[0].message).toContain('not an allowed registry');
  await cluster.settle();
  const writes = writesTo(namespace).length;
  await cluster.restart();
  await cluster.settle();
  expect(writesTo(namespace).slice(writes)).toEqual([]);
  expect(registry.connections).toBe(0);
});

test.each(['grpc-server', 'unpack-bundles'])('repairs its NetworkPolicy %s', async (suffix) => {
  const { registry, namespace, create } = await setUp();
  trusted.pop();
  await create({ image: `${registry.host}/catalog:latest` });
  const name = { name: `catalog-${suffix}`, namespace };
  const { spec } = await cluster.until(kinds.NetworkPolicy, name);
  await cluster.settle();
  await cluster.client.delete(kinds.NetworkPolicy, name);
  await cluster.until(kinds.NetworkPolicy, name);
  await cluster.settle();
  await cluster.client.patch(kinds.NetworkPolicy, name, {
    spec: { egress: [{ ports: [{ port: 25 }] }] },
  });
  await expect
    .poll(async () => (await cluster.client.get(kinds.NetworkPolicy, name)).spec)
    .toEqual(spec);
});

test('reads a registry server, and notices when it goes', async () => {
  const { create, status, entries } = await setUp();
  const files = catalogFilesOf([{ ...bundle(csv('a')), image: 'example.test/a:1' }]);
  const catalog = await catalogFromBytes(Buffer.from(files['configs/catalog.json']));
  const server = await serveCatalog(catalog, { host: '127.0.0.1', port: 0 });
  const address = `127.0.0.1:${server.port}`;
  await create({ address });
  expect((await status('READY')).connectionState.address).toBe(address);
  await server.close();
  expect((await status('TRANSIENT_FAILURE')).message).toContain(address);
  expect(entries()).toEqual(['a.v1.0.0']);
  await catalog.close();
});

test('waits for a legacy ConfigMap, owns it and installs from it', async () => {
  const { namespace, create, status, subscribe, condition } = await setUp();
  const { metadata } = await create({ sourceType: 'internal', configMap: 'legacy' });
  expect(await status('TRANSIENT_FAILURE')).toMatchObject({ reason: 'ConfigMapError' });
  const packages = [
    { packageName: 'old', channels: [{ name: 'stable', currentCSV: 'old.v1.0.0' }] },
  ];
  const configMap = await cluster.client.create({
    ...typeMeta(kinds.ConfigMap),
    metadata: { name: 'legacy', namespace },
    data: {
      customResourceDefinitions: '',
      clusterServiceVersions: JSON.stringify([csv('old')]),
      packages: JSON.stringify(packages),
    },
  });
  await subscribe('old');
  await condition('old', 'Ready', /(?:)/);
  const owned = (await cluster.client.get(kinds.ConfigMap, configMap.metadata)).metadata;
  expect(owned.ownerReferences).toMatchObject([{ uid: metadata.uid }]);
  await status(
    'READY',
    ({ configMapReference }) => configMapReference?.resourceVersion === owned.resourceVersion,
  );
});

test('fills in an image template', async () => {
  const { registry, name, create } = await setUp();
  const annotations = {
    'olm.catalogImageTemplate': `${registry.host}/catalog:v{kube_major_version}`,
  };
  await create({ image: `${registry.host}/catalog:old` }, { annotations });
  const resolved = ({ status }) => findCondition(status?.conditions, 'ResolvedImage');
  const source = await cluster.until(kinds.CatalogSource, name, resolved);
  expect(source.spec.image).toBe(`${registry.host}/catalog:v1`);
  expect(resolved(source)).toMatchObject({ status: 'True', message: source.spec.image });
});

test('leaves pulls to the nodes on a cluster whose mirrors ask for more than OLM knows', async () => {
  const { registry, create, status } = await setUp();
  const mirrors = crd('config.openshift.io');
  mirrors.metadata = { name: 'imagetagmirrorsets.config.openshift.io' };
  Object.assign(mirrors.spec, {
    scope: 'Cluster',
    names: { kind: 'ImageTagMirrorSet', plural: 'imagetagmirrorsets' },
  });
  await installCrds(cluster.client, [mirrors]);
  await cluster.client.create({
    apiVersion: 'config.openshift.io/v1',
    kind: 'ImageTagMirrorSet',
    metadata: { name: 'all' },
    spec: { imageTagMirrors: [{ source: 'example.test', somethingNew: true }] },
  });
  onTestFinished(() => cluster.client.delete(kinds.CustomResourceDefinition, mirrors.metadata));
  await cluster.restart();
  await create({ image: `${registry.host}/catalog:latest` });
  expect((await status('CONNECTING')).conditions[0].message).toContain('ImageTagMirrorSet all');
  expect(registry.connections).toBe(0);
});

test("names the namespace's share to a catalog that does not fit, and loads it once there is room", async () => {
  const { namespace, create, status } = await setUp();
  const server = await startUnrulyServer('swollen');
  onTestFinished(server.stop);
  const earlier = ['a', 'b', 'c', 'd'].map((name) => ({ name, namespace }));
  for (const name of earlier) {
    await create({ address: server.address }, name);
    await cluster.until(kinds.CatalogSource, name, () => cluster.olm.catalogs.get(name)?.catalog);
  }
  await create({ address: server.address });
  const { message } = await status('TRANSIENT_FAILURE');
  expect(message).toMatch(/64 MiB of memory.*--catalog-memory-per-namespace/);
  for (const name of earlier) await cluster.client.delete(kinds.CatalogSource, name);
  await status('READY');
});
