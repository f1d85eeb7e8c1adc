import { kinds, resourceType, typeMeta, v1Kinds } from '@olm-ts/api';
import { extensionCrds, olmCrds } from '@olm-ts/api/crds';
import { Reviewer } from '@olm-ts/controller-kit';
import { NEVER_READY } from '@olm-ts/sandbox';
import { crd, crdFor, tenant, useOlmCluster } from '@olm-ts/testing';
import { bundle } from '@olm-ts/testing/bundles';
import { CATALOG_LABELS, catalogFilesOf, imageFilesOf, pushCatalog } from '@olm-ts/testing/images';
import { operatorPod } from '@olm-ts/testing/operator-pod';
import { startRegistry } from '@olm-ts/testing/registry';
import { keySigner, signImage } from '@olm-ts/testing/signing';
import { afterAll, describe, expect, test } from 'vitest';
import { denialOf } from './catalog/catalog-access.ts';
import { extensionApi } from './index.ts';

const { ClusterCatalog, ClusterExtension } = v1Kinds;
const CRD = kinds.CustomResourceDefinition;
const registry = await startRegistry();
afterAll(() => registry.stop());
let windowTime = '2027-10-30T12:00:00Z';
const cluster = useOlmCluster(
  { insecureRegistries: [registry.host], pull: 'direct', windowClock: () => new Date(windowTime) },
  { crds: [...olmCrds(), ...extensionCrds()] },
  extensionApi(),
);

const conditionOf = (object, type) => object?.status?.conditions?.find((it) => it.type === type);
const reaches = (name, type, reason) =>
  cluster
    .until(ClusterExtension, { name }, (live) => {
      const found = conditionOf(live, type);
      return found?.reason === reason && found.observedGeneration === live.metadata.generation;
    })
    .then((live) => conditionOf(live, type));
const runs = (name, version = '1.0.0') =>
  cluster.until(
    ClusterExtension,
    { name },
    (live) =>
      live.status?.install?.bundle.version === version &&
      conditionOf(live, 'Ready').reason === 'Running',
  );
const gone = (type, name) => cluster.until(type, name, (live) => !live);
const edit = (name, spec) => cluster.client.patch(ClusterExtension, { name }, { spec });
const asks = (catalog) => ({ source: { catalog } });
const inline = (settings) => ({ config: { configType: 'Inline', inline: settings } });
const configMap = (name) => ({
  ...typeMeta(kinds.ConfigMap),
  metadata: { name },
  data: { a: 'b' },
});
const widgets = (name) => resourceType(`${name}.example.test/v1`, 'Widget', 'Namespaced');
const crdName = (name) => ({ name: `widgets.${name}.example.test` });

/** A ClusterCatalog of that name. */
async function offer(name, bundles, tag = 'first') {
  const ref = await pushCatalog(registry, bundles, `${name}:${tag}`);
  const spec = { source: { type: 'Image', image: { ref } } };
  await cluster.client.apply({ ...typeMeta(ClusterCatalog), metadata: { name }, spec });
}

/** An extension of package `name`, from the catalog of that name, and its namespace. */
async function request(name, { version = undefined, catalog = name, ...spec } = {}) {
  const namespace = spec.namespace ?? (await cluster.namespace(name));
  const selector = { matchLabels: { 'olm.operatorframework.io/metadata.name': catalog } };
  const source = { sourceType: 'Catalog', catalog: { packageName: name, version, selector } };
  const extension = { ...typeMeta(ClusterExtension), metadata: { name } };
  await cluster.client.create({ ...extension, spec: { namespace, source, ...spec } });
  return namespace;
}

async function remove(name, options = {}) {
  await cluster.client.delete(ClusterExtension, { name }, options);
  await gone(ClusterExtension, { name });
}

test('an install makes few writes, and a settled one none, also across a restart', async () => {
  await offer('plain', [bundle('plain', '1.0.0', { manifests: [configMap('settings')] })]);
  const { status } = await cluster.until(ClusterCatalog, { name: 'plain' }, (it) => it.status);
  expect(status.resolvedSource.image.ref).toMatch(/\/plain@sha256:/);
  await cluster.settle();

  cluster.writes.length = 0;
  const namespace = await request('plain');
  const extension = await runs('plain');
  expect(conditionOf(extension, 'Progressing')).toMatchObject({ reason: 'Succeeded' });
  const deployment = await cluster.client.get(kinds.Deployment, { namespace, name: 'plain' });
  expect(deployment.metadata.labels['olm.operatorframework.io/owner-name']).toBe('plain');
  expect(deployment.spec.template.metadata.annotations['olm.targetNamespaces']).toBe('');
  await cluster.settle();
  // Six objects, the finalizer, the bundle, the record and two statuses.
  expect(cluster.writes.length, cluster.writes.join('\n')).toBeLessThanOrEqual(11);

  cluster.writes.length = 0;
  await cluster.restart();
  await cluster.settle();
  expect(cluster.writes).toEqual([]);
});

