import { findCondition, kinds } from '@olm-ts/api';
import {
  announcedOperators,
  copyOf,
  operatorsServing,
  protectedNamespacesOf,
} from '@olm-ts/copied-csv';
import { crdFor, csv, operatorGroup, useOlmCluster } from '@olm-ts/testing';
import { startFaultyProxy } from '@olm-ts/testing/faulty-proxy';
import { refuse } from '@olm-ts/testing/fault-rig';
import { afterEach, expect, test } from 'vitest';
import {
  applyOperator,
  boundRole,
  copiesOf,
  CSV,
  installOperator,
  mayRead,
  object,
  untilPhase,
  writesDuring,
} from '../operator-group/testing/operators.ts';
import { listOriginals } from '../runtime/list-originals.ts';
import { startOlm } from '../start-olm.ts';
import { stampCopies } from './testing/stamp-copies.ts';

const cluster = useOlmCluster(
  { protectedNamespaces: ['kube-public', 'absent'] },
  { controllerManager: false, admissionWebhooks: true },
);
const CONFIG = { name: 'cluster' };

afterEach(async () => {
  for (const { metadata } of await cluster.client.list(CSV, { labelSelector: '!olm.copiedFrom' })) {
    await cluster.client.delete(CSV, metadata);
  }
  await cluster.client.delete(kinds.OLMConfig, CONFIG);
  await cluster.settle();
});

async function install(name, spec = {}, options = {}) {
  const namespace = await cluster.namespace('ops');
  await cluster.client.create(operatorGroup(namespace, spec));
  const operator = await installOperator(cluster, namespace, name, {
    description: 'Long.',
    ...options,
  });
  await cluster.settle();
  return operator;
}

const configure = (features) =>
  cluster.client.apply(object(kinds.OLMConfig, 'cluster', undefined, { spec: { features } }));
const untilCopied = (namespace, count) =>
  expect
    .poll(async () => (await cluster.client.list(CSV, { namespace })).filter((csv) => csv.status))
    .toHaveLength(count);
const ofCopies = (writes, { metadata }) =>
  writes.filter(
    (write) => /clusterserviceversions/.test(write) && !write.includes(`/${metadata.namespace}/`),
  );
const tally = (writes) =>
  ['POST', 'PUT', 'PATCH', 'DELETE'].map(
    (method) => writes.filter((write) => write.startsWith(method)).length,
  );

test('turning copies off and on again keeps operators visible, running and permitted', async () => {
  const tenant = await cluster.namespace('tenant');
  await cluster.client.create(operatorGroup(tenant));
  await installOperator(cluster, tenant, 'own');
  const operators = [
    await install('global'),
    await install('scoped', { targetNamespaces: [tenant] }),
  ];
  await install('private', { targetNamespaces: ['kube-public'] });

  const rules = [{ apiGroups: [CSV.group], resources: [CSV.plural], verbs: ['list'] }];
  for (const namespace of [tenant, 'kube-public']) {
    for (const each of boundRole('viewer', namespace, rules, { kind: 'User', name: 'tenant' })) {
      await cluster.client.create(each);
    }
  }
  const list = (namespace) => cluster.client.impersonate('tenant').list(CSV, { namespace });
  const names = (csvs) => csvs.map(({ spec }) => spec.displayName);
  const deployments = await cluster.client.list(kinds.Deployment);

  async function switchTo(disableCopiedCSVs, message) {
    await configure({ disableCopiedCSVs });
    const conditionOf = (config) => findCondition(config.status?.conditions, 'DisabledCopiedCSVs');
    const config = await cluster.until(kinds.OLMConfig, CONFIG, (live) =>
      conditionOf(live)?.message.includes(message),
    );
    const [local, shared] = [await list(tenant), await list(protectedNamespacesOf(config)[0])];
    await cluster.settle();
    const events = await cluster.client.list(kinds.Event, {
      fieldSelector: 'reason=DisabledCopiedCSVs',
    });
    expect(names(operatorsServing(tenant, { local, shared }))).toEqual(['global', 'own', 'scoped']);
    expect(await cluster.client.list(kinds.Deployment)).toEqual(deployments);
    for (const operator of operators) expect(await mayRead(cluster, operator, tenant)).toBe(true);
    return {
      condition: `${conditionOf(config).status}/${conditionOf(config).reason}`,
      events: events.map(({ type, message }) => `${type}: ${message}`),
      local: names(local),
    };
  }

  const on = {
    condition: 'False/CopiedCSVsEnabled',
    events: [],
    local: ['global', 'own', 'scoped'],
  };
  expect(await switchTo(false, 'present across the cluster')).toEqual(on);
  expect(await switchTo(true, 'no unexpected copied CSVs')).toEqual({
    condition: 'True/CopiedCSVsDisabled',
    events: [`Warning: CSV copying disabled for ${operators[0].metadata.namespace}/global.v1.0.0`],
    local: ['own', 'scoped'],
  });
  expect(await copiesOf(cluster, operators[0])).toHaveLength(1);
  expect(await writesDuring(cluster, () => cluster.restart())).toEqual([]);
  expect(await switchTo(false, 'present across the cluster')).toEqual(on);
});

