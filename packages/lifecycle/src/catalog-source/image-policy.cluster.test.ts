import { findCondition, kinds, resourceType, typeMeta } from '@olm-ts/api';
import { installCrds } from '@olm-ts/kube';
import { bundle, crdFor, csv, operatorGroup, subscription, useOlmCluster } from '@olm-ts/testing';
import { catalogSource, pushCatalog } from '@olm-ts/testing/images';
import { startRegistry } from '@olm-ts/testing/registry';
import { keySigner, signImage } from '@olm-ts/testing/signing';
import { expect, onTestFinished, test } from 'vitest';
import { olmConfigCache } from '../runtime/caches.ts';

const POLLED = { updateStrategy: { registryPoll: { interval: '1s' } } };
const ON_NODE = { grpcPodConfig: { nodeSelector: { 'kubernetes.io/os': 'linux' } } };
const [ours, theirs] = [keySigner(), keySigner()];

const insecure = [];
const allowed = [];
const cluster = useOlmCluster({
  insecureRegistries: insecure,
  allowedRegistries: allowed,
  helperImage: 'example.test/olm:1',
});

/** Waits until the engine has it, since a catalog that is made next comes by another watch. */
async function configure(spec) {
  const config = { ...typeMeta(kinds.OLMConfig), metadata: { name: 'cluster' }, spec };
  const { metadata } = await cluster.client.apply(config);
  const seen = () => cluster.olm.runtime.peek(olmConfigCache).get(metadata)?.metadata.generation;
  await expect.poll(seen).toBe(metadata.generation);
}
const demand = (scope, { pem } = ours) =>
  configure({ imagePolicy: [{ scopes: [scope], publicKeys: [pem] }] });

async function setUp(packageName) {
  const { client } = cluster;
  const registry = await startRegistry();
  insecure.push(registry.host);
  allowed.push(registry.host);
  const namespace = await cluster.namespace();
  const name = { name: 'catalog', namespace };
  const requested = { name: packageName, namespace };
  onTestFinished(async () => {
    await client.delete(kinds.Subscription, requested);
    await client.delete(kinds.CatalogSource, name);
    await registry.stop();
  });
  await configure({ imagePolicy: [] });
  async function condition(type, object, conditionType, pattern) {
    const find = ({ status }) => findCondition(status?.conditions, conditionType);
    return find(await cluster.until(type, object, (it) => pattern.test(find(it)?.message ?? '')));
  }
  return {
    registry,
    namespace,
    condition,
    catalog: await pushCatalog(registry, [bundle(csv(packageName))]),
    bundleImage: `${registry.host}/bundle:${packageName}.v1.0.0`,
    create: (spec) => client.create(catalogSource(namespace, spec)),
    list: (type, labelSelector = undefined) => client.list(type, { namespace, labelSelector }),
    entries: () => cluster.olm.catalogs.get(name)?.catalog?.entries.map((entry) => entry.name),
    verdict: (pattern) => condition(kinds.CatalogSource, name, 'SignatureVerified', pattern),
    refusal: (pattern) => condition(kinds.Subscription, requested, 'BundleUnpackFailed', pattern),
    installed: () =>
      cluster.until(kinds.ClusterServiceVersion, { name: `${packageName}.v1.0.0`, namespace }),
    async subscribe(spec = {}) {
      await client.create(operatorGroup(namespace));
      await client.create(subscription(namespace, packageName, spec));
    },
  };
}

test('refuses by name until catalog and bundle are signed, and then names the signer', async () => {
  const { registry, catalog, bundleImage, list, ...it } = await setUp('direct');
  await demand(registry.host);
  await it.create({ image: catalog, ...POLLED });
  await it.subscribe();
  expect(await it.verdict(/catalog:latest@.* is not signed/)).toMatchObject({ status: 'False' });
  await signImage(registry, catalog, ours, 'tag');
  expect(await it.verdict(RegExp(ours.name))).toMatchObject({ status: 'True', reason: 'Signed' });

  await signImage(registry, bundleImage, theirs);
  await it.refusal(/bundle:direct.v1.0.0@.*another key/);
  expect([await list(kinds.InstallPlan), await list(kinds.ConfigMap, 'olm.chunk.set')]).toEqual([
    [],
    [],
  ]);
  const digest = await signImage(registry, bundleImage, ours);
  await it.installed();
  const [plan] = await list(kinds.InstallPlan);
  expect(plan.status.signatures).toEqual([{ image: bundleImage, digest, signers: [ours.name] }]);

  await pushCatalog(registry, [bundle(csv('unsigned'))]);
  await it.verdict(/is not signed/);
  expect(it.entries()).toEqual(['direct.v1.0.0']);
});

test('reads the digest that it verified, though the tag moves meanwhile', async () => {
  const { registry, catalog, ...it } = await setUp('signed');
  await signImage(registry, catalog, ours);
  await pushCatalog(registry, [bundle(csv('unsigned'))], 'catalog:next');
  registry.intercept = ({ url }) => {
    if (url.endsWith('.sig'))
      registry.tags.set('catalog:latest', registry.tags.get('catalog:next'));
  };
  await demand(registry.host);
  await it.create({ image: catalog });
  await expect.poll(it.entries).toEqual(['signed.v1.0.0']);
});

