import { kinds, MANAGED, ownerLabels } from '@olm-ts/api';
import {
  bundle,
  crd,
  csv,
  operatorGroup,
  READ_CONFIG_MAPS,
  tenant,
  useOlmCluster,
} from '@olm-ts/testing';
import { expect, test } from 'vitest';
import {
  applyOperator,
  boundRole,
  copiesOf,
  CSV,
  installOperator,
  mayRead,
  object,
  roleNameOf,
  setGroupSpec,
  untilPhase,
  writesDuring,
} from './testing/operators.ts';

const cluster = useOlmCluster();
const ANYTHING = [{ apiGroups: ['*'], resources: ['*'], verbs: ['*'] }];

async function namespaceWithGroup(spec) {
  const namespace = await cluster.namespace('ops');
  await cluster.client.create(operatorGroup(namespace, spec));
  return namespace;
}

const groupIn = (namespace, check) =>
  cluster.until(kinds.OperatorGroup, { name: 'group', namespace }, check);
const rolesOfGroup = (namespace) =>
  cluster.client.list(kinds.ClusterRole, { labelSelector: ownerLabelsOf(namespace) });
const ownerLabelsOf = (namespace) => ({ matchLabels: ownerLabels(operatorGroup(namespace)) });

test('a selector group follows its namespaces, and is never global', async () => {
  const ops = await namespaceWithGroup({});
  const operator = await installOperator(cluster, ops, 'selected');
  await expect.poll(() => mayRead(cluster, operator, 'default')).toBe(true);

  const { metadata } = await setGroupSpec(cluster, ops, {
    selector: { matchLabels: { team: ops } },
  });
  await untilPhase(cluster, operator, 'Failed', 'NoTargetNamespaces');
  await expect.poll(() => mayRead(cluster, operator, 'default')).toBe(false);
  await expect.poll(() => copiesOf(cluster, operator)).toEqual([]);

  const name = await cluster.namespace('tenant', { team: ops });
  const isLabelled = (namespace) =>
    `olm.operatorgroup.uid/${metadata.uid}` in namespace.metadata.labels;
  await groupIn(ops, ({ status }) => status.namespaces?.join() === name);
  await cluster.until(kinds.Namespace, { name }, isLabelled);
  await expect.poll(() => mayRead(cluster, operator, name)).toBe(true);

  await cluster.client.patch(kinds.Namespace, { name }, { metadata: { labels: { team: null } } });
  await cluster.until(kinds.Namespace, { name }, (namespace) => !isLabelled(namespace));
  await expect.poll(() => mayRead(cluster, operator, name)).toBe(false);
});

test('clones belong to the copy, are repaired, and pass a missing target and a taken name', async () => {
  const [a, b] = [await cluster.namespace('a'), await cluster.namespace('b')];
  const name = 'cloned.v1.0.0-rules';
  const taken = await cluster.client.create(object(kinds.Role, name, b, { rules: ANYTHING }));
  const ops = await namespaceWithGroup({ targetNamespaces: ['0-missing', a, b] });
  const operator = await installOperator(cluster, ops, 'cloned');
  await expect.poll(() => mayRead(cluster, operator, b)).toBe(true);
  expect(await cluster.client.get(kinds.Role, taken.metadata)).toEqual(taken);
  const bindings = await cluster.client.list(kinds.RoleBinding, { namespace: b });
  expect(bindings.map(({ roleRef }) => roleRef.name)).not.toContain(name);

  const here = { name, namespace: a };
  const copy = await cluster.until(CSV, { ...here, name: operator.metadata.name });
  const isOwned = (clone) => clone?.metadata.ownerReferences?.[0].uid === copy.metadata.uid;
  await cluster.until(kinds.Role, here, isOwned);
  await cluster.until(kinds.RoleBinding, here, isOwned);

  await cluster.client.patch(kinds.Role, here, { rules: ANYTHING });
  await cluster.client.patch(kinds.RoleBinding, here, {
    subjects: [{ kind: 'User', name: 'tenant' }],
  });
  await cluster.until(kinds.Role, here, ({ rules }) => rules[0].verbs[0] === 'get');
  await cluster.until(kinds.RoleBinding, here, ({ subjects }) => subjects[0].name === 'cloned');
  expect(await writesDuring(cluster, () => cluster.restart())).toEqual([]);
});

