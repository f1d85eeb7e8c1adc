import { kinds, typeMeta } from '@olm-ts/api';
import { splitIntoChunks } from '@olm-ts/bundle';
import { renderBundle } from '@olm-ts/catalog';
import { connect } from '@olm-ts/kube';
import { operatorGroup, subscription, useOlmCluster } from '@olm-ts/testing';
import { bundle, catalogFile, crd, filesOf, writeFiles } from '@olm-ts/testing/bundles';
import { inventory } from '@olm-ts/testing/inventory';
import { expect, onTestFinished, test } from 'vitest';
import { cleanup, runBundle, upgradeBundle } from '../index.ts';
import { approve, diffUpgrade, explain, listOperators, permissionsFor } from './index.ts';

const cluster = useOlmCluster({ protectedNamespaces: ['olm'] });
const place = async () => ({
  client: cluster.client,
  namespace: await cluster.namespace(),
  timeoutMs: 60_000,
});

async function addCatalog({ client, namespace }, bundles) {
  const chunks = await splitIntoChunks(Buffer.from(catalogFile(bundles.map(renderBundle))), {
    name: 'content',
    namespace,
  });
  for (const chunk of chunks) await client.create(chunk);
  const spec = { sourceType: 'configmap', configMap: 'content' };
  await client.apply({
    ...typeMeta(kinds.CatalogSource),
    metadata: { name: 'catalog', namespace },
    spec,
  });
}

test('installs, upgrades and cleans up through a running controller', async () => {
  const here = await place();
  expect(await runBundle(bundle('managed'), here)).toMatchObject({
    home: 'olm-ts',
    action: 'install',
  });
  expect(await upgradeBundle(bundle('managed', '1.1.0'), here)).toMatchObject({
    action: 'upgrade',
  });
  expect(await listOperators(here)).toMatchObject([
    { package: 'managed', csv: 'managed.v1.1.0', status: 'Ready' },
  ]);
  await cleanup('managed', here);
  await expect.poll(() => inventory(here.client, here.namespace)).toEqual([]);
});

test('a scoped install names all that it lacks, and the printed RBAC is enough for that', async () => {
  const here = await place();
  const { client, namespace } = here;
  const target = await cluster.namespace();
  const clusterPermissions = [{ apiGroups: [''], resources: ['nodes'], verbs: ['list'] }];
  const manifests = [{ ...typeMeta(kinds.ConfigMap), metadata: { name: 'settings' } }];
  await addCatalog(here, [
    bundle('scoped'),
    bundle('scoped', '2.0.0', { clusterPermissions, manifests }),
  ]);
  await client.apply(
    operatorGroup(namespace, { targetNamespaces: [target], serviceAccountName: 'limited' }),
  );
  const grant = async (wanted) => {
    const { objects, csvs } = await permissionsFor(wanted, here);
    for (const object of objects) await client.apply(object);
    return csvs;
  };
  const ready = (pattern) =>
    cluster.until(kinds.Subscription, { name: 'scoped', namespace }, ({ status }) =>
      pattern.test(status?.conditions?.find(({ type }) => type === 'Ready').message),
    );

  expect(await grant('scoped@1.0.0')).toEqual(['scoped.v1.0.0']);
  await client.apply(subscription(namespace, 'scoped', { startingCSV: 'scoped.v1.0.0' }));
  await ready(
    /lacks these rights. Cluster-wide: list on nodes;.*clusterroles.* In .* on configmaps\./s,
  );
  await expect.poll(() => client.list(kinds.RoleBinding, { namespace: target })).toHaveLength(2);
  expect(await grant('scoped')).toEqual(['scoped.v2.0.0']);
  await ready(/scoped.v2.0.0 has Succeeded/);
});