test('holds a plan and drops a catalog that are older than the policy', async () => {
  const { registry, catalog, bundleImage, list, ...it } = await setUp('earlier');
  await it.create({ image: catalog });
  await it.subscribe({ installPlanApproval: 'Manual' });
  await expect.poll(async () => (await list(kinds.InstallPlan))[0]?.status).toBeDefined();
  const [{ metadata }] = await list(kinds.InstallPlan);

  await demand(registry.host);
  await it.verdict(/is not signed/);
  expect(it.entries()).toBeUndefined();
  await cluster.client.patch(kinds.InstallPlan, metadata, { spec: { approved: true } });
  await it.condition(kinds.InstallPlan, metadata, 'Installed', /catalog:latest@.* is not signed/);
  await signImage(registry, catalog, ours);
  await it.condition(kinds.InstallPlan, metadata, 'Installed', /bundle:earlier.* is not signed/);
  expect(await list(kinds.ClusterServiceVersion)).toEqual([]);
  await signImage(registry, bundleImage, ours);
  await it.installed();
});

test("gives a catalog's pod the verified digest, and takes away one that ran before", async () => {
  const { registry, namespace, catalog, list, ...it } = await setUp('pod');
  const images = async () =>
    (await list(kinds.Pod))
      .filter(({ metadata }) => !metadata.deletionTimestamp)
      .map(({ spec }) => spec.containers[0].image);
  await it.create({ image: catalog, ...ON_NODE });
  await expect.poll(images).toEqual([catalog]);
  await demand(registry.host);
  await it.verdict(/is not signed/);
  await expect.poll(images).toEqual([]);

  const digest = await signImage(registry, catalog, ours);
  await expect.poll(images).toEqual([`${catalog}@${digest}`]);
  await cluster.settle();
  const pods = () => cluster.writes.filter((write) => write.includes(`/${namespace}/pods`));
  const before = pods();
  await cluster.restart();
  await cluster.settle();
  expect(pods()).toEqual(before);
});

test('starts no unpack Job until it can name a verified digest', async () => {
  const { registry, catalog, bundleImage, list, ...it } = await setUp('job');
  const elsewhere = await startRegistry();
  onTestFinished(() => elsewhere.stop());
  insecure.push(elsewhere.host);
  // Only the catalog's registry is allowed, so a node pulls the bundle.
  allowed.splice(-1, 1, elsewhere.host);
  const registryMirrors = [{ source: elsewhere.host, mirrors: [registry.host] }];
  const policy = (...scopes) => ({
    registryMirrors,
    imagePolicy: [
      { scopes, publicKeys: [ours.pem] },
      { scopes: [elsewhere.host], allowUnsigned: true },
    ],
  });
  await configure(policy('*'));
  await it.create({ image: catalog.replace(registry.host, elsewhere.host) });
  await it.subscribe();
  await it.refusal(/may not contact .* Name that registry/);
  await configure(policy(registry.host));
  await it.refusal(/is not signed/);
  expect(await list(kinds.Job)).toEqual([]);

  const digest = await signImage(registry, bundleImage, ours, 'tag');
  await expect
    .poll(async () => JSON.stringify(await list(kinds.Job)))
    .toContain(`"image":"${bundleImage}@${digest}"`);
  expect(elsewhere.connections).toBe(0);
});

test.each([{ address: 'catalog.test:50051' }, { sourceType: 'configmap', configMap: 'legacy' }])(
  'a policy for all content refuses the catalog %j',
  async (spec) => {
    const { namespace, ...it } = await setUp('imageless');
    const metadata = { name: 'legacy', namespace };
    await cluster.client.create({
      ...typeMeta(kinds.ConfigMap),
      metadata,
      data: { packages: '[]' },
    });
    await demand('*');
    await cluster.settle();
    await it.create(spec);
    expect(await it.verdict(/comes from no image/)).toMatchObject({ reason: 'Unsigned' });
  },
);

test("pulls directly under OpenShift's mirrors and policy", async () => {
  const { registry, catalog, ...it } = await setUp('openshift');
  const rootOfTrust = { policyType: 'PublicKey', publicKey: { keyData: btoa(ours.pem) } };
  const mirrors = [registry.host];
  const specs = {
    ImageTagMirrorSet: {
      imageTagMirrors: [{ source: 'far.test', mirrors, mirrorSourcePolicy: 'NeverContactSource' }],
    },
    ClusterImagePolicy: { scopes: ['far.test'], policy: { rootOfTrust } },
  };
  for (const [kind, spec] of Object.entries(specs)) {
    const plural = `${kind.toLowerCase()}s`.replace(/ys$/, 'ies');
    const type = resourceType('config.openshift.io/v1', kind, 'Cluster', plural);
    await installCrds(cluster.client, [crdFor(type)]);
    await cluster.client.create({ ...typeMeta(type), metadata: { name: 'far' }, spec });
  }
  allowed.push('far.test');
  await cluster.restart();
  await signImage(registry, catalog, ours, 'tag');
  await it.create({ image: 'far.test/catalog:latest' });
  await it.verdict(/does not meet matchRepoDigestOrExact/);
  await signImage(registry, catalog, ours, 'tag', { reference: 'far.test/catalog:latest' });
  await expect.poll(it.entries).toEqual(['openshift.v1.0.0']);
});
