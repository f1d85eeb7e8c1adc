// Where installed content comes from, when others may write to its namespace.
import { kinds, ownerReferenceTo, typeMeta } from '@olm-ts/api';
import { splitIntoChunks } from '@olm-ts/bundle';
import { bundleChunks } from '@olm-ts/content-store/chunks';
import { bundle, crd, csv, tenant, useOlmCluster } from '@olm-ts/testing';
import { catalogDocuments } from '@olm-ts/testing/catalogs';
import { catalogSource, pushCatalog } from '@olm-ts/testing/images';
import { startRegistry } from '@olm-ts/testing/registry';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { boundRole, object } from './operator-group/testing/operators.ts';
import { mutate } from './testing/rewrite-jobs.ts';

const trusted = [];
const cluster = useOlmCluster(
  { insecureRegistries: trusted, allowedRegistries: trusted },
  { admissionWebhooks: true },
);
const { ClusterServiceVersion: CSV, ConfigMap, CustomResourceDefinition: CRD } = kinds;
const forged = bundle(csv('app', '1.0.0', { description: 'forged' }));

async function registryForTest(finished = onTestFinished) {
  const registry = await startRegistry();
  trusted.push(registry.host);
  finished(() => registry.stop());
  return registry;
}

async function expectHonestInstall(it) {
  const installed = await it.until(CSV, 'app.v1.0.0');
  expect(installed.spec.description).toBeUndefined();
}

const messageOf = async (it, name, pattern) =>
  it.until(kinds.CatalogSource, name, ({ status }) => pattern.test(status?.message));

describe('ConfigMaps that a tenant wrote', () => {
  test.each([
    ['inline content', false, false],
    ['a direct pull, across a restart', true, true],
  ])('are not taken for a stored bundle: %s', async (_, byImage, restarts) => {
    const it = await tenant(cluster, [bundle(csv('app'))]);
    const source = byImage ? 'image' : 'catalog';
    if (byImage) {
      const image = await pushCatalog(await registryForTest(), [bundle(csv('app'))]);
      await cluster.client.create(catalogSource(it.namespace, { image }, { name: source }));
    }
    await it.subscribe('app', { source, installPlanApproval: 'Manual' });
    const plan = await it.plan('app', '1.0.0', 'RequiresApproval');
    const { name, namespace } = JSON.parse(plan.status.plan[0].resource.manifest);
    const { labels, ownerReferences } = (await it.get(ConfigMap, name)).metadata;
    await it.delete(kinds.Subscription, 'app');
    await it.delete(kinds.InstallPlan, plan.metadata.name);
    await cluster.settle();
    if (restarts) await cluster.stop();
    await it.delete(ConfigMap, name);
    for (const chunk of await bundleChunks(forged, { name, namespace, labels, ownerReferences }))
      await cluster.client.create(chunk);
    if (restarts) await cluster.start();

    await it.subscribe('app', { source });
    await expectHonestInstall(it);
  });

  test('need not be fetched again for a plan that waits across a restart', async () => {
    const it = await tenant(cluster, [bundle(csv('app'))]);
    await it.subscribe('app', { installPlanApproval: 'Manual' });
    await it.plan('app', '1.0.0', 'RequiresApproval');
    await cluster.settle();
    const before = cluster.writes.length;
    await cluster.restart();
    await cluster.settle();
    expect(cluster.writes.slice(before).filter((each) => each.includes('/configmaps'))).toEqual([]);
    await it.approve('app', '1.0.0');
    await expectHonestInstall(it);
  });

  test('are not taken for a catalog that was handed over, even with no checksum given', async () => {
    const it = await tenant(cluster, [bundle(csv('app'))]);
    await it.patch(kinds.CatalogSource, 'catalog', { metadata: { annotations: null } });
    await cluster.restart();
    const { spec } = await it.until(
      kinds.CatalogSource,
      'catalog',
      (it) => it.metadata.annotations,
    );
    const text = catalogDocuments([forged]).map((each) => JSON.stringify(each));
    await it.delete(ConfigMap, spec.configMap);
    const place = { name: spec.configMap, namespace: it.namespace };
    for (const chunk of await splitIntoChunks(Buffer.from(text.join('\n')), place))
      await cluster.client.create(chunk);
    await messageOf(it, 'catalog', /no longer holds the catalog that was handed over/);
    await it.subscribe('app');
    await expectHonestInstall(it);
  });

  test("are not read for a plan of upstream's, whose bundle is fetched again", async () => {
    const it = await tenant(cluster, [bundle(csv('app'))]);
    const { namespace } = it;
    const name = 'b'.repeat(63);
    const data = { 'csv.yaml': JSON.stringify(forged.csv) };
    await cluster.client.create(object(ConfigMap, name, namespace, { data }));
    const spec = { clusterServiceVersionNames: [], approval: 'Automatic', approved: true };
    const plan = await cluster.client.create(object(kinds.InstallPlan, 'old', namespace, { spec }));
    const resource = {
      group: CSV.group,
      version: 'v1alpha1',
      kind: CSV.kind,
      name: 'app.v1.0.0',
      sourceName: 'catalog',
      sourceNamespace: namespace,
      manifest: JSON.stringify({ name, namespace, catalogSourceName: 'catalog' }),
    };
    const steps = [{ resolving: 'app.v1.0.0', status: 'Unknown', resource }];
    const status = { phase: 'Installing', catalogSources: [], plan: steps };
    await cluster.client.updateStatus({ ...plan, status });
    await expectHonestInstall(it);
  });
});