test('edited, unlabelled and deleted copies are restored', async () => {
  const { metadata } = await install('edited');
  const name = { name: metadata.name, namespace: 'default' };
  const read = async () => {
    const { metadata, spec, status } = (await cluster.client.get(CSV, name)) ?? {};
    return { labels: metadata?.labels, spec, status };
  };
  const intact = await read();
  const patchStatus = (status) =>
    cluster.client.patch(CSV, name, { status }, { subresource: 'status' });
  for (const edit of [
    () => cluster.client.patch(CSV, name, { spec: { displayName: 'Other' } }),
    () => cluster.client.patch(CSV, name, { metadata: { labels: { 'olm.copiedFrom': null } } }),
    () => cluster.client.patch(CSV, name, { metadata: { labels: { 'olm.copiedFrom': 'other' } } }),
    () => patchStatus({ phase: 'Failed' }),
    () => patchStatus({ lastUpdateTime: '2001-01-01T00:00:00Z' }),
    () => cluster.client.delete(CSV, name),
  ]) {
    await edit();
    await expect.poll(read).toEqual(intact);
  }
});

test('full copies are slimmed in place, orphans go, and real CSVs and terminating namespaces stay', async () => {
  const operator = await install('slimmed');
  const { name } = operator.metadata;
  await cluster.stop();
  const [real, ending] = [await cluster.namespace('real'), await cluster.namespace('ending')];
  await cluster.client.delete(kinds.Namespace, { name: ending });
  const namesake = await cluster.client.create(csv('slimmed', '1.0.0', { namespace: real }));
  const full = await cluster.client.patch(
    CSV,
    { name, namespace: 'default' },
    { spec: operator.spec },
  );
  const orphan = await cluster.client.create(
    copyOf(csv('orphan', '1.0.0', { namespace: 'gone' }), 'default'),
  );
  await configure({ copiedCSVDetail: 'Minimal' });

  const start = cluster.writes.length;
  await cluster.start();
  await cluster.settle();
  const slim = await cluster.client.get(CSV, full.metadata);
  const { spec, status } = copyOf(operator, 'default', { detail: 'Minimal' });
  expect([slim.metadata.uid, slim.spec, slim.status]).toEqual([full.metadata.uid, spec, status]);
  expect(await cluster.client.get(CSV, orphan.metadata)).toBeUndefined();
  expect((await cluster.client.get(CSV, namesake.metadata)).spec).toEqual(namesake.spec);
  expect(cluster.writes.slice(start).filter((write) => write.includes(ending))).toEqual([]);
});

test('an upgrade costs three writes a namespace, and a flap none', async () => {
  const old = await install('upgraded');
  const { namespace, name } = old.metadata;
  const { length } = await copiesOf(cluster, old);

  const flap = await writesDuring(cluster, async () => {
    await cluster.client.delete(kinds.Deployment, { name: 'upgraded', namespace });
    await cluster.until(kinds.Deployment, { name: 'upgraded', namespace });
    await untilPhase(cluster, old, 'Succeeded');
  });
  expect(ofCopies(flap, old)).toEqual([]);

  const upgrade = await writesDuring(cluster, async () => {
    await applyOperator(cluster, namespace, 'upgraded', { version: '1.1.0', replaces: name });
    await cluster.until(CSV, old.metadata, (live) => !live);
  });
  expect(tally(ofCopies(upgrade, old))).toEqual([length, length, 0, length]);
});

test('many namespaces cost two writes a copy, which are not rewritten on restart', async () => {
  const operators = [await install('first'), await install('second'), await install('third')];
  const tenants = [];
  const writes = await writesDuring(cluster, async () => {
    while (tenants.length < 20) tenants.push(await cluster.namespace('tenant'));
    for (const namespace of tenants) await untilCopied(namespace, operators.length);
  });
  expect(tally(writes)).toEqual([60, 60, 0, 0]);
  expect(await writesDuring(cluster, () => cluster.restart())).toEqual([]);
  for (const namespace of tenants) {
    const seen = await cluster.client.list(CSV, { namespace });
    expect(seen.map(({ metadata, status }) => [metadata.name, status.phase])).toEqual(
      operators.map(({ metadata }) => [metadata.name, 'Succeeded']),
    );
  }
});