test('a private catalog is read by port-forward, or with the right to get it', async () => {
  const { client } = cluster;
  const namespace = await cluster.namespace('reader');
  await client.create({ ...typeMeta(kinds.ServiceAccount), metadata: { namespace, name: 'ann' } });
  const path = `/api/v1/namespaces/${namespace}/serviceaccounts/ann/token`;
  const { token } = (await client.request({ method: 'POST', path, body: { spec: {} } })).status;
  const metadata = { name: namespace };
  const catalogs = { apiGroups: [ClusterCatalog.group], resources: [ClusterCatalog.plural] };
  const rules = [{ ...catalogs, verbs: ['get'], resourceNames: ['hers'] }];
  await client.create({ ...typeMeta(kinds.ClusterRole), metadata, rules });
  await client.create({
    ...typeMeta(kinds.ClusterRoleBinding),
    metadata,
    roleRef: { kind: 'ClusterRole', name: namespace },
    subjects: [{ kind: 'ServiceAccount', name: 'ann', namespace }],
  });
  async function statusOf(
    name,
    token = undefined,
    { remoteAddress = '10.0.0.7', annotations = {} } = {},
  ) {
    const request = {
      socket: { remoteAddress },
      headers: token ? { authorization: `Bearer ${token}` } : {},
    };
    return (
      (await denialOf(new Reviewer(client), request, { metadata: { name, annotations } }))
        ?.status ?? 200
    );
  }
  await expect.poll(() => statusOf('hers', token)).toBe(200);
  expect(await statusOf('other', token)).toBe(403);
  expect([await statusOf('hers'), await statusOf('hers', 'wrong')]).toEqual([401, 401]);
  expect(await statusOf('hers', undefined, { remoteAddress: '::ffff:127.0.0.1' })).toBe(200);
  const annotations = { 'olm-ts.dev/public': 'true' };
  expect(await statusOf('hers', undefined, { annotations })).toBe(200);
});

test('it is healed and reconfigured without its catalog, after a restart too', async () => {
  await offer('heal', [bundle('heal', '1.0.0', { manifests: [configMap('settings')] })]);
  const namespace = await request('heal');
  await runs('heal');
  await cluster.client.delete(ClusterCatalog, { name: 'heal' });
  await cluster.restart();

  for (const [type, name] of [
    [kinds.ConfigMap, { namespace, name: 'settings' }],
    [kinds.ServiceAccount, { namespace, name: 'heal' }],
    [kinds.Deployment, { namespace, name: 'heal' }],
    [CRD, crdName('heal')],
  ]) {
    const { uid } = (await cluster.client.get(type, name)).metadata;
    await cluster.client.delete(type, name);
    await cluster.until(type, name, (live) => live && live.metadata.uid !== uid);
  }
  const name = { namespace, name: 'heal' };
  const podOf = (live) => live.spec.template.spec;
  const image = [{ op: 'replace', path: '/spec/template/spec/containers/0/image', value: 'other' }];
  await cluster.client.patch(kinds.Deployment, name, image, { strategy: 'json' });
  await cluster.until(kinds.Deployment, name, (it) => podOf(it).containers[0].image !== 'other');
  await edit('heal', inline({ deploymentConfig: { nodeSelector: { disk: 'fast' } } }));
  await cluster.until(kinds.Deployment, name, (live) => podOf(live).nodeSelector?.disk);
  await reaches('heal', 'Progressing', 'Succeeded');
});