test('a catalog pod that OLM did not create, or whose image was changed, is deleted', async () => {
  const it = await tenant(cluster, [bundle(csv('app'))]);
  const source = await cluster.client.create(
    catalogSource(it.namespace, { image: 'example.test/catalog:1' }, { name: 'served' }),
  );
  await it.until(kinds.CatalogSource, 'served', ({ metadata }) => metadata.annotations);
  const [{ metadata, spec }] = await it.list(kinds.Pod);
  const isGone = (pod) => !pod || pod.metadata.deletionTimestamp;

  const { labels, annotations, namespace } = metadata;
  const ownerReferences = [ownerReferenceTo(source)];
  const copy = { name: 'a-copy', namespace, labels, annotations, ownerReferences };
  await cluster.client.create({ ...typeMeta(kinds.Pod), metadata: copy, spec });
  await it.until(kinds.Pod, 'a-copy', isGone);
  expect((await it.get(kinds.Pod, metadata.name)).metadata.uid).toBe(metadata.uid);

  const edit = [{ op: 'replace', path: '/spec/containers/0/image', value: 'example.test/own:1' }];
  await cluster.client.patch(kinds.Pod, metadata, edit, { strategy: 'json' });
  await it.until(
    kinds.Pod,
    metadata.name,
    (pod) => isGone(pod) || pod.metadata.uid !== metadata.uid,
  );
});

describe('a direct pull', () => {
  /** From now on, pods in the namespace may not have images with this in their reference. */
  async function refuse(namespace, part) {
    const apiVersion = 'admissionregistration.k8s.io/v1';
    const metadata = { name: `${namespace}-${part.length}` };
    const pods = {
      apiGroups: [''],
      apiVersions: ['v1'],
      operations: ['CREATE'],
      resources: ['pods'],
    };
    const expression = `(object.spec.containers + object.spec.?initContainers.orValue([])).all(c, !c.image.contains('${part}'))`;
    const namespaceSelector = { matchLabels: { 'kubernetes.io/metadata.name': namespace } };
    await cluster.client.create({
      apiVersion,
      kind: 'ValidatingAdmissionPolicy',
      metadata,
      spec: {
        matchConstraints: { resourceRules: [pods], namespaceSelector },
        validations: [{ message: 'not signed', expression }],
      },
    });
    await cluster.client.create({
      apiVersion,
      kind: 'ValidatingAdmissionPolicyBinding',
      metadata,
      spec: { policyName: metadata.name, validationActions: ['Deny'] },
    });
    const spec = { containers: [{ name: 'a', image: `a${part}1` }] };
    const probe = () =>
      cluster.client.create(object(kinds.Pod, 'a', namespace, { spec }), { dryRun: true });
    await expect.poll(() => probe().catch(String)).toMatch(/not signed/);
  }

  async function offer(it, more = {}) {
    const registry = await registryForTest();
    const image = await pushCatalog(registry, [bundle(csv('app'))]);
    await cluster.client.create(catalogSource(it.namespace, { image, ...more }, { name: 'image' }));
    return registry;
  }

  test("is refused in admission's words, for a bundle and at a catalog's next poll", async () => {
    const it = await tenant(cluster, [bundle(csv('other'))]);
    await refuse(it.namespace, '/bundle:');
    const registry = await offer(it, { updateStrategy: { registryPoll: { interval: '1s' } } });
    await it.subscribe('app', { source: 'image' });
    await it.condition('app', 'BundleUnpackFailed', /does not admit.*not signed/);
    expect(
      registry.requests.filter(
        (line) => line.includes('/bundle/manifests/') && !line.startsWith('PUT'),
      ),
    ).toEqual([]);
    await refuse(it.namespace, '/catalog:');
    await messageOf(it, 'image', /does not admit.*not signed/);
    expect(await it.names(CSV)).toEqual([]);
  });

  test('takes the reference that admission returns', async () => {
    const it = await tenant(cluster, [bundle(csv('other'))]);
    const registry = await registryForTest();
    await pushCatalog(registry, [bundle(csv('app'))], 'mirrored:latest');
    const image = `${registry.host}/original:latest`;
    const patchFor = ({ spec }) => [
      {
        op: 'replace',
        path: '/spec/containers/0/image',
        value: spec.containers[0].image.replace('/original:', '/mirrored:'),
      },
    ];
    const pod = object(kinds.Pod, 'a', it.namespace, {
      spec: { containers: [{ name: 'a', image }] },
    });
    const isRewritten = async () =>
      (await cluster.client.create(pod, { dryRun: true })).spec.containers[0].image !== image;
    await mutate(cluster.client, { apiGroups: [''], resources: ['pods'] }, patchFor, (isOn) =>
      vi.waitFor(async () => expect(await isRewritten()).toBe(isOn), 60_000),
    );
    await cluster.client.create(catalogSource(it.namespace, { image }, { name: 'image' }));
    await it.subscribe('app', { source: 'image' });
    await expectHonestInstall(it);
  });

  test('is not stopped by pod security or by a quota', async () => {
    const it = await tenant(cluster, [bundle(csv('other'))]);
    const labels = { 'pod-security.kubernetes.io/enforce': 'restricted' };
    await cluster.client.patch(kinds.Namespace, { name: it.namespace }, { metadata: { labels } });
    const spec = { hard: { pods: '0' } };
    const metadata = { name: 'none', namespace: it.namespace };
    const quota = await cluster.client.create({
      apiVersion: 'v1',
      kind: 'ResourceQuota',
      metadata,
      spec,
    });
    await cluster.client.apply(
      { ...quota, metadata, status: { ...spec, used: spec.hard } },
      { subresource: 'status', force: true },
    );
    await offer(it, { grpcPodConfig: { securityContextConfig: 'legacy' } });
    await it.subscribe('app', { source: 'image' });
    await expectHonestInstall(it);
  });
});