test('after a restart, installs do not wait for the copies to be read', async () => {
  const tenant = await cluster.namespace('tenant');
  const before = await install('before', { targetNamespaces: [tenant] });
  const namespace = await cluster.namespace('ops');
  await cluster.client.create(operatorGroup(namespace, { targetNamespaces: [tenant] }));
  await cluster.settle();
  await cluster.stop();
  const held = async () => [
    await copiesOf(cluster, before),
    await cluster.client.list(kinds.Role, {
      namespace: tenant,
      labelSelector: `olm.owner=${before.metadata.name}`,
    }),
  ];
  const untouched = await held();
  expect(untouched.map(({ length }) => length)).toEqual([1, 1]);

  const proxy = await startFaultyProxy(cluster.sandbox.kubeconfig);
  proxy.fault = ({ url }, response) =>
    url.includes('labelSelector=olm.copiedFrom') && refuse(response, 503, 'ServiceUnavailable');
  const olm = await startOlm({ client: proxy.client });
  try {
    await olm.leading;
    const operator = await installOperator(cluster, namespace, 'after');
    await expect.poll(() => mayRead(cluster, operator, tenant)).toBe(true);
    expect(await copiesOf(cluster, operator)).toEqual([]);

    proxy.fault = undefined;
    await expect.poll(() => copiesOf(cluster, operator)).toHaveLength(1);
    await olm.idle();
    expect(await held()).toEqual(untouched);
  } finally {
    await olm.stop();
    await cluster.start();
  }
});

test('after a restart, new namespaces get their copies before the others are read', async () => {
  await configure({});
  const operator = await install('global');
  await cluster.until(kinds.OLMConfig, CONFIG, (live) => live.status?.copiedCSVDetail);
  await cluster.stop();
  const tenants = [await cluster.namespace('tenant'), await cluster.namespace('tenant')];

  const proxy = await startFaultyProxy(cluster.sandbox.kubeconfig);
  proxy.fault = ({ url }, response) =>
    url.includes('labelSelector=olm.copiedFrom') && refuse(response, 503, 'ServiceUnavailable');
  const olm = await startOlm({ client: proxy.client });
  try {
    for (const tenant of tenants) await untilCopied(tenant, 1);
    await untilCopied(await cluster.namespace('tenant'), 1);
    const early = await copiesOf(cluster, operator);

    proxy.fault = undefined;
    await olm.idle();
    expect(await copiesOf(cluster, operator)).toEqual(early);
  } finally {
    await olm.stop();
    await cluster.start();
  }
});

test('a selector limits the copies of global operators, and the OLMConfig names those', async () => {
  const [chosen, other] = [
    await cluster.namespace('in', { copies: 'yes' }),
    await cluster.namespace('out'),
  ];
  const select = (copiedCSVNamespaceSelector) => configure({ copiedCSVNamespaceSelector });
  await select({ matchLabels: { copies: 'yes' } });
  const [global, scoped] = [
    await install('wide'),
    await install('aimed', { targetNamespaces: [other] }),
  ];
  const places = async (operator) =>
    (await copiesOf(cluster, operator)).map(({ metadata }) => metadata.namespace).sort();
  expect([await places(global), await places(scoped)]).toEqual([[chosen, 'kube-public'], [other]]);

  const shared = announcedOperators(await cluster.client.get(kinds.OLMConfig, CONFIG));
  const local = await cluster.client.list(CSV, { namespace: other });
  expect(operatorsServing(other, { local, shared })).toMatchObject(
    [scoped, global].map(({ metadata: { name } }) => ({
      metadata: { name },
      status: { phase: 'Succeeded' },
    })),
  );

  for (const [name, copies] of [
    [chosen, null],
    [other, 'yes'],
  ])
    await cluster.client.patch(kinds.Namespace, { name }, { metadata: { labels: { copies } } });
  await expect.poll(() => places(global)).toEqual(['kube-public', other]);
  expect(await writesDuring(cluster, () => cluster.restart())).toEqual([]);

  const mistyped = () => select({ matchExpressions: [{ key: 'copies', operator: 'Is' }] });
  expect(ofCopies(await writesDuring(cluster, mistyped), global)).toEqual([]);
  const { status } = await cluster.client.get(kinds.OLMConfig, CONFIG);
  expect(findCondition(status.conditions, 'CopiedCSVSelectorInvalid').status).toBe('True');
});

