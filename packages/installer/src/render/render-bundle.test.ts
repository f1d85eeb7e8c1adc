import { appCsv, viewOf, webhook } from '@olm-ts/testing/cluster-views';
import { expect, test } from 'vitest';
import { belongsTo } from '../owner.ts';
import { mayAdopt, planComponents, renderComponents } from './components.ts';
import { renderBundle } from './render-bundle.ts';

const owner = {
  apiVersion: 'example.test/v1',
  kind: 'Extension',
  name: 'app',
  namespace: 'tools',
  uid: 'uid-extension',
};
const rules = [{ apiGroups: [''], resources: ['pods'], verbs: ['get'] }];
const api = { group: 'example.test', version: 'v1', kind: 'Gauge', deploymentName: 'app' };
const bundle = {
  csv: appCsv('app.v1', {
    metadata: { namespace: 'placeholder' },
    strategy: { permissions: [{ serviceAccountName: 'app', rules }] },
    webhookdefinitions: [webhook()],
    apiservicedefinitions: { owned: [api] },
  }),
  manifests: [{ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'settings' } }],
};
const { objects, install } = renderBundle(bundle, owner);
const components = renderComponents(install);
const kindsOf = (list) => list.map(({ kind }) => kind).join(' ');
const find = (kind) => [...objects, ...components].find((object) => object.kind === kind);

test('an owner that is no CSV gets all that the operator needs, marked as its own', () => {
  expect(kindsOf(objects)).toBe('ConfigMap ServiceAccount ClusterRole ClusterRoleBinding');
  expect(kindsOf(components)).toBe(
    'Secret Service Role RoleBinding ClusterRoleBinding RoleBinding Deployment ' +
      'ValidatingWebhookConfiguration APIService',
  );
  const marked = [find('ClusterRole'), find('ClusterRoleBinding'), ...components];
  expect(marked.filter((object) => !belongsTo(object, owner))).toEqual([]);
  expect(find('Deployment').metadata).toMatchObject({
    namespace: 'tools',
    ownerReferences: [{ kind: 'Extension', name: 'app', uid: 'uid-extension' }],
  });
  expect(JSON.stringify([objects, components])).not.toMatch(
    /ClusterServiceVersion|OPERATOR_CONDITION|placeholder|uid-app/,
  );
});

test('it watches all namespaces with no OperatorGroup', () => {
  expect(find('Deployment').spec.template.metadata.annotations['olm.targetNamespaces']).toBe('');
  expect(find('ClusterRole').rules.flatMap(({ resources }) => resources)).toEqual([
    'pods',
    'namespaces',
  ]);
  expect(find('ValidatingWebhookConfiguration').webhooks[0].namespaceSelector).toEqual({});
});

test('it knows its objects again, and drops the webhook that a later version lacks', () => {
  const labelledFor = ({ kind }) => components.filter((object) => object.kind === kind);
  const view = viewOf(components, { labelledFor });
  expect(planComponents(install, view)).toMatchObject({
    workloads: [{ drift: 'none' }],
    leftovers: [],
  });

  const later = {
    csv: appCsv('app.v2', { apiservicedefinitions: { owned: [api] } }),
    manifests: [],
  };
  const upgrade = renderBundle(later, owner, { predecessors: [install] }).install;
  const { leftovers } = planComponents(upgrade, view);
  expect(kindsOf(leftovers.map(({ live }) => live))).toBe('ValidatingWebhookConfiguration');
});

test.each([
  ['a rival', { ...owner, name: 'other' }],
  ['a namesake of another kind', { ...owner, kind: 'ClusterServiceVersion' }],
])('its Deployment is not taken by %s', (_name, other) => {
  const stranger = renderBundle(bundle, other, { rivals: [owner] }).install;
  expect(mayAdopt(stranger, find('Deployment'))).toBe(false);
});