describe.concurrent("a scoped tenant and another operator's CRD", () => {
  const release = (group, version, fields) => {
    const properties = Object.fromEntries(fields.map((name) => [name, { type: 'string' }]));
    const widgets = crd(group, { schema: { type: 'object', properties } });
    return bundle(csv('app', version, { owns: [widgets] }), [widgets]);
  };
  const read = (group) => cluster.client.get(CRD, { name: `widgets.${group}` });
  const fieldsOf = async (group) =>
    Object.keys((await read(group)).spec.versions[0].schema.openAPIV3Schema.properties);

  async function scoped(bundles = [bundle(csv('other'))]) {
    const it = await tenant(cluster, bundles, { group: { serviceAccountName: 'installer' } });
    const subject = { kind: 'ServiceAccount', name: 'installer', namespace: it.namespace };
    const everything = [{ apiGroups: ['*'], resources: ['*'], verbs: ['*'] }];
    for (const each of [
      object(kinds.ServiceAccount, 'installer', it.namespace),
      ...boundRole('installer', it.namespace, everything, subject),
    ])
      await cluster.client.create(each);
    return it;
  }

  async function uninstall(it, version) {
    await it.delete(kinds.Subscription, 'app');
    await it.delete(CSV, `app.v${version}`);
    await it.until(CSV, `app.v${version}`, (live) => !live);
  }

  test('cannot change it by claiming a later version, also once that operator has gone', async ({
    expect,
  }) => {
    const owner = await tenant(cluster, [release('kept.test', '1.0.0', ['size'])]);
    await owner.subscribe('app');
    await owner.ready('app');
    await uninstall(owner, '1.0.0');
    const before = await read('kept.test');
    const it = await scoped([release('kept.test', '9.0.0', ['size', 'planted'])]);
    await it.subscribe('app');
    await it.condition(
      'app',
      'Ready',
      /^False.*cannot update resource "customresourcedefinitions"/,
    );
    expect((await read('kept.test')).spec).toEqual(before.spec);
  });

  test('upgrades a global operator beside another, and never takes its CRD back', async ({
    expect,
    onTestFinished,
  }) => {
    const group = 'global.test';
    const releases = [
      release(group, '1.0.0', ['size']),
      release(group, '2.0.0', ['size', 'backup']),
    ];
    const image = await pushCatalog(await registryForTest(onTestFinished), releases);
    await cluster.client.create(catalogSource('olm', { image }, { name: 'global' }));
    const follow = (it, version) =>
      it
        .subscribe('app', { source: 'global', sourceNamespace: 'olm', version })
        .then(() => it.ready('app', version));
    const [first, second] = [await scoped(), await scoped()];
    await Promise.all([follow(first, '1.0.0'), follow(second, '1.0.0')]);

    // Its claim to be far ahead must not hold the others back.
    const pretender = await scoped([release(group, '9.0.0', ['size'])]);
    await pretender.subscribe('app');
    await pretender.ready('app', '9.0.0');

    await follow(first, '2.0.0');
    await follow(second, '2.0.0');
    expect(await fieldsOf(group)).toEqual(['backup', 'size']);

    await Promise.all([uninstall(first, '2.0.0'), uninstall(second, '2.0.0')]);
    await follow(await scoped(), '1.0.0');
    expect(await fieldsOf(group)).toEqual(['backup', 'size']);
  });
});

test('nodes that run CRI-O pull from a registry that is not allowed', async () => {
  const status = { nodeInfo: { containerRuntimeVersion: 'cri-o://1.33.0' } };
  await cluster.client.create({ apiVersion: 'v1', kind: 'Node', metadata: { name: 'a' }, status });
  await cluster.restart();
  const { metadata } = await cluster.client.create(
    catalogSource('olm', { image: 'example.test/catalog:1' }, { name: 'on-cri-o' }),
  );
  await cluster.until(kinds.CatalogSource, metadata, (source) =>
    source.status?.conditions?.some(({ message }) => message.includes('nodes run CRI-O')),
  );
});