describe.concurrent('an extension', () => {
  test('follows the upgrade graph, and drops what only the old version had', async () => {
    await offer('up', [
      bundle('up', '1.0.0', { manifests: [configMap('old')] }),
      bundle('up', '1.1.0'),
      bundle('up', '1.2.0'),
    ]);
    const namespace = await request('up', { version: '1.0.0' });
    await runs('up');
    await edit('up', asks({ version: '1.2.0' }));
    expect((await reaches('up', 'Progressing', 'Retrying')).message).toBe(
      'error upgrading from currently installed version "1.0.0": no bundles found for package "up" matching version "1.2.0"',
    );
    await reaches('up', 'Ready', 'ResolutionFailed');

    await edit('up', asks({ version: '1.x' }));
    await runs('up', '1.2.0');
    await gone(kinds.ConfigMap, { namespace, name: 'old' });
    const labelSelector = 'olm.operatorframework.io/owner-name=up';
    expect(await cluster.client.list(kinds.ClusterRole, { labelSelector })).toHaveLength(1);

    await edit('up', asks({ version: '1.0.0', upgradeConstraintPolicy: 'SelfCertified' }));
    await runs('up');
  });

  test('gets past a broken version once a fix is published', async () => {
    const annotations = { [NEVER_READY]: 'true' };
    const versions = [bundle('fix'), bundle('fix', '1.1.0', { annotations })];
    await offer('fix', versions);
    await request('fix', { version: '1.0.0' });
    await runs('fix');
    await edit('fix', asks({ version: null }));
    await reaches('fix', 'Ready', 'RollingOut');
    await offer('fix', [...versions, bundle('fix', '1.2.0')], 'second');
    await runs('fix', '1.2.0');
  });

  test('installs from the last image of a catalog whose new one cannot be read', async () => {
    await offer('typo', [bundle('typo')]);
    const name = { name: 'typo' };
    const before = await cluster.until(ClusterCatalog, name, (it) => it.status);
    const image = { ref: `${registry.host}/absent:first` };
    await cluster.client.patch(ClusterCatalog, name, { spec: { source: { image } } });
    const isRetrying = (it) => conditionOf(it, 'Progressing').reason === 'Retrying';
    const after = await cluster.until(ClusterCatalog, name, isRetrying);
    expect(conditionOf(after, 'Serving').status).toBe('True');
    expect(after.status.resolvedSource).toEqual(before.status.resolvedSource);
    await request('typo');
    await runs('typo');
  });

  test('keeps stored objects through a stricter schema and its own deletion', async () => {
    const sized = (maximum) => {
      const spec = { type: 'object', properties: { size: { type: 'integer', maximum } } };
      return crd('data.example.test', { schema: { type: 'object', properties: { spec } } });
    };
    const empty = crd('empty.example.test');
    await offer('data', [
      bundle('data', '1.0.0', { owns: [sized(9), empty] }),
      bundle('data', '2.0.0', { owns: [sized(3), empty] }),
    ]);
    const namespace = await request('data', { version: '1.0.0' });
    await runs('data');
    const widget = { ...typeMeta(widgets('data')), metadata: { namespace, name: 'big' } };
    await cluster.client.apply({ ...widget, spec: { size: 7 } });

    await edit('data', asks({ version: '2.0.0' }));
    await reaches('data', 'Ready', 'UnsafeCrdChange');
    await edit('data', { install: { preflight: { crdUpgradeSafety: { enforcement: 'None' } } } });
    await runs('data', '2.0.0');

    await remove('data', { propagationPolicy: 'Foreground' });
    await gone(CRD, crdName('empty'));
    await gone(kinds.ServiceAccount, { namespace, name: 'data' });
    const labelSelector = 'olm.operatorframework.io/owner-name=data';
    for (const type of [kinds.ClusterRole, kinds.Deployment, CRD])
      expect(await cluster.client.list(type, { labelSelector })).toEqual([]);
    const kept = await cluster.client.patch(widgets('data'), widget.metadata, {
      spec: { size: 2 },
    });
    expect(kept.metadata.ownerReferences).toBeUndefined();
  });

  test('keeps its old API and Deployment until the new version runs, and then moves its objects', async () => {
    const owning = (version) => [crd('move.example.test', { versions: [version] })];
    const renamed = (version, annotations) => {
      const next = bundle('move', version, { owns: owning('v2'), annotations });
      next.csv.spec.install.spec.deployments[0].name = 'renamed';
      return next;
    };
    const versions = [
      bundle('move'),
      renamed('2.0.0', { [NEVER_READY]: 'true' }),
      renamed('2.0.1'),
    ];
    await offer('move', versions);
    const namespace = await request('move', { version: '1.0.0' });
    await runs('move');
    const metadata = { namespace, name: 'one' };
    await cluster.client.apply({ ...typeMeta(widgets('move')), metadata, spec: { size: 1 } });

    await edit('move', asks({ version: '2.0.0' }));
    await reaches('move', 'Ready', 'RollingOut');
    expect(await cluster.client.get(widgets('move'), metadata)).toBeDefined();
    expect(await cluster.client.get(kinds.Deployment, { namespace, name: 'move' })).toBeDefined();

    await edit('move', asks({ version: '2.0.1' }));
    await runs('move', '2.0.1');
    await gone(kinds.Deployment, { namespace, name: 'move' });
    const { status } = await cluster.client.get(CRD, crdName('move'));
    expect(status.storedVersions).toEqual(['v2']);
    const moved = resourceType('move.example.test/v2', 'Widget', 'Namespaced');
    expect((await cluster.client.get(moved, metadata)).spec).toEqual({ size: 1 });
  });

  test('leaves everything in place when it is deleted with --cascade=orphan', async () => {
    await offer('orphan', [bundle('orphan')]);
    const namespace = await request('orphan');
    await runs('orphan');
    await remove('orphan', { propagationPolicy: 'Orphan' });
    const labelSelector = 'olm.operatorframework.io/owner-name=orphan';
    for (const type of [kinds.ClusterRole, kinds.Deployment, CRD])
      expect(await cluster.client.list(type, { labelSelector })).toHaveLength(1);
    await request('orphan', { namespace });
    await runs('orphan');
  });

  test('takes its roles along even if its record was lost', async () => {
    await offer('lost', [bundle('lost')]);
    await request('lost');
    await runs('lost');
    await cluster.client.delete(ClusterCatalog, { name: 'lost' });
    await reaches('lost', 'Deprecated', 'DeprecationStatusUnknown');
    await cluster.client.delete(kinds.ConfigMap, {
      namespace: 'olm',
      name: 'clusterextension.lost',
    });
    await reaches('lost', 'Ready', 'ResolutionFailed');
    const owns = [crd('lost.example.test')];
    await offer('finder', [bundle('finder', '1.0.0', { owns })]);
    await request('finder');
    await reaches('finder', 'Ready', 'OwnerConflict');
    await remove('finder');
    await remove('lost');
    const labelSelector = 'olm.operatorframework.io/owner-name=lost';
    expect(await cluster.client.list(kinds.ClusterRole, { labelSelector })).toEqual([]);
  });

  test("waits for its namespace, and for someone else's Deployment to go", async () => {
    const wanted = bundle('late');
    await offer('late', [wanted]);
    const namespace = await request('late', { namespace: 'late' });
    await reaches('late', 'Ready', 'NamespaceNotFound');
    await edit('late', asks({ version: '2.0.0' }));
    // Two watches have no order: the namespace could be seen before this edit.
    await reaches('late', 'Progressing', 'Retrying');
    await cluster.client.create({ ...typeMeta(kinds.Namespace), metadata: { name: namespace } });
    const { spec } = wanted.csv.spec.install.spec.deployments[0];
    const metadata = { namespace, name: 'late' };
    await cluster.client.create({ ...typeMeta(kinds.Deployment), metadata, spec });
    await edit('late', asks({ version: null }));
    await reaches('late', 'Ready', 'ObjectRefused');
    await reaches('late', 'Installed', 'Failed');
    expect(await cluster.client.get(CRD, crdName('late'))).toBeUndefined();
    await cluster.client.delete(kinds.Deployment, metadata);
    await runs('late');
  });

  test('serves one namespace, with rights and webhooks there alone', async () => {
    const webhook = {
      type: 'ValidatingAdmissionWebhook',
      generateName: 'check.single.example.test',
      deploymentName: 'single',
      admissionReviewVersions: ['v1'],
      sideEffects: 'None',
    };
    const installModes = [{ type: 'SingleNamespace', supported: true }];
    await offer('single', [
      bundle('single', '1.0.0', { installModes, webhookdefinitions: [webhook] }),
    ]);
    await request('single');
    const { message } = await reaches('single', 'Progressing', 'InvalidConfiguration');
    expect(message).toContain('required field "watchNamespace" is missing');

    const labelSelector = 'olm.operatorframework.io/owner-name=single';
    const [first, second] = [await cluster.namespace(), await cluster.namespace()];
    await edit('single', inline({ watchNamespace: first }));
    await runs('single');
    const [role] = await cluster.client.list(kinds.Role, { namespace: first, labelSelector });
    await edit('single', inline({ watchNamespace: second }));
    await gone(kinds.Role, role.metadata);
    await cluster.until(kinds.Role, { ...role.metadata, namespace: second });
    expect(await cluster.client.list(kinds.ClusterRole, { labelSelector })).toEqual([]);
    const hooks = () =>
      cluster.client.list(kinds.ValidatingWebhookConfiguration, { labelSelector });
    const [{ namespaceSelector, clientConfig }] = (await hooks())[0].webhooks;
    expect(Object.values(namespaceSelector.matchLabels)).toEqual([second]);
    expect(atob(clientConfig.caBundle)).toContain('CERTIFICATE');
    await remove('single');
    expect(await hooks()).toEqual([]);
  });

  test('needs no default channel, single head or named install strategy', async () => {
    const bundles = [bundle('loose'), bundle('loose', '2.0.0')].map(async (each) => {
      each.csv.spec.install.strategy = '';
      const image = await registry.add(`bundle:${each.csv.metadata.name}`, imageFilesOf(each));
      return { ...each, image };
    });
    const [[path, sound]] = Object.entries(catalogFilesOf(await Promise.all(bundles)));
    const files = { [path]: sound.replaceAll(/,"(defaultChannel|replaces)":"[^"]*"/g, '') };
    expect(files[path]).not.toMatch(/defaultChannel|replaces/);
    const ref = await registry.add('loose:first', files, CATALOG_LABELS);
    const spec = { source: { type: 'Image', image: { ref } } };
    await cluster.client.create({ ...typeMeta(ClusterCatalog), metadata: { name: 'loose' }, spec });
    await request('loose');
    await runs('loose', '2.0.0');
  });

  test('writes nothing that its serviceAccount may not', async () => {
    await offer('scoped', [bundle('scoped')]);
    const namespace = await request('scoped', { serviceAccount: { name: 'installer' } });
    const { message } = await reaches('scoped', 'Ready', 'PermissionDenied');
    for (const resource of ['customresourcedefinitions', 'deployments', 'serviceaccounts'])
      expect(message.split('lacks these rights')[1]).toContain(resource);
    expect(await cluster.client.get(CRD, crdName('scoped'))).toBeUndefined();
    await cluster.client.create({
      ...typeMeta(kinds.ClusterRoleBinding),
      metadata: { name: namespace },
      roleRef: { kind: 'ClusterRole', name: 'cluster-admin' },
      subjects: [{ kind: 'ServiceAccount', name: 'installer', namespace }],
    });
    await runs('scoped');
  });

  test('gets its add-ons once their API is there', async () => {
    const type = resourceType('monitoring.coreos.com/v1', 'ServiceMonitor', 'Namespaced');
    const manifests = [{ ...typeMeta(type), metadata: { name: 'metrics' }, spec: {} }];
    await offer('addon', [bundle('addon', '1.0.0', { manifests })]);
    const namespace = await request('addon');
    await reaches('addon', 'AddOnsSkipped', 'MissingApi');
    await cluster.client.create(crdFor(type));
    await cluster.until(
      ClusterExtension,
      { name: 'addon' },
      (it) => !conditionOf(it, 'AddOnsSkipped'),
    );
    expect(await cluster.client.get(type, { namespace, name: 'metrics' })).toBeDefined();
  });
});

test('its converter and aggregated API come with an upgrade, and go with its namespace or itself', async () => {
  const { client } = cluster;
  const [namespace, elsewhere] = [await cluster.namespace('serve'), await cluster.namespace()];
  const FIELDS = { v1: 'size', v2: 'capacity' };
  const fieldOf = (apiVersion) => FIELDS[apiVersion.split('/')[1]];
  const home = {
    create: (object) => client.create({ ...object, metadata: { ...object.metadata, namespace } }),
    until: (type, name) => cluster.until(type, { namespace, name }),
  };
  const pod = await operatorPod(home, 'serve', (object, to) => {
    return { ...object, spec: { [fieldOf(to)]: object.spec[fieldOf(object.apiVersion)] } };
  });
  const service = await home.until(kinds.Service, 'serve-service');
  function owning(...versions) {
    const built = crd('serve.example.test', { versions });
    for (const each of built.spec.versions) {
      const spec = { type: 'object', properties: { [FIELDS[each.name]]: { type: 'integer' } } };
      each.schema = { openAPIV3Schema: { type: 'object', properties: { spec } } };
    }
    return [built];
  }
  const server = { deploymentName: 'serve', containerPort: pod.port };
  const converter = {
    ...server,
    type: 'ConversionWebhook',
    generateName: 'convert.example.test',
    webhookPath: '/convert',
    sideEffects: 'None',
    admissionReviewVersions: ['v1'],
    conversionCRDs: [crdName('serve').name],
  };
  const gauges = { ...server, name: 'gauges', group: 'gauges.test', version: 'v1', kind: 'Gauge' };
  await offer('serve', [
    bundle('serve', '1.0.0', { owns: owning('v1') }),
    bundle('serve', '2.0.0', {
      owns: owning('v1', 'v2'),
      installModes: [{ type: 'AllNamespaces', supported: true }],
      webhookdefinitions: [converter],
      apiservicedefinitions: { owned: [gauges] },
    }),
  ]);
  await request('serve', { namespace, version: '1.0.0' });
  await runs('serve');
  const metadata = { namespace: elsewhere, name: 'one' };
  await client.apply({ ...typeMeta(widgets('serve')), metadata, spec: { size: 7 } });

  const apiService = { name: 'v1.gauges.test' };
  async function expectStored(version, spec) {
    const type = resourceType(`serve.example.test/${version}`, 'Widget', 'Namespaced');
    await expect.poll(async () => (await client.get(type, metadata))?.spec).toEqual(spec);
  }
  async function expectServing() {
    await pod.mount();
    await runs('serve', '2.0.0');
    const live = await client.get(kinds.APIService, apiService);
    expect(conditionOf(live, 'Available').status).toBe('True');
    await expectStored('v1', { size: 7 });
  }
  async function expectWithdrawn() {
    await gone(kinds.APIService, apiService);
    const { spec, status } = await client.get(CRD, crdName('serve'));
    expect([spec.conversion.strategy, status.storedVersions]).toEqual(['None', ['v2']]);
    await expectStored('v2', { capacity: 7 });
  }
  await edit('serve', asks({ version: '2.0.0' }));
  await expectServing();

  await client.delete(kinds.Namespace, { name: namespace });
  await expectWithdrawn();
  await gone(kinds.Namespace, { name: namespace });
  await cluster.stop();
  await client.create({ ...typeMeta(kinds.Namespace), metadata: { name: namespace } });
  const { name, labels } = service.metadata;
  await home.create({ ...service, metadata: { name, labels } });
  await cluster.start();
  await expectServing();

  await remove('serve');
  await expectWithdrawn();
  const labelSelector = 'olm.operatorframework.io/owner-name=serve';
  expect(await client.list(kinds.RoleBinding, { namespace: 'kube-system', labelSelector })).toEqual(
    [],
  );
});

describe.concurrent('beside Subscriptions', () => {
  const needs = (name, provider) =>
    bundle(name, '1.0.0', { requires: [crd(`${provider}.example.test`)] });
  const succeeded = (csv) => csv?.status?.phase === 'Succeeded';

  test('an extension depends on one, and does not take its package', async () => {
    await offer('needy', [needs('needy', 'base'), bundle('base')]);
    await request('needy');
    const { message } = await reaches('needy', 'Ready', 'MissingDependency');
    expect(message).toContain('requires the API Widget (base.example.test/v1)');
    const v0 = await tenant(cluster, [bundle('base')]);
    await v0.subscribe('base');
    await runs('needy');
    await request('base', { catalog: 'needy' });
    expect((await reaches('base', 'Ready', 'OwnerConflict')).message).toContain(v0.namespace);
  });

  test('one depends on an extension, and does not take its package', async () => {
    await offer('core', [bundle('core')]);
    await request('core');
    await runs('core');
    const v0 = await tenant(cluster, [needs('user', 'core'), bundle('core')]);
    await v0.subscribe('user');
    await v0.until(kinds.ClusterServiceVersion, 'user.v1.0.0', succeeded);
    await v0.subscribe('core');
    await v0.until(kinds.Subscription, 'core', (live) =>
      conditionOf(live, 'Ready')?.message.includes('ClusterExtension core'),
    );
    const name = { namespace: v0.namespace, name: 'core.v1.0.0' };
    expect(await cluster.client.get(kinds.ClusterServiceVersion, name)).toBeUndefined();

    // The CRD is empty, but the Subscription's operator needs it.
    await cluster.client.delete(kinds.Subscription, { ...name, name: 'core' });
    await remove('core');
    expect(await cluster.client.get(CRD, crdName('core'))).toBeDefined();
  });

  test('a plan that only ships its CRD does not take a version away from it', async () => {
    await offer('holder', [bundle('holder')]);
    await request('holder');
    await runs('holder');
    const later = crd('holder.example.test', { versions: ['v2'] });
    const v0 = await tenant(cluster, [bundle('guest', '1.0.0', { manifests: [later] })]);
    await v0.subscribe('guest');
    await v0.ready('guest');
    const { spec } = await cluster.client.get(CRD, crdName('holder'));
    expect(spec.versions.find(({ name }) => name === 'v1')).toMatchObject({ served: true });
  });

  test('an empty CRD stays while a Subscription ships it too', async () => {
    const manifests = [crd('leaver.example.test')];
    const v0 = await tenant(cluster, [bundle('stayer', '1.0.0', { manifests })]);
    await v0.subscribe('stayer');
    await v0.ready('stayer');
    await offer('leaver', [bundle('leaver')]);
    await request('leaver');
    await runs('leaver');
    await remove('leaver');
    expect(await cluster.client.get(CRD, crdName('leaver'))).toBeDefined();
  });

  test('an object that several ship goes with the last of them', async () => {
    const role = {
      ...typeMeta(kinds.ClusterRole),
      metadata: { name: 'metrics-reader' },
      rules: [],
    };
    const shipping = (name) => bundle(name, '1.0.0', { manifests: [role] });
    await offer('left', [shipping('left'), shipping('right')]);
    await request('left');
    await runs('left');
    await request('right', { catalog: 'left' });
    await runs('right');
    const v0 = await tenant(cluster, [shipping('third')]);
    await v0.subscribe('third', { deletionPolicy: 'Uninstall' });
    const csv = await v0.until(kinds.ClusterServiceVersion, 'third.v1.0.0', succeeded);
    const uidNow = async () =>
      (await cluster.client.get(kinds.ClusterRole, role.metadata))?.metadata.uid;
    const uid = await uidNow();

    await remove('right');
    await cluster.client.delete(kinds.Subscription, { ...csv.metadata, name: 'third' });
    await gone(kinds.ClusterServiceVersion, csv.metadata);
    expect(await uidNow()).toBe(uid);
    await remove('left');
    expect(await uidNow()).toBeUndefined();
  });
});

describe('under policies', () => {
  const configure = (spec) =>
    cluster.client.apply({ ...typeMeta(kinds.OLMConfig), metadata: { name: 'cluster' }, spec });
  afterAll(() => configure({ packagePolicy: [] }));

  function stalling(name) {
    const broken = bundle(name, '1.1.0', { annotations: { [NEVER_READY]: 'true' } });
    broken.csv.spec.install.spec.deployments[0].spec.progressDeadlineSeconds = 1;
    return broken;
  }

  const signer = keySigner();
  const sign = (image) => signImage(registry, `${registry.host}/${image}`, signer);
  function demand(...repositories) {
    const scopes = repositories.map((each) => `${registry.host}/${each}`);
    return configure({ imagePolicy: [{ scopes, publicKeys: [signer.pem] }] });
  }
  const says = (type, name, condition, pattern) =>
    cluster.until(type, { name }, (it) => pattern.test(conditionOf(it, condition)?.message ?? ''));

  test('nothing is installed until catalog and bundle are signed, cached or not', async () => {
    await offer('signed', [bundle('signed')]);
    await says(ClusterCatalog, 'signed', 'Serving', /^Serving/);
    await demand('signed', 'bundle');
    const refused = await says(ClusterCatalog, 'signed', 'SignatureVerified', /is not signed/);
    expect(conditionOf(refused, 'Serving').status).toBe('False');
    const namespace = await request('signed');
    await says(ClusterExtension, 'signed', 'Ready', /signed:first@.* is not signed/);

    await sign('signed:first');
    await says(ClusterCatalog, 'signed', 'SignatureVerified', RegExp(signer.name));
    await says(ClusterExtension, 'signed', 'Ready', /bundle:signed.v1.0.0@.* is not signed/);
    expect(await cluster.client.get(CRD, crdName('signed'))).toBeUndefined();
    expect(await cluster.client.list(kinds.Deployment, { namespace })).toEqual([]);
    const digest = await sign('bundle:signed.v1.0.0');
    expect(conditionOf(await runs('signed'), 'SignatureVerified').message).toContain(
      `@${digest} is signed by ${signer.name}`,
    );
  });

  test('a rollback waits for the signature of a bundle that is older than the policy', async () => {
    await configure({ imagePolicy: [] });
    await offer('back', [bundle('back'), stalling('back')]);
    await request('back', { version: '1.0.0', upgradePolicy: { onFailure: 'Rollback' } });
    await runs('back');
    await sign('bundle:back.v1.1.0');
    await demand('bundle');
    await cluster.settle();
    await edit('back', asks({ version: null }));
    const held = await says(ClusterExtension, 'back', 'Ready', /back.v1.0.0@.* is not signed/);
    expect(held.status.install.bundle.version).toBe('1.1.0');
    await sign('bundle:back.v1.0.0');
    expect(conditionOf(await runs('back'), 'SignatureVerified').message).toContain('back.v1.0.0');
    await configure({ imagePolicy: [] });
  });

  test('an upgrade waits for approval, its window and the end of a freeze', async () => {
    const clusterPermissions = [{ apiGroups: [''], resources: ['nodes'], verbs: ['list'] }];
    const versions = [
      bundle('wary'),
      bundle('wary', '1.1.0'),
      bundle('wary', '1.2.0', { clusterPermissions }),
    ];
    await offer('wary', versions);
    const upgradePolicy = { requireApprovalFor: ['NewPermissions', 'CrdChanges'] };
    await request('wary', { version: '1.0.0', upgradePolicy });
    await runs('wary');
    await edit('wary', asks({ version: null }));
    const { message } = await reaches('wary', 'UpgradeHeld', 'RequiresApproval');
    expect(message).toMatch(
      /for NewPermissions in wary.v1.2.0 \(ServiceAccount wary may list nodes cluster-wide\)\./,
    );
    await runs('wary', '1.1.0');

    // A record that is lost is made again for the version that runs.
    const record = { namespace: 'olm', name: 'clusterextension.wary' };
    await cluster.client.delete(kinds.ConfigMap, record);
    const { data } = await cluster.until(kinds.ConfigMap, record);
    expect(JSON.parse(data.record).current.version).toBe('1.1.0');

    // Berlin's clocks go back that night, so 04:00 there is 03:00 UTC.
    const windows = [{ schedule: '0 4 * * *', duration: '1h', timeZone: 'Europe/Berlin' }];
    await cluster.client.patch(
      ClusterExtension,
      { name: 'wary' },
      {
        metadata: { annotations: { 'olm.approved-version': '1.2.0' } },
        spec: { upgradePolicy: { windows } },
      },
    );
    const closed = await reaches('wary', 'UpgradeHeld', 'OutsideMaintenanceWindow');
    expect(closed.message).toContain('until 2027-10-31T03:00:00Z');
    await cluster.stop();
    windowTime = '2027-10-31T03:00:00Z';
    await configure({ upgradePolicy: { paused: true } });
    await cluster.start();
    await reaches('wary', 'UpgradeHeld', 'UpgradesPaused');
    await runs('wary', '1.1.0');
    await configure({ upgradePolicy: { paused: false } });
    expect(conditionOf(await runs('wary', '1.2.0'), 'UpgradeHeld')).toBeUndefined();
  });

  test('a failed upgrade is rolled back, and passed over for a later one', async () => {
    const broken = stalling('undo');
    await offer('undo', [bundle('undo'), broken]);
    await request('undo', { version: '1.0.0', upgradePolicy: { onFailure: 'Rollback' } });
    await runs('undo');
    await edit('undo', asks({ version: null }));
    await reaches('undo', 'UpgradeHeld', 'RolledBack');
    await cluster.restart();
    expect((await runs('undo')).status.failedVersions).toEqual(['1.1.0']);
    await offer('undo', [bundle('undo'), broken, bundle('undo', '1.2.0')], 'second');
    expect((await runs('undo', '1.2.0')).status.failedVersions).toBeUndefined();
  });

  test('a package is installed only once its namespace may have it', async () => {
    await configure({ packagePolicy: [{ allow: ['wary', 'undo'] }] });
    await offer('barred', [bundle('barred')]);
    await request('barred');
    await reaches('barred', 'Ready', 'PackageNotAllowed');
    expect(await cluster.client.get(CRD, crdName('barred'))).toBeUndefined();
    await configure({ packagePolicy: [{ allow: ['*'] }] });
    await runs('barred');
  });
});

test("nothing is touched while upstream's controller runs", async () => {
  const { spec } = bundle('upstream').csv.spec.install.spec.deployments[0];
  const metadata = { namespace: 'olm', name: 'operator-controller-controller-manager' };
  await cluster.client.create({ ...typeMeta(kinds.Deployment), metadata, spec });
  await cluster.settle();
  await offer('theirs', [bundle('theirs')]);
  await request('theirs');
  await cluster.settle();
  expect(cluster.writes.filter((write) => write.includes('theirs'))).toEqual([]);
  await cluster.client.delete(kinds.Deployment, metadata);
  await runs('theirs');
});

test.each([
  ['version', { version: '1.2.3.4' }, 'invalid version expression'],
  ['channel', { channels: ['Stable'] }, 'channels entries must be valid'],
  ['package', { packageName: 'other' }, 'packageName is immutable'],
])('the API server refuses a bad %s', async (_, catalog, message) => {
  await expect(edit('theirs', asks(catalog))).rejects.toThrow(message);
});

test.each([
  [{ ref: 'quay.io/a/b' }, 'must end with a digest or a tag'],
  [{ ref: 'catalog:latest' }, 'a valid name is required'],
  [{ ref: 'quay.io/a:-b' }, 'tag is invalid'],
  [{ ref: 'quay.io/a@sha256:abc' }, 'digest is not valid'],
  [{ ref: `quay.io/a@sha256:${'a'.repeat(64)}`, pollIntervalMinutes: 1 }, 'cannot specify poll'],
])('the API server refuses the catalog image %j', async (image, message) => {
  const patch = { spec: { source: { image } } };
  await expect(cluster.client.patch(ClusterCatalog, { name: 'theirs' }, patch)).rejects.toThrow(
    message,
  );
});

test("under a policy, a catalog's pod waits for a signature and then names its digest", async () => {
  const { client } = cluster;
  for (const { metadata } of await client.list(ClusterCatalog))
    await client.delete(ClusterCatalog, metadata);
  const signer = keySigner();
  const spec = { imagePolicy: [{ scopes: [registry.host], publicKeys: [signer.pem] }] };
  await client.apply({ ...typeMeta(kinds.OLMConfig), metadata: { name: 'cluster' }, spec });
  await cluster.restart({ pull: 'node', helperImage: 'example.test/olm:1' });
  const images = async () =>
    (await client.list(kinds.Pod))
      .map((pod) => pod.spec.containers[0].image)
      .filter((image) => image.startsWith(registry.host));

  await offer('node', [bundle('node')]);
  const isRefused = (live) => conditionOf(live, 'SignatureVerified')?.reason === 'Unsigned';
  await cluster.until(ClusterCatalog, { name: 'node' }, isRefused);
  expect(await images()).toEqual([]);
  const image = `${registry.host}/node:first`;
  const digest = await signImage(registry, image, signer);
  await expect.poll(images).toEqual([`${image}@${digest}`]);
});
