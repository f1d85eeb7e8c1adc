import { CSV_FINALIZER, kinds } from '@olm-ts/api';
import { USUAL_API_VERSIONS } from '@olm-ts/bundle';
import { expect, test } from 'vitest';
import { componentLabels } from '../csv/component-labels.ts';
import { planRemoval, SHAREABLE_KINDS } from './plan-removal.ts';

const [EARLY, LATE, LATER] = [1, 2, 3].map((day) => `2026-01-0${day}T00:00:00Z`);

function csv(key, { spec = {}, ...metadata } = {}) {
  const [namespace, name] = key.split('/');
  const labels = componentLabels(name.split('.')[0], namespace);
  return { metadata: { name, namespace, labels, creationTimestamp: LATE, ...metadata }, spec };
}

function object(key, { kind = 'ClusterServiceVersion', by = [key], labels, ...metadata } = {}) {
  const [namespace, name] = key.split('/');
  const owner = { 'olm.owner': name, 'olm.owner.namespace': namespace, 'olm.owner.kind': kind };
  return {
    apiVersion: 'scheduling.k8s.io/v1',
    kind: 'PriorityClass',
    metadata: {
      name: 'it',
      creationTimestamp: EARLY,
      labels: Object.assign(owner, labels, ...by.map((each) => csv(each).metadata.labels)),
      ...metadata,
    },
  };
}

const leaving = csv('a/app.v2', { spec: { replaces: 'app.v1' } });
const shared = (options) =>
  object('a/app.v2', { kind: 'Shared', by: ['a/app.v2', 'b/app.v1'], ...options });
const CRD = 'widgets.example.com';
const apiRole = {
  kind: 'ClusterRole',
  metadata: {
    name: `${CRD}-v1-view`,
    ownerReferences: [{ kind: 'CustomResourceDefinition', name: CRD }],
  },
};
const going = { deletionTimestamp: LATER };

test.each([
  ['its own object', object('a/app.v2'), [], 'take'],
  ["a neighbour's", object('a/db.v1'), [csv('a/db.v1')], 'keep'],
  ["a gone stranger's", object('a/db.v1'), [], 'keep'],
  ['what a version that is gone left', object('a/app.v0'), [], 'take'],
  ["its successor's", object('a/app.v3'), [csv('a/app.v3')], 'keep'],
  [
    'what its successor dropped',
    object('a/app.v2'),
    [csv('a/app.v3', { spec: { replaces: 'app.v2' } })],
    'take',
  ],
  ['what it took from a version that runs on', object('a/app.v2'), [csv('a/app.v1')], 'a/app.v1'],
  [
    'what it added beside a version that runs on',
    object('a/app.v2', { creationTimestamp: LATER }),
    [csv('a/app.v1')],
    'take',
  ],
  ['what it took from one that goes too', object('a/app.v2'), [csv('a/app.v1', going)], 'take'],
  [
    'its generated role',
    object('a/app.v2', { labels: { 'olm.permissions.hash': 'x' } }),
    [csv('a/app.v1')],
    'take',
  ],
  ['a Shared object, as the last owner', shared(), [csv('b/db.v1')], 'take'],
  ['a Shared object with another owner', shared(), [csv('b/app.v5')], 'keep'],
  [
    'a Shared object whose other owner has yet to be cleared up',
    shared(),
    [csv('b/app.v1', { ...going, finalizers: [CSV_FINALIZER] })],
    'keep',
  ],
  [
    'a Shared object that only an annotation claims',
    shared({
      by: [],
      annotations: { 'operatorframework.io/installed-alongside-1': 'b/db.v1' },
    }),
    [csv('b/db.v1')],
    'keep',
  ],
  [
    "a Shared object that a tenant claims with another namespace's label",
    shared(),
    [csv('c/app.v1', { labels: componentLabels('app', 'b') })],
    'take',
  ],
  [
    'what upstream OLM wrote for two installs',
    object('a/app.v2', { by: [] }),
    [csv('b/app.v1')],
    'b/app.v1',
  ],
  ['the role of an API that nobody uses', apiRole, [csv('b/db.v1')], 'take'],
  [
    'the role of an API that another requires',
    apiRole,
    [csv('b/db.v1', { spec: { customresourcedefinitions: { required: [{ name: CRD }] } } })],
    'keep',
  ],
  ['an object with no marks', { kind: 'ClusterRole', metadata: { name: 'admin' } }, [], 'keep'],
])('a removal finds %s', (_, found, others, want) => {
  const owner = { ...leaving.metadata, csv: leaving };
  const { take, relabel } = planRemoval(owner, [found], [leaving, ...others]);
  const heirs = relabel
    .filter(({ labels }) => labels['olm.owner'])
    .map(({ labels }) => `${labels['olm.owner.namespace']}/${labels['olm.owner']}`);
  expect([...take.map(() => 'take'), ...heirs]).toEqual(want === 'keep' ? [] : [want]);
});

test('a Shared object goes once every install has upgraded to a version that lacks it', () => {
  const owner = { ...leaving.metadata, csv: leaving };
  const successor = (phase) => ({
    ...csv('a/app.v3', { spec: { replaces: 'app.v2' } }),
    status: { phase },
  });
  const plan = (it, ...others) => planRemoval(owner, [it], others);
  const own = shared({ by: ['a/app.v2'] });
  expect(plan(own, successor('Succeeded')).take).toEqual([own]);
  expect(plan(shared(), successor('Succeeded'), csv('b/app.v1'))).toMatchObject({
    take: [],
    relabel: [{ labels: { 'operators.coreos.com/app.a': null } }],
  });

  const untouched = { take: [], relabel: [] };
  expect(plan(own, successor('Failed'))).toEqual(untouched);
  const annotations = { 'operatorframework.io/installed-alongside-1': 'a/app.v3' };
  expect(plan(shared({ annotations }), successor('Succeeded'))).toEqual(untouched);
});

test('a Shared object loses the label of an install that ends, but not of one that is upgraded', () => {
  const owner = { ...leaving.metadata, csv: leaving };
  const changes = (...others) => planRemoval(owner, [shared()], others).relabel;
  expect(changes(csv('b/app.v1'))).toMatchObject([
    { labels: { 'operators.coreos.com/app.a': null } },
  ]);
  expect(changes(csv('b/app.v1'), csv('a/app.v3'))).toEqual([]);
});

test('takes nothing for a CSV that was thought gone, and exists', () => {
  const owner = { namespace: 'a', name: 'app.v2' };
  expect(planRemoval(owner, [object('a/app.v2')], [leaving]).take).toEqual([]);
});

test('knows every cluster-scoped kind that a bundle may hold', () => {
  const namespaced = /Monitor$|^PrometheusRule$|^PodDisruptionBudget$|Autoscaler$/;
  const clusterScoped = [...USUAL_API_VERSIONS].filter(
    ([kind]) =>
      !(kinds[kind]?.namespaced ?? namespaced.test(kind)) && kind !== 'CustomResourceDefinition',
  );
  expect(new Map(SHAREABLE_KINDS.map(({ kind, apiVersion }) => [kind, apiVersion]))).toEqual(
    new Map(clusterScoped),
  );
});
