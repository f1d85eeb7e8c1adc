import {
  CSV_FINALIZER,
  EXTENSION_FINALIZER,
  kinds,
  typeMeta,
  v1Kinds,
  type ResourceType,
} from '@olm-ts/api';
import { connect, type KubeClient } from '@olm-ts/kube';
import { UNINSTALL_FINALIZER } from '@olm-ts/v0-rules';
import { startSandbox, type Sandbox } from '@olm-ts/sandbox';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { controllerDeployment } from './controller-objects.ts';
import { DEFAULT_INSTALLATION, installOlm, migrateBack, olmStatus, uninstallOlm } from './index.ts';
import { ensureGuard, leaveIfRemoved } from './removal/index.ts';

// The sandbox only pretends to run the controller's pod. These tests build on each other.
const image = 'registry.test/olm-ts:1';
let sandbox: Sandbox;
let client: KubeClient;

beforeAll(async () => {
  sandbox = await startSandbox();
  client = sandbox.client;
});
afterAll(() => sandbox.stop());

const ours = async (type: ResourceType) =>
  (await client.list(type, { labelSelector: 'app.kubernetes.io/part-of=olm-ts' })).map(
    ({ metadata }) => metadata,
  );

const CONTROLLER = { namespace: 'system', name: 'olm-operator' };
const heldSubscription = {
  ...typeMeta(kinds.Subscription),
  metadata: { namespace: 'default', name: 'widget', finalizers: [UNINSTALL_FINALIZER] },
  spec: { name: 'widget', source: 'any', sourceNamespace: 'default', deletionPolicy: 'Uninstall' },
};
const finalizersOfSubscription = async () =>
  (await client.get(kinds.Subscription, heldSubscription.metadata)).metadata.finalizers;

test('with nothing installed, status is not ready and uninstall does nothing', async () => {
  expect(await olmStatus(client)).toMatchObject({ ready: false, controllers: [], catalogs: [] });
  expect(await uninstallOlm(client)).toEqual({ wasInstalled: false, operators: [] });
});

test('refuses another OLM, a missing protected namespace and a bad image before any write', async () => {
  const metadata = {
    namespace: 'default',
    name: 'catalog-operator',
    labels: { app: 'catalog-operator' },
  };
  await client.create({ ...controllerDeployment({ ...DEFAULT_INSTALLATION, image }), metadata });
  await expect(installOlm(client, { image })).rejects.toMatchObject({ code: 'OTHER_OLM' });
  await expect(uninstallOlm(client)).rejects.toMatchObject({ code: 'OTHER_OLM' });
  await client.delete(kinds.Deployment, metadata);

  await expect(installOlm(client, { image, protectedNamespaces: ['typo'] })).rejects.toMatchObject({
    code: 'NAMESPACE_NOT_FOUND',
  });
  await expect(installOlm(client, { image: 'Not An Image' })).rejects.toThrow(/Not An Image/);
  await expect(installOlm(client, { image, namespace: 'Not_A_Name' })).rejects.toThrow(
    /Not_A_Name/,
  );
  expect(await client.list(kinds.CustomResourceDefinition)).toEqual([]);
});

test('installs, changes nothing when repeated, and follows new options', async () => {
  const options = { image, namespace: 'system', protectedNamespaces: ['default'] };
  expect(await installOlm(client, options)).toMatchObject({
    ready: true,
    controllers: [{ implementation: 'olm-ts', namespace: 'system', image, readyReplicas: 1 }],
    catalogs: [{ name: 'system/operatorhubio-catalog' }],
  });
  const versions = async () => [
    (await ours(kinds.Deployment))[0]?.generation,
    await ours(kinds.ClusterRole),
    await ours(kinds.Role),
  ];
  const before = await versions();
  await installOlm(client, options);
  expect(await versions()).toEqual(before);
  expect(await ours(kinds.Role)).toMatchObject([
    { namespace: 'default', name: 'copied-csv-viewer' },
  ]);

  await expect(installOlm(client, { image, namespace: 'olm' })).rejects.toMatchObject({
    code: 'ALREADY_INSTALLED',
  });
  expect(
    await installOlm(client, {
      replicas: 2,
      defaultCatalog: false,
      reset: ['protectedNamespaces'],
    }),
  ).toMatchObject({
    controllers: [{ namespace: 'system', readyReplicas: 2 }],
    catalogs: [],
  });
  expect(await ours(kinds.Role)).toEqual([]);
});