test('explains, shows and approves an upgrade that somebody else subscribed to', async () => {
  const here = await place();
  const { client, namespace } = here;
  const next = bundle('held', '2.0.0', {
    owns: [crd('held.example.test', { versions: ['v1', 'v2'] })],
    clusterPermissions: [{ apiGroups: [''], resources: ['secrets'], verbs: ['list'] }],
  });
  await addCatalog(here, [bundle('held'), next]);
  await client.apply(
    subscription(namespace, 'held', { installPlanApproval: 'Manual', startingCSV: 'held.v1.0.0' }),
  );
  const reason = async () => (await explain('held', here)).diagnosis?.reason;
  expect(await reason()).toBe('NoOperatorGroup');
  await client.apply(operatorGroup(namespace));
  await expect.poll(reason).toBe('RequiresApproval');
  await approve('held', here);

  await expect
    .poll(() => listOperators(here))
    .toMatchObject([{ ready: true, upgrade: { csv: 'held.v2.0.0', awaitsApproval: true } }]);
  expect((await explain('held', here)).notes[0]).toContain('held.v2.0.0 waits for approval');
  const { operators } = await diffUpgrade('held', here);
  expect(operators).toMatchObject([
    {
      from: 'held.v1.0.0',
      permissions: { gained: [{ scope: 'cluster', rule: { resources: ['secrets'] } }], lost: [] },
      crds: [{ changes: ['adds version v2', 'stores version v2'], safe: true }],
      images: { added: ['example.test/held:2.0.0'], removed: ['example.test/held:1.0.0'] },
    },
  ]);
  expect((await diffUpgrade(writeFiles(filesOf(next)), here)).operators).toEqual(operators);

  expect((await approve('held', here)).csvs).toEqual(['held.v2.0.0']);
  await expect.poll(() => listOperators(here)).toMatchObject([{ csv: 'held.v2.0.0', ready: true }]);
  await expect(approve('held', here)).rejects.toMatchObject({ code: 'NO_WAITING_PLAN' });
  await expect(cleanup('held', here)).rejects.toMatchObject({ code: 'NOT_REMOVED' });
});

test('shows an administrator and a tenant what a plan from a global catalog changes', async () => {
  const here = await place();
  const { client, namespace } = here;
  const object = (type, name, rest) => ({ ...typeMeta(type), metadata: { name }, ...rest });
  const roleRef = (name) => ({ apiGroup: kinds.Role.group, kind: 'ClusterRole', name });
  const steady = [
    object(kinds.Service, 'metrics', { spec: { ports: [{ port: 80 }] } }),
    object(kinds.ClusterRole, 'wide-reader', {
      rules: [{ nonResourceURLs: ['/metrics'], verbs: ['get'] }],
    }),
  ];
  const old = [
    object(kinds.ConfigMap, 'settings', { data: { level: 'info', dropped: 'x' } }),
    object(kinds.ConfigMap, 'retired'),
    object(kinds.Secret, 'login', { stringData: { password: 'first-password' } }),
  ];
  const next = [
    object(kinds.ConfigMap, 'settings', { data: { level: 'debug' } }),
    object(kinds.Secret, 'login', { stringData: { password: 'second-password' } }),
    object(kinds.ClusterRoleBinding, 'wide', {
      roleRef: roleRef('cluster-admin'),
      subjects: [{ kind: 'Group', name: 'guests' }],
    }),
  ];
  await addCatalog({ client, namespace: 'olm' }, [
    bundle('wide', '1.0.0', { manifests: [...steady, ...old] }),
    bundle('wide', '2.0.0', { manifests: [...steady, ...next] }),
  ]);
  await client.apply(operatorGroup(namespace));
  await client.apply(
    subscription(namespace, 'wide', {
      sourceNamespace: 'olm',
      installPlanApproval: 'Manual',
      startingCSV: 'wide.v1.0.0',
    }),
  );
  await expect
    .poll(async () => (await explain('wide', here)).diagnosis?.reason)
    .toBe('RequiresApproval');
  await approve('wide', here);
  await expect
    .poll(() => listOperators(here))
    .toMatchObject([{ ready: true, running: true, upgrade: { awaitsApproval: true } }]);
  await client.patch(kinds.ConfigMap, { name: 'settings', namespace }, { data: { mine: 'stays' } });

  await client.create(
    object(kinds.ClusterRole, 'namespace-admin', {
      rules: [
        {
          apiGroups: ['', 'apps', 'operators.coreos.com'],
          resources: ['*'],
          verbs: ['get', 'list'],
        },
      ],
    }),
  );
  await client.create({
    ...typeMeta(kinds.RoleBinding),
    metadata: { name: 'owner', namespace },
    roleRef: roleRef('namespace-admin'),
    subjects: [{ kind: 'User', name: 'owner' }],
  });
  const tenant = await connect({ kubeconfig: await cluster.sandbox.kubeconfigFor('owner') });
  onTestFinished(() => tenant.close());
  const diffAs = async (client) => (await diffUpgrade('wide', { ...here, client })).operators[0];
  const summary = ({ objects }) => objects.map(({ change, name }) => `${change} ${name}`);
  const expected = [
    'changed wide.v2.0.0',
    'added wide',
    'removed retired',
    'changed settings',
    'changed login',
  ];

  const [full, partial] = [await diffAs(client), await diffAs(tenant)];
  expect(summary(full)).toEqual(expected);
  expect(full.unknown).toEqual([]);
  expect(full.objects[0].fields.filter(({ after }) => after === undefined)).toEqual([]);
  expect(full.objects[3].fields).toEqual([
    { path: 'data.dropped', before: 'x' },
    { path: 'data.level', before: 'info', after: 'debug' },
  ]);
  expect(full.permissions.gained[0]).toMatchObject({
    holder: 'Group guests',
    via: 'ClusterRole cluster-admin',
    rule: { verbs: ['*'] },
  });
  expect(JSON.stringify([full, partial])).not.toMatch(
    new RegExp(`-password|${btoa('second-password')}`),
  );

  expect(summary(partial)).toEqual(expected.with(1, 'unknown wide'));
  expect(partial.powers.gained[0].text).toContain('cluster-admin, whose rules could not be read');
  expect(partial.crds).toMatchObject([{ unchecked: true }]);

  // Without the last plan, the owners of the live objects tell what the old version shipped.
  const plans = await client.list(kinds.InstallPlan, { namespace });
  await client.delete(
    kinds.InstallPlan,
    plans.find(({ status }) => status.phase === 'Complete').metadata,
  );
  expect(summary(await diffAs(client))).toEqual(expected);

  const copies = await client.list(kinds.Secret, { namespace, labelSelector: 'olm.chunk.set' });
  for (const { metadata } of copies) await client.delete(kinds.Secret, metadata);
  await expect(diffAs(tenant)).rejects.toMatchObject({ code: 'PERMISSION_DENIED' });
  expect(summary((await approve('wide', here)).operators[0])).toEqual(expected);
});