test('Auto turns to Minimal before it writes large copies, and stays there until they are far fewer', async () => {
  await configure({});
  const small = await install('small');
  const details = async () => [
    (await cluster.client.get(kinds.OLMConfig, CONFIG)).status.copiedCSVDetail,
    ...new Set(
      (await copiesOf(cluster, small)).map(({ spec }) =>
        spec.description ? 'Console' : 'Minimal',
      ),
    ),
  ];
  expect(await details()).toEqual(['Console', 'Console']);

  while ((await cluster.client.list(kinds.Namespace)).length < 40)
    await cluster.namespace('tenant');
  const { length } = await cluster.client.list(kinds.Namespace);
  const description = 'x'.repeat(Math.ceil((30 * 2 ** 20) / length));
  const namespace = await cluster.namespace('ops');
  await cluster.client.create(operatorGroup(namespace, {}));
  // It waits for a CRD that never comes.
  const waiting = csv('waiting', '1.0.0', { namespace, description });
  waiting.spec.customresourcedefinitions = {
    required: [{ name: 'absents.example.test', version: 'v1', kind: 'Absent' }],
  };
  await cluster.client.create(waiting);
  const writes = await writesDuring(cluster, () => install('large', {}, { description }));
  await cluster.client.delete(CSV, waiting.metadata);
  const rewritten = writes.filter((write) =>
    /^PUT .*clusterserviceversions\/large[^/]*$/.test(write),
  );
  expect(rewritten).toEqual([]);
  await cluster.settle();
  expect(await details()).toEqual(['Minimal', 'Minimal']);
  expect(await writesDuring(cluster, () => cluster.restart())).toEqual([]);
  await cluster.client.delete(kinds.OLMConfig, CONFIG);
  expect(await writesDuring(cluster, () => cluster.restart())).toEqual([]);

  await configure({ copiedCSVNamespaceSelector: { matchLabels: { copies: 'none' } } });
  await expect.poll(details).toEqual(['Console', 'Console']);

  const links = await cluster.client.create(
    crdFor({ group: 'console.openshift.io', kind: 'ConsoleLink', plural: 'consolelinks' }),
  );
  await cluster.until(
    kinds.OLMConfig,
    CONFIG,
    ({ status }) => findCondition(status.conditions, 'CopiedCSVDetail').reason === 'ApiServed',
  );
  await cluster.client.delete(kinds.CustomResourceDefinition, links.metadata);
});

test('a list of originals from the watch cache counts only if it is current', async () => {
  await cluster.stop();
  const proxy = await startFaultyProxy(cluster.sandbox.kubeconfig);
  try {
    const original = await cluster.client.create(csv('listed', '1.0.0', { namespace: 'default' }));
    const many = Array.from({ length: 300 }, (_, index) =>
      csv(`gone${index}`, '1.0.0', { namespace: 'gone' }),
    );
    await Promise.all(many.map((each) => cluster.client.create(copyOf(each, 'kube-system'))));
    for (const type of [kinds.OperatorGroup, kinds.Deployment])
      for (const { metadata } of await cluster.client.list(type))
        await cluster.client.delete(type, metadata);
    await cluster.client.create(operatorGroup('default'));
    async function list(stale) {
      let hasReadAll = false;
      proxy.fault = ({ url }, response) => {
        hasReadAll ||= /v1alpha1\/clusterserviceversions.*limit=100/.test(url);
        if (!stale || !url.includes('resourceVersion=0')) return false;
        response.setHeader('content-type', 'application/json');
        response.end(JSON.stringify({ metadata: { resourceVersion: '1' }, items: stale }));
        return true;
      };
      const uids = [];
      for await (const page of listOriginals(proxy.client, { labelSelector: '!olm.copiedFrom' }))
        uids.push(...page.map(({ metadata }) => metadata.uid));
      return { hasOriginal: uids.includes(original.metadata.uid), hasReadAll };
    }
    await expect.poll(() => list()).toEqual({ hasOriginal: true, hasReadAll: false });
    expect(await list([])).toEqual({ hasOriginal: true, hasReadAll: true });
  } finally {
    await cluster.client.delete(kinds.OperatorGroup, { name: 'group', namespace: 'default' });
    await cluster.start();
  }
});

test('a copy that admission changes is not rewritten, also after a restart', async () => {
  await install('stamped');
  await stampCopies(cluster);
  let namespace;
  const writes = await writesDuring(cluster, async () => {
    namespace = await cluster.namespace('tenant');
    await untilCopied(namespace, 1);
  });
  const [copy] = await cluster.client.list(CSV, { namespace });
  expect(copy).toMatchObject({
    metadata: { labels: { stamped: 'yes' } },
    status: { phase: 'Succeeded' },
  });
  expect(tally(writes)).toEqual([1, 1, 1, 0]);
  expect(await writesDuring(cluster, () => cluster.restart())).toEqual([]);
});