test('forged owner labels promote nothing, and an unsupported group promotes nothing', async () => {
  const ops = await namespaceWithGroup({});
  const operator = await applyOperator(cluster, ops, 'forged', { installModes: [] });
  const labels = { ...MANAGED, ...ownerLabels(operator) };
  const user = { kind: 'User', name: 'tenant' };
  for (const each of boundRole('forged', ops, ANYTHING, user, labels))
    await cluster.client.create(each);
  const promoted = async () => {
    await cluster.settle();
    const options = { labelSelector: { matchLabels: labels } };
    return (await cluster.client.list(kinds.ClusterRoleBinding, options)).map(
      ({ roleRef }) => roleRef.name,
    );
  };
  await untilPhase(cluster, operator, 'Failed', 'UnsupportedOperatorGroup');
  expect(await promoted()).toEqual([]);

  const installModes = [{ type: 'AllNamespaces', supported: true }];
  await cluster.client.patch(CSV, operator.metadata, { spec: { installModes } });
  await untilPhase(cluster, operator, 'Succeeded');
  expect(await promoted()).toEqual([roleNameOf(operator)]);
});

test('a promotion that OLM v0 made is adopted, and revoked when the group narrows', async () => {
  await cluster.stop();
  const ops = await namespaceWithGroup({});
  const operator = await applyOperator(cluster, ops, 'inherited');
  const namespaces = {
    apiGroups: [''],
    resources: ['namespaces'],
    verbs: ['get', 'list', 'watch'],
  };
  const subject = { kind: 'ServiceAccount', name: 'inherited', namespace: ops };
  const labels = { ...MANAGED, ...ownerLabels(operator) };
  const [role, binding] = boundRole(
    roleNameOf(operator),
    undefined,
    [...READ_CONFIG_MAPS, namespaces],
    subject,
    labels,
  );
  const { metadata } = await cluster.client.create(role);
  await cluster.client.create(binding);
  await cluster.start();
  await untilPhase(cluster, operator, 'Succeeded');
  await cluster.settle();
  const roles = await cluster.client.list(kinds.ClusterRole, {
    labelSelector: { matchLabels: labels },
  });
  expect(roles.map((each) => each.metadata.uid)).toEqual([metadata.uid]);

  await setGroupSpec(cluster, ops, { targetNamespaces: [ops] });
  await expect.poll(() => mayRead(cluster, operator, 'default')).toBe(false);
  expect(await mayRead(cluster, operator, ops)).toBe(true);
});

test('a permission is extended only where, and while, it is not held already', async () => {
  const [granted, plain] = [await cluster.namespace('granted'), await cluster.namespace('plain')];
  const ops = await namespaceWithGroup({ targetNamespaces: [granted, plain] });
  const subject = { kind: 'ServiceAccount', name: 'held', namespace: ops };
  const [role, binding] = boundRole('by-hand', granted, READ_CONFIG_MAPS, subject);
  for (const each of [role, binding]) await cluster.client.create(each);
  const name = roleNameOf(await installOperator(cluster, ops, 'held'));
  await cluster.until(kinds.RoleBinding, { name, namespace: plain });
  await cluster.settle();
  expect(await cluster.client.get(kinds.Role, { name, namespace: granted })).toBeUndefined();

  await cluster.client.delete(kinds.RoleBinding, binding.metadata);
  await cluster.until(kinds.RoleBinding, { name, namespace: granted });
});

test("a group's account is waited for, and grants no more than it may", async () => {
  const target = await cluster.namespace('target');
  const ops = await namespaceWithGroup({
    targetNamespaces: [target],
    serviceAccountName: 'installer',
  });
  await groupIn(ops, ({ status }) => status?.conditions?.[0].reason === 'ServiceAccountNotFound');
  await cluster.client.create(object(kinds.ServiceAccount, 'installer', ops));
  await groupIn(
    ops,
    ({ status }) => !status.conditions && status.serviceAccountRef?.name === 'installer',
  );

  const installer = { kind: 'ServiceAccount', name: 'installer', namespace: ops };
  const allow = (namespace) =>
    Promise.all(
      boundRole('installer', namespace, ANYTHING, installer).map((each) =>
        cluster.client.create(each),
      ),
    );
  await allow(ops);
  const operator = await installOperator(cluster, ops, 'scoped');
  const refusals = { namespace: ops, fieldSelector: 'reason=PermissionsNotExtended' };
  await expect
    .poll(async () => (await cluster.client.list(kinds.Event, refusals))[0]?.message)
    .toContain(target);
  expect(await mayRead(cluster, operator, target)).toBe(false);

  await allow(target);
  await expect.poll(() => mayRead(cluster, operator, target)).toBe(true);
});

