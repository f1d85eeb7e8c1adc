// A tenant is an admin of one namespace, whose group installs as an account with no more than that.
import { kinds, MANAGED, ownerLabels, ownerReferenceTo } from '@olm-ts/api';
import { bundleChunks } from '@olm-ts/content-store/chunks';
import { connect, isForbidden } from '@olm-ts/kube';
import { permissionName } from '@olm-ts/naming';
import { bundle, crd, csv, READ_CONFIG_MAPS, tenant, useOlmCluster } from '@olm-ts/testing';
import { describe, expect, test } from 'vitest';
import { boundRole, object } from './operator-group/testing/operators.ts';

const cluster = useOlmCluster();
const { ClusterServiceVersion: CSV, ConfigMap, CustomResourceDefinition: CRD } = kinds;
const ALICE = { kind: 'User', apiGroup: kinds.Role.group, name: 'alice' };
const all = (group, ...resources) => ({ apiGroups: [group], resources, verbs: ['*'] });
const INSTALLER_RULES = [
  all(CSV.group, CSV.plural),
  all('apps', 'deployments'),
  all('', 'serviceaccounts', 'configmaps'),
  { ...all(kinds.Role.group, 'roles', 'rolebindings'), verbs: ['get', 'create', 'update'] },
];

async function scopedTenant(bundles, group = {}) {
  const it = await tenant(cluster, bundles, {
    group: { serviceAccountName: 'installer', ...group },
  });
  const subject = { kind: 'ServiceAccount', name: 'installer', namespace: it.namespace };
  for (const each of [
    object(kinds.ServiceAccount, 'installer', it.namespace),
    ...boundRole('installer', it.namespace, INSTALLER_RULES, subject),
  ])
    await cluster.client.create(each);
  return it;
}

const owning = (definition) => bundle(csv('app', '1.0.0', { owns: [definition] }), [definition]);
const roleNames = async () =>
  (await cluster.client.list(kinds.ClusterRole)).map(({ metadata }) => metadata.name);
const warnings = (it, wanted) => async () =>
  (await it.list(kinds.Event)).filter(({ reason }) => reason === wanted).map((e) => e.message);

describe.concurrent("a scoped tenant's own bundle", () => {
  test('may define an API of its own, which gets its roles', async ({ expect }) => {
    const it = await scopedTenant([owning(crd('own.test'))]);
    await it.subscribe('app');
    await it.ready('app');
    await expect.poll(roleNames).toContain('widgets.own.test-v1-admin');
  });

  test("gets no roles made for OLM's API by claiming to own it", async ({ expect }) => {
    const groups = await cluster.client.get(CRD, { name: `operatorgroups.${CSV.group}` });
    const it = await scopedTenant([bundle(csv('app', '1.0.0', { owns: [groups] }))]);
    await it.subscribe('app');
    await expect
      .poll(warnings(it, 'APIRolesNotCreated'))
      .toContainEqual(expect.stringMatching(/forbidden/));
    expect((await roleNames()).filter((name) => name.startsWith('operatorgroups.'))).toEqual([]);
  });

  test("cannot define a CRD in one of Kubernetes' groups", async () => {
    const shadow = crd(kinds.Role.group);
    shadow.metadata.annotations = { 'api-approved.kubernetes.io': 'unapproved' };
    const it = await scopedTenant([owning(shadow)]);
    await it.subscribe('app');
    await it.condition(
      'app',
      'Ready',
      /^False.*cannot create resource "customresourcedefinitions"/,
    );
    expect(await cluster.client.get(CRD, shadow.metadata)).toBeUndefined();
  });

  test('may use a CRD that OLM did not install, but not change it', async () => {
    const theirs = await cluster.client.create(crd('theirs.test'));
    const changing = await scopedTenant([owning(crd('theirs.test', { versions: ['v1', 'v2'] }))]);
    const using = await scopedTenant([owning(crd('theirs.test'))]);
    await using.subscribe('app');
    await using.ready('app');
    await changing.subscribe('app');
    await changing.condition('app', 'Ready', /^False.*"customresourcedefinitions"/);
    expect((await cluster.client.get(CRD, theirs.metadata)).spec).toEqual(theirs.spec);
  });

  test("cannot reach another tenant's catalog", async () => {
    const other = await tenant(cluster, [bundle(csv('private'))]);
    const it = await scopedTenant([bundle(csv('app'))]);
    await it.subscribe('private', { sourceNamespace: other.namespace });
    await it.condition('private', 'ResolutionFailed', /^True/);
    expect(await it.names(kinds.InstallPlan)).toEqual([]);
  });
});

