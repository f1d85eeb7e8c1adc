import { kinds, typeMeta } from '@olm-ts/api';
import { csv, READ_CONFIG_MAPS } from '@olm-ts/testing/objects';
import { expect, test } from 'vitest';
import { generatedRbac } from './generated-rbac.ts';
import { describeRights, installerRights, rightsBeyond } from './installer-rights.ts';

const shipped = (kind, fields) => ({
  ...typeMeta(kinds[kind]),
  metadata: { name: 'x' },
  ...fields,
});
const converter = {
  type: 'ConversionWebhook',
  generateName: 'c',
  deploymentName: 'app',
  conversionCRDs: ['widgets.a.test'],
};
const widgets = { owned: [{ name: 'widgets.a.test', kind: 'Widget', version: 'v1' }] };

function rightsFor({ targets = ['demo'], manifests = [], ...options }) {
  const own = csv('app', '1.0.0', { namespace: 'demo', permissions: READ_CONFIG_MAPS, ...options });
  const objects = [own, ...generatedRbac(own), ...manifests].map((object) => ({
    object,
    type: kinds[object.kind],
  }));
  return installerRights({ namespace: 'demo', targets, csvs: [own], objects });
}

test('an operator for its own namespace needs nothing elsewhere', () => {
  expect(describeRights(rightsFor({}))).toBe(
    'In demo: get on configmaps; create, delete, get, patch, update on serviceaccounts; ' +
      'create, delete, get, patch, update on deployments of apps; ' +
      'create on clusterserviceversions of operators.coreos.com; ' +
      'create, delete, get, patch, update on rolebindings, roles of rbac.authorization.k8s.io.',
  );
});

test.each([
  ['another target', { targets: ['other'] }, /In other: get on configmaps;.*rolebindings, roles/],
  [
    'all namespaces',
    { targets: 'all' },
    /^Cluster-wide: get on configmaps; get, list, watch on namespaces/,
  ],
  [
    'a converter',
    { webhookdefinitions: [converter], customresourcedefinitions: widgets },
    /named widgets.a.test.*secrets/,
  ],
  [
    'a role of others',
    { manifests: [shipped('RoleBinding', { roleRef: { kind: 'ClusterRole', name: 'view' } })] },
    /^In demo:.* bind on clusterroles of \S+ named view/,
  ],
  [
    'an aggregating role',
    { manifests: [shipped('ClusterRole', { aggregationRule: {} })] },
    /escalate/,
  ],
])('one with %s needs more', (_, options, pattern) => {
  expect(describeRights(rightsFor(options))).toMatch(pattern);
});

test('what is held is not missing', () => {
  const held = [
    { apiGroups: ['*'], resources: ['*'], verbs: ['get', 'create', 'update', 'patch'] },
  ];
  const missing = rightsBeyond(rightsFor({}), () => held);
  expect(new Set(missing.get('demo').flatMap(({ verbs }) => verbs))).toEqual(new Set(['delete']));
});
