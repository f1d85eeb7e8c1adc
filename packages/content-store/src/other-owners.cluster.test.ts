// The store must serve any API. A ClusterRole stands in for a cluster-scoped catalog object.
import { kinds, MANAGED_SELECTOR, typeMeta } from '@olm-ts/api';
import { createManager, defineCache } from '@olm-ts/controller-kit';
import { ensureObject } from '@olm-ts/kube';
import { startSandbox } from '@olm-ts/sandbox';
import { expect, onTestFinished, test } from 'vitest';
import { startRegistry } from '@olm-ts/testing/registry';
import { pushCatalog } from '@olm-ts/testing/images';
import { bundle, csv } from '@olm-ts/testing/index';
import { createBundleStore, createCatalogStore, runCatalogPod } from './index.ts';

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
});