test('keeps flags and edits through an upgrade, and unsets them on request', async () => {
  await installOlm(client, { pull: 'node', allowedRegistries: ['a.test'] });
  const containerOf = async () =>
    (await client.get(kinds.Deployment, CONTROLLER)).spec.template.spec.containers[0];
  const edits = {
    name: 'olm-operator',
    args: [...(await containerOf()).args, '--bundle-unpack-timeout', '3m'],
    env: [{ name: 'HTTPS_PROXY', value: 'http://user:secret@proxy.test' }],
    resources: { requests: { memory: '1Gi' } },
    livenessProbe: { timeoutSeconds: 9 },
  };
  const asAdmin = { strategy: 'strategic', fieldManager: 'kubectl-edit' } as const;
  const spec = { replicas: 3, template: { spec: { containers: [edits] } } };
  await client.patch(kinds.Deployment, CONTROLLER, { spec }, asAdmin);
  const policy = { namespace: 'system', name: 'olm-ts' };
  const ingress = [{ ports: [{ protocol: 'TCP', port: 5443 }] }];
  await client.patch(kinds.NetworkPolicy, policy, { spec: { ingress } }, asAdmin);

  const newer = 'registry.test/olm-ts:2';
  const { changes } = await installOlm(client, { image: newer, dryRun: true });
  expect(changes).toMatchObject({
    settings: [{ setting: 'image', from: image, to: newer }],
    objects: [{ action: 'update', object: 'Deployment system/olm-operator' }],
  });
  expect((await containerOf()).image).toBe(image);

  expect(await installOlm(client, { image: newer })).toMatchObject({
    controllers: [{ image: newer, replicas: 3 }],
    catalogs: [],
    changes,
  });
  const args = edits.args.map((each) => each.replace(image, newer));
  const env = expect.arrayContaining(edits.env);
  expect(await containerOf()).toMatchObject({ ...edits, args, env });
  expect((await client.get(kinds.NetworkPolicy, policy)).spec.ingress).toEqual(ingress);
  expect((await installOlm(client, {})).changes).toEqual({ settings: [], objects: [] });

  const result = await installOlm(client, { reset: ['env', 'pull', 'args', 'replicas'] });
  expect(JSON.stringify(result)).not.toContain('secret');
  expect(result.controllers).toMatchObject([{ replicas: 1 }]);
  const container = await containerOf();
  expect(container.env.map(({ name }) => name)).toEqual(['EPHEMERAL_STORAGE_MIB']);
  expect(container.args).toEqual(
    expect.arrayContaining(['--pull=auto', '--allow-registry=a.test']),
  );
  expect(container.args).not.toContain('3m');
  await expect(installOlm(client, { reset: ['typo'] })).rejects.toThrow(/"typo".*replicas/);
  await expect(installOlm(client, { diskLimit: '1.5G' })).rejects.toThrow(/"1.5G".*16Gi/);
});

test("refuses to change or remove Helm's release, and names Helm's command", async () => {
  const annotate = async (release) => {
    const metadata = { annotations: { 'meta.helm.sh/release-name': release } };
    await client.patch(kinds.Deployment, CONTROLLER, { metadata });
    await client.patch(kinds.Service, { ...CONTROLLER, name: 'olm-package-server' }, { metadata });
  };
  await annotate('mine');
  await expect(installOlm(client, { image })).rejects.toThrow(
    'helm upgrade mine <chart> --namespace system',
  );
  await expect(uninstallOlm(client)).rejects.toThrow('helm uninstall mine --namespace system');
  await expect(migrateBack(client)).rejects.toThrow('Helm release mine');
  await annotate(null);
});

