import { kinds, resourceType, typeMeta } from '@olm-ts/api';
import { belongsTo } from '@olm-ts/installer';
import { connect, installCrds, OwnedByAnotherError } from '@olm-ts/kube';
import { startSandbox } from '@olm-ts/sandbox';
import { afterAll, beforeAll, expect, onTestFinished, test, vi } from 'vitest';
import { applyObjects, checkObjects, rehearseObjects, removeObjects } from './index.ts';

const ADDON = resourceType('applier.test/v1', 'Addon', 'Cluster');
const READS = { apiGroups: [''], resources: ['pods'], verbs: ['get'] };
const signal = new AbortController().signal;
const namespace = 'default';

function crd(kind, scope) {
  const plural = `${kind.toLowerCase()}s`;
  const schema = { openAPIV3Schema: { type: 'object' } };
  const versions = [{ name: 'v1', served: true, storage: true, schema }];
  return {
    ...typeMeta(kinds.CustomResourceDefinition),
    metadata: { name: `${plural}.applier.test` },
    spec: { group: 'applier.test', scope, names: { kind, plural }, versions },
  };
}
const named = (type, name, rest = {}) => ({ ...typeMeta(type), metadata: { name }, ...rest });

let sandbox, client, writer;
beforeAll(async () => {
  sandbox = await startSandbox({ simulateWorkloads: false });
  client = await connect({ kubeconfig: sandbox.kubeconfig });
  await installCrds(client, [crd('Addon', 'Cluster')]);
  const api = { kind: 'Addon', shortName: 'Addon', exists: () => true, readPredecessor() {} };
  writer = { client, installer: client, api, signal };
});
afterAll(async () => {
  client?.close();
  await sandbox?.stop();
});

/** The objects of a cluster-scoped owner, on a cluster that has none of OLM's kinds. */
async function addon(name, objects) {
  const { metadata } = await client.apply(named(ADDON, name));
  const csv = {
    ...named(kinds.ClusterServiceVersion, `${name}.v1.0.0`),
    spec: { install: { strategy: 'deployment', spec: { deployments: [] } } },
  };
  const owner = { ...typeMeta(ADDON), name, namespace, uid: metadata.uid, csv };
  return { namespace, owners: [owner], objects: objects.map((object) => ({ object, owner })) };
}

async function apply(set) {
  const outcomes = [];
  await applyObjects(writer, set, ({ object }, outcome) =>
    outcomes.push(`${object.kind} ${outcome}`),
  );
  return outcomes;
}

async function remove({ owners: [owner] }) {
  const decide = (found) => ({ take: found.filter((it) => belongsTo(it, owner)), relabel: [] });
  const taken = await removeObjects(writer, { owner, staying: [], decide });
  return taken.map(({ metadata }) => metadata.name);
}

test('checks, rehearses, writes and removes for an owner that is no CSV', async () => {
  const WIDGET = resourceType('applier.test/v1', 'Widget', 'Namespaced');
  const set = await addon('a', [
    named(WIDGET, 'sample'),
    named(kinds.ClusterRole, 'a-reader'),
    named(kinds.ConfigMap, 'settings'),
    crd('Widget', 'Namespaced'),
  ]);
  const get = (type, name) => client.get(type, { name, namespace });
  expect(await checkObjects(client, set, { signal })).toEqual({ refusals: [], warnings: [] });
  expect(await rehearseObjects(writer, set)).toEqual([]);
  expect(await get(kinds.ConfigMap, 'settings')).toBeUndefined();

  expect((await apply(set))[0]).toBe('CustomResourceDefinition created');
  await vi.waitFor(async () => expect(await apply(set)).toContain('Widget unchanged'), 20_000);
  expect((await apply(set)).filter((each) => !each.endsWith('unchanged'))).toEqual([]);
  expect((await get(kinds.ConfigMap, 'settings')).metadata.ownerReferences).toMatchObject([
    { kind: 'Addon', name: 'a', uid: set.owners[0].uid },
  ]);

  expect(await remove(set)).toEqual(['a-reader']);
  expect((await get(WIDGET, 'sample')).metadata.ownerReferences).toBeUndefined();
});

test('an object that two owners ship is marked as shared, and is neither one’s to take', async () => {
  const role = named(kinds.ClusterRole, 'common');
  const [first, second] = [await addon('b', [role]), await addon('c', [role])];
  await apply(first);
  await apply(second);
  const { metadata } = await client.get(kinds.ClusterRole, role.metadata);
  expect(metadata.labels['olm.owner.kind']).toBe('Shared');
  expect(await remove(second)).toEqual([]);
});

test.each([
  ['empty', 'clusterrole-aggregation-controller', undefined, 'ClusterRole updated'],
  ['filled', 'clusterrole-aggregation-controller', [READS], 'ClusterRole updated'],
  ['theirs', 'kubectl', [READS], 'refused'],
])('a bare aggregated role, %s, that %s wrote', async (name, fieldManager, rules, want) => {
  await client.apply(named(kinds.ClusterRole, name, { rules }), { fieldManager });
  const aggregationRule = { clusterRoleSelectors: [{ matchLabels: { to: name } }] };
  const set = await addon(name, [named(kinds.ClusterRole, name, { aggregationRule })]);
  const outcomes = await apply(set).catch((error) => {
    expect(error).toBeInstanceOf(OwnedByAnotherError);
    return ['refused'];
  });
  expect(outcomes).toEqual([want]);
});

test('a removal takes the aggregated role that Kubernetes writes back', async () => {
  const name = 'late';
  const part = { name: 'late-part', labels: { to: name } };
  await client.create({ ...typeMeta(kinds.ClusterRole), metadata: part, rules: [READS] });
  const aggregationRule = { clusterRoleSelectors: [{ matchLabels: part.labels }] };
  const set = await addon(name, [named(kinds.ClusterRole, name, { aggregationRule })]);
  await apply(set);
  const live = () => client.get(kinds.ClusterRole, { name });
  await expect.poll(async () => (await live()).rules).toEqual([READS]);

  const deleteNow = client.delete.bind(client);
  const spy = vi.spyOn(client, 'delete').mockImplementationOnce(async (...call) => {
    await deleteNow(...call);
    const fieldManager = 'clusterrole-aggregation-controller';
    await client.apply(named(kinds.ClusterRole, name, { rules: [READS] }), { fieldManager });
  });
  onTestFinished(() => spy.mockRestore());
  expect(await remove(set)).toEqual([name]);
  expect(await live()).toBeUndefined();
});

test('a kind that is not served is refused, or skipped if it is optional', async () => {
  const set = await addon('d', [named(resourceType('absent.test/v1', 'Gauge', 'Namespaced'), 'x')]);
  const { refusals } = await checkObjects(client, set, { signal });
  expect(refusals.map(({ reason }) => reason)).toEqual(['MissingApi']);
  const optional = { ...set, objects: set.objects.map((each) => ({ ...each, optional: true })) };
  expect((await checkObjects(client, optional, { signal })).refusals).toEqual([]);
  expect(await apply(optional)).toEqual(['Gauge skipped']);
});
