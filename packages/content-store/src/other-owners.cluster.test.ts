// The store must serve any API. A ClusterRole stands in for a cluster-scoped catalog object.
import { randomBytes } from 'node:crypto';
import { kinds, MANAGED_SELECTOR, typeMeta } from '@olm-ts/api';
import { serveCatalog } from '@olm-ts/catalog/server';
import { createManager, defineCache } from '@olm-ts/controller-kit';
import { ensureObject } from '@olm-ts/kube';
import { startSandbox } from '@olm-ts/sandbox';
import { expect, onTestFinished, test } from 'vitest';
import { startRegistry } from '@olm-ts/testing/registry';
import { pushCatalog } from '@olm-ts/testing/images';
import { bundle, csv } from '@olm-ts/testing/index';
import { createBundleStore, createCatalogStore, isPrivateCatalog, runCatalogPod } from './index.ts';
import { GRPC_PORT } from './pods/pod-layout.ts';

test('a cluster-scoped owner gets its catalog, its bundles and a sealed pod', async () => {
  const [sandbox, registry] = await Promise.all([startSandbox(), startRegistry()]);
  const stopping = new AbortController();
  onTestFinished(() => (stopping.abort(), Promise.all([sandbox.stop(), registry.stop()])));
  const { client } = sandbox;
  const image = await pushCatalog(registry, [bundle(csv('app'))]);
  const metadata = { name: 'shelf', labels: { shelf: 'true' } };
  const owner = await client.create({ ...typeMeta(kinds.ClusterRole), metadata });
  const sourceOf = (owner) => ({
    owner,
    name: 'cluster-shelf',
    namespace: 'default',
    location: { type: 'image', image },
    pullSecrets: [],
    pod: {},
  });
  const room = { perNamespace: 64, total: 160 };
  const runtime = {
    ...createManager({ client, name: 'shelves', signal: stopping.signal }).runtime,
    ownerType: kinds.ClusterRole,
    limitsTenants: true,
    serviceCache: defineCache(kinds.Service, { labelSelector: MANAGED_SELECTOR }),
    serviceAccountCache: defineCache(kinds.ServiceAccount, { labelSelector: MANAGED_SELECTOR }),
    ensureObject,
    settings: {
      namespace: 'kube-system',
      globalCatalogNamespace: 'kube-system',
      pull: 'auto',
      allowedRegistries: [registry.host],
      insecureRegistries: [registry.host],
      catalogRoomMiB: { memory: room, disk: room },
    },
  };

  const owners = runtime.cache(defineCache(kinds.ClusterRole, { labelSelector: 'shelf' }));
  const catalogs = createCatalogStore(runtime, owners, sourceOf);
  await expect.poll(() => catalogs.get(metadata)?.catalog?.entries.length).toBe(1);

  const timingFor = () => ({ timeoutMs: 0, minRetryMs: 0 });
  const bundles = createBundleStore(runtime, { catalogs, sourceOf, timingFor });
  const request = () =>
    bundles.request(owner, catalogs.get(metadata).catalog.entries[0], 'default');
  await expect.poll(request).toMatchObject({ status: 'ready', stored: { namespace: 'default' } });
  expect((await bundles.read((await request()).stored)).csv.metadata.name).toBe('app.v1.0.0');

  const outcome = await runCatalogPod(runtime, sourceOf(owner), image, 0);
  const [pod] = await client.list(kinds.Pod, { namespace: 'default' });
  expect(pod.metadata.ownerReferences).toMatchObject([{ kind: 'ClusterRole', name: 'shelf' }]);
  expect(outcome.owner.metadata.annotations).toHaveProperty(['olm.catalog-pods']);

  // A direct pull fails before the registry asks for a login, and the pod is given that login.
  const podIP = ['127', ...randomBytes(2), 2].join('.');
  const { catalog } = catalogs.get(metadata);
  const server = await serveCatalog(catalog, { host: podIP, port: GRPC_PORT });
  onTestFinished(() => server.close());
  const status = { phase: 'Running', podIP, conditions: [{ type: 'Ready', status: 'True' }] };
  await client.updateStatus({ ...pod, metadata: { ...pod.metadata, resourceVersion: '' }, status });
  const auths = { [registry.host]: { username: 'ann', password: 'hunter2' } };
  await client.create({
    ...typeMeta(kinds.Secret),
    metadata: { name: 'login', namespace: 'default' },
    stringData: { '.dockerconfigjson': JSON.stringify({ auths }) },
  });
  registry.intercept = (_, response) => response.writeHead(503, { 'retry-after': '0' }).end();
  const withLogin = (owner) => ({ ...sourceOf(owner), pullSecrets: ['login'] });
  const viaNode = createCatalogStore(runtime, owners, withLogin);
  await expect.poll(() => viaNode.get(metadata)?.catalog?.entries.length).toBe(1);
  expect(viaNode.get(metadata).path.way).toBe('node');
  expect([catalog, viaNode.get(metadata).catalog].map(isPrivateCatalog)).toEqual([false, true]);
});