test('the guard holds back what a removal by kubectl must not take, and a last pod clears up', async () => {
  const connection = { client, signal: AbortSignal.timeout(60_000) };
  const refusal = (type, name) =>
    client.delete(type, name, { dryRun: true }).then(() => 'allowed', String);
  await ensureGuard(client, 'system', connection.signal);
  await expect.poll(() => refusal(kinds.Namespace, { name: 'operators' })).toContain('it is kept');
  const group = { namespace: 'operators', name: 'global-operators' };
  expect(await refusal(kinds.OperatorGroup, group)).toContain('allow-deletion');
  for (const name of [
    'clusterserviceversions.operators.coreos.com',
    'clusterextensions.olm.operatorframework.io',
  ])
    expect(await refusal(kinds.CustomResourceDefinition, { name })).toContain('--delete-operators');
  const account = { namespace: 'system', name: 'olm-operator-serviceaccount' };
  expect(await refusal(kinds.ServiceAccount, account)).toContain('olm uninstall');
  await client.patch(kinds.Deployment, CONTROLLER, { spec: { replicas: 0 } });
  await expect
    .poll(() => refusal(kinds.Deployment, CONTROLLER))
    .toMatch(/no pod of it is ready.*allow-deletion/);
  const partOf = (value) => ({ metadata: { labels: { 'app.kubernetes.io/part-of': value } } });
  await client.patch(kinds.Deployment, CONTROLLER, partOf(null));
  expect(await refusal(kinds.Deployment, CONTROLLER)).toBe('allowed');
  await client.patch(kinds.Deployment, CONTROLLER, partOf('olm-ts'));

  await client.create(heldSubscription);
  expect(await leaveIfRemoved(connection, 'system')).toBe(false);
  expect(await finalizersOfSubscription()).toEqual([UNINSTALL_FINALIZER]);

  await installOlm(client, { replicas: 1 });
  await client.delete(kinds.Deployment, CONTROLLER);
  await client.delete(kinds.Service, { namespace: 'system', name: 'olm-package-server' });
  expect(await leaveIfRemoved(connection, 'system')).toBe(true);
  expect(await finalizersOfSubscription()).toBeUndefined();
  await expect.poll(() => ours(kinds.ServiceAccount)).toEqual([]);
  await expect.poll(() => ours(kinds.ClusterRoleBinding)).toHaveLength(1);

  await installOlm(client, { image, namespace: 'system' });
  const metadata = { annotations: { 'olm-ts.dev/allow-deletion': 'true' } };
  await client.patch(kinds.OperatorGroup, group, { metadata });
  expect(await refusal(kinds.OperatorGroup, group)).toBe('allowed');
});

test("never adds an OperatorGroup beside someone else's", async () => {
  await client.delete(kinds.OperatorGroup, { namespace: 'operators', name: 'global-operators' });
  await client.apply({
    ...typeMeta(kinds.OperatorGroup),
    metadata: { namespace: 'operators', name: 'mine' },
  });
  await installOlm(client, { image });
  expect(await client.list(kinds.OperatorGroup, { namespace: 'operators' })).toHaveLength(1);
});

test('uninstall keeps operators, and leaves no finalizer that only the controller could remove', async () => {
  const metadata = {
    namespace: 'operators',
    name: 'widget.v1',
    finalizers: ['example.com/hold', CSV_FINALIZER],
  };
  await client.apply({
    ...typeMeta(kinds.ClusterServiceVersion),
    metadata,
    spec: { displayName: 'Widget', install: { strategy: 'deployment' } },
  });

  await client.apply(heldSubscription);

  expect(await uninstallOlm(client)).toEqual({
    wasInstalled: true,
    operators: ['operators/widget.v1'],
  });
  expect(await finalizersOfSubscription()).toBeUndefined();
  expect((await client.get(kinds.ClusterServiceVersion, metadata))?.metadata.finalizers).toEqual([
    'example.com/hold',
  ]);
  const {
    Deployment,
    Pod,
    Service,
    NetworkPolicy,
    ServiceAccount,
    ClusterRole,
    ClusterRoleBinding,
  } = kinds;
  for (const type of [
    Deployment,
    Pod,
    Service,
    NetworkPolicy,
    ServiceAccount,
    ClusterRole,
    ClusterRoleBinding,
  ]) {
    expect(await ours(type), type.kind).toEqual([]);
  }
  await expect(uninstallOlm(client, { deleteOperators: true })).rejects.toMatchObject({
    code: 'OLM_NOT_READY',
  });
});

test('uninstall frees the extensions of a cluster whose other CRDs were deleted first', async () => {
  const metadata = { name: 'widget', finalizers: [EXTENSION_FINALIZER] };
  const source = { sourceType: 'Catalog', catalog: { packageName: 'widget' } };
  const spec = { namespace: 'default', source };
  await client.create({ ...typeMeta(v1Kinds.ClusterExtension), metadata, spec });
  const name = 'subscriptions.operators.coreos.com';
  await client.delete(kinds.CustomResourceDefinition, { name });
  await expect.poll(() => client.get(kinds.CustomResourceDefinition, { name })).toBeUndefined();

  // The first client remembers the kind.
  const fresh = await connect({ kubeconfig: sandbox.kubeconfig });
  onTestFinished(() => fresh.close());
  await uninstallOlm(fresh);
  const { finalizers } = (await client.get(v1Kinds.ClusterExtension, metadata)).metadata;
  expect(finalizers).toBeUndefined();
});