test("leaves dependencies to the cluster's catalogs, and says when they lack one", async () => {
  const here = await place();
  const cache = bundle('cache');
  await addCatalog(here, [cache]);
  const result = await runBundle(bundle('web', '1.0.0', { requires: cache.manifests }), {
    ...here,
    installMode: 'OwnNamespace',
  });
  expect(result.dependencies).toEqual(['cache.v1.0.0']);
  await expect(
    runBundle(bundle('needy', '1.0.0', { requires: [crd('absent.example.test')] }), here),
  ).rejects.toMatchObject({
    diagnosis: { stage: 'resolution', reason: 'UnmetDependency' },
  });
});

test('shows a tenant the operators that serve them, with copies and without', async () => {
  const [home, tenant] = [await place(), await place()];
  await runBundle(bundle('global'), home);
  const readers = {
    ...typeMeta(kinds.ClusterRole),
    metadata: { name: 'reader' },
    rules: [{ apiGroups: ['operators.coreos.com'], resources: ['*'], verbs: ['list'] }],
  };
  await cluster.client.create(readers);
  for (const namespace of [tenant.namespace, 'olm']) {
    await cluster.client.create({
      ...typeMeta(kinds.RoleBinding),
      metadata: { name: 'reader', namespace },
      roleRef: { kind: 'ClusterRole', name: 'reader' },
      subjects: [{ kind: 'User', name: 'tenant' }],
    });
  }
  const client = await connect({ kubeconfig: await cluster.sandbox.kubeconfigFor('tenant') });
  onTestFinished(() => client.close());
  const seen = () => listOperators({ ...tenant, client, protectedNamespaces: ['olm'] });
  const served = [{ namespace: home.namespace, csv: 'global.v1.0.0', ready: true }];
  await expect.poll(seen).toMatchObject(served);

  await cluster.client.apply({
    ...typeMeta(kinds.OLMConfig),
    metadata: { name: 'cluster' },
    spec: { features: { disableCopiedCSVs: true } },
  });
  await expect
    .poll(() => cluster.client.list(kinds.ClusterServiceVersion, { namespace: tenant.namespace }))
    .toEqual([]);
  expect(await seen()).toMatchObject(served);

  const copiedCSVNamespaceSelector = { matchLabels: { copies: 'none' } };
  const features = { disableCopiedCSVs: null, copiedCSVNamespaceSelector };
  await cluster.client.patch(kinds.OLMConfig, { name: 'cluster' }, { spec: { features } });
  await expect.poll(seen).toMatchObject(served);
});