test('the incumbent keeps an API until it goes, and its roles follow it', async () => {
  const owns = [await cluster.client.create(crd('contested.test'))];
  const [first, second] = [await namespaceWithGroup(), await namespaceWithGroup()];
  const widening = await installOperator(cluster, first, 'widening', { owns });
  const incumbent = await installOperator(cluster, second, 'incumbent', { owns });
  const grantedVerbs = async (namespace) =>
    (await rolesOfGroup(namespace)).map(
      ({ rules }) => rules?.flatMap(({ verbs }) => verbs).join() ?? '',
    );
  await expect
    .poll(() => grantedVerbs(second))
    .toEqual(['*', 'create,update,patch,delete', 'get,get,list,watch']);

  await setGroupSpec(cluster, first, {});
  await untilPhase(cluster, widening, 'Failed', 'InterOperatorGroupOwnerConflict');
  await groupIn(first, ({ metadata }) => !metadata.annotations['olm.providedAPIs']);
  await cluster.settle();
  expect((await cluster.client.get(CSV, incumbent.metadata)).status).toEqual(incumbent.status);
  expect(await cluster.client.list(kinds.Deployment, { namespace: first })).toEqual([]);
  expect(await copiesOf(cluster, widening)).toEqual([]);

  await cluster.client.delete(CSV, incumbent.metadata);
  await untilPhase(cluster, widening, 'Succeeded');
  await expect.poll(() => grantedVerbs(second)).toEqual(['', '', '']);
});

test('a second group is reported on both, and roles go with a group deleted while OLM was down', async () => {
  const ops = await namespaceWithGroup();
  const extra = await cluster.client.create(operatorGroup(ops, {}, 'extra'));
  await groupIn(ops, ({ status }) => status?.conditions?.[0].type === 'MultipleOperatorGroup');
  await cluster.client.delete(kinds.OperatorGroup, extra.metadata);
  await groupIn(ops, ({ status }) => !status.conditions);
  await expect.poll(() => rolesOfGroup(ops)).toHaveLength(3);

  await cluster.stop();
  await cluster.client.delete(kinds.OperatorGroup, { name: 'group', namespace: ops });
  await cluster.start();
  await expect.poll(() => rolesOfGroup(ops)).toEqual([]);
  await cluster.until(
    kinds.Namespace,
    { name: ops },
    ({ metadata }) => Object.keys(metadata.labels).length === 1,
  );
});

test('an engine for one install extends its permissions and touches nothing else', async () => {
  const target = await cluster.namespace('target');
  await cluster.stop();
  const bystander = await namespaceWithGroup({ targetNamespaces: [target] });
  const operator = csv('single', '1.0.0', { permissions: READ_CONFIG_MAPS });
  const install = await tenant(cluster, [bundle(operator)], {
    group: { targetNamespaces: [target] },
  });
  const { namespace } = install;
  await install.subscribe('single');
  const start = cluster.writes.length;
  await cluster.start({ only: { namespace, catalogSource: 'catalog' } });
  await install.ready('single');
  await cluster.olm.idle();

  expect(await cluster.client.list(kinds.RoleBinding, { namespace: target })).toHaveLength(1);
  await expect
    .poll(() => mayRead(cluster, { ...operator, metadata: { namespace } }, target))
    .toBe(true);
  expect(await rolesOfGroup(bystander)).toEqual([]);
  const written = cluster.writes
    .slice(start)
    .flatMap((write) => /namespaces\/([^/?]+)/.exec(write)?.[1] ?? []);
  expect(new Set(written)).toEqual(new Set([namespace, target]));
});