describe.concurrent('an object put under one of our names', () => {
  test('other chunks in place of those that were approved install nothing', async () => {
    const it = await tenant(cluster, [bundle(csv('app'))]);
    await it.subscribe('app', { installPlanApproval: 'Manual' });
    const plan = await it.plan('app', '1.0.0', 'RequiresApproval');
    const { name, namespace } = JSON.parse(plan.status.plan[0].resource.manifest);
    const { labels, ownerReferences } = (await it.get(ConfigMap, name)).metadata;
    const swapped = bundle(csv('app', '1.0.0', { description: 'not what was approved' }));
    await it.delete(ConfigMap, name);
    for (const chunk of await bundleChunks(swapped, { name, namespace, labels, ownerReferences }))
      await cluster.client.create(chunk);

    await it.approve('app', '1.0.0');
    await it.condition('app', 'Ready', /^False.*changed since the plan was made/);
    expect(await it.names(CSV)).toEqual([]);
  });

  test("a binding in a target, with forged labels, loses its tenant's subject", async ({
    expect,
  }) => {
    const target = await cluster.namespace();
    const app = csv('forged', '1.0.0', { permissions: READ_CONFIG_MAPS });
    const it = await tenant(cluster, [bundle(app)], { group: { targetNamespaces: [target] } });
    const name = permissionName(app.metadata.name, app.spec.install.spec.permissions[0]);
    const owner = { ...app, metadata: { ...app.metadata, namespace: target } };
    const labels = { ...MANAGED, ...ownerLabels(owner), 'olm.copiedFrom': it.namespace };
    const account = { kind: 'ServiceAccount', name: 'forged', namespace: it.namespace };
    await it.subscribe('forged');
    await it.ready('forged');
    const [, binding] = boundRole(name, target, [], ALICE, labels);
    await cluster.until(kinds.RoleBinding, binding.metadata);
    await cluster.client.apply({ ...binding, subjects: [account, ALICE] }, { force: true });

    const subjects = async () =>
      (await cluster.client.get(kinds.RoleBinding, binding.metadata)).subjects;
    await expect.poll(subjects).toEqual([account]);
    const alice = await connect({ kubeconfig: await cluster.sandbox.kubeconfigFor('alice') });
    const mayNotRead = () =>
      alice.get(ConfigMap, { name: 'a', namespace: target }).then(() => false, isForbidden);
    await expect.poll(mayNotRead).toBe(true);
    alice.close();
  });

  test("a binding under the name of an operator's own is not given its role", async () => {
    const app = csv('app', '1.0.0', { permissions: READ_CONFIG_MAPS });
    const it = await tenant(cluster, [bundle(app)]);
    const name = permissionName(app.metadata.name, app.spec.install.spec.permissions[0]);
    for (const each of boundRole(name, it.namespace, [], ALICE)) await cluster.client.create(each);
    await it.subscribe('app');
    await it.condition('app', 'InstallPlanFailed', /Role .* belongs to something else/);
    expect((await it.get(kinds.Role, name)).rules ?? []).toEqual([]);
  });

  test("a ClusterRole under the name of an API's role is left alone, and reported", async ({
    expect,
  }) => {
    const name = 'widgets.taken.test-v1-admin';
    const role = object(kinds.ClusterRole, name, undefined, { rules: READ_CONFIG_MAPS });
    role.metadata.ownerReferences = [
      ownerReferenceTo(await cluster.client.get(kinds.Namespace, { name: 'olm' })),
    ];
    await cluster.client.create(role);
    const it = await tenant(cluster, [owning(crd('taken.test'))]);
    await it.subscribe('app');
    await expect
      .poll(warnings(it, 'APIRolesNotCreated'))
      .toContainEqual(expect.stringContaining(name));
    expect((await cluster.client.get(kinds.ClusterRole, { name })).rules).toEqual(READ_CONFIG_MAPS);
  });
});
