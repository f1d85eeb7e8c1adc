import { appCsv, webhook } from '@olm-ts/testing/cluster-views';
import { expect, test } from 'vitest';
import { serviceNameOf } from '../render/serving.ts';
import { csvObjects } from './csv-objects.ts';

const names = (source) =>
  csvObjects(source).map(({ kind, metadata }) => `${kind} ${metadata.name}`);
const find = (objects, kind) => objects.find((object) => object.kind === kind);
const CONDITION = ['OperatorCondition app.v1', 'Role app.v1', 'RoleBinding app.v1'];
const SERVING = [
  'Secret app-service-cert',
  'Service app-service',
  'Role app-service-cert',
  'RoleBinding app-service-cert',
];
const api = { group: 'example.test', version: 'v1', kind: 'Gauge', deploymentName: 'app' };

test('a webhook gets a certificate, and the right to delegate authentication', () => {
  expect(names(appCsv('app.v1', { webhookdefinitions: [webhook()] }))).toEqual([
    ...SERVING,
    'ClusterRoleBinding app-service-system:auth-delegator',
    'RoleBinding app-service-auth-reader',
    'Deployment app',
    expect.stringMatching(/^ValidatingWebhookConfiguration check\.example\.test-\w+$/),
    ...CONDITION,
  ]);
});

test('an owned APIService gets that right, and a required one gets nothing', () => {
  const apiservicedefinitions = { owned: [api], required: [{ ...api, group: 'other.test' }] };
  expect(names(appCsv('app.v1', { apiservicedefinitions }))).toEqual([
    ...SERVING,
    'ClusterRoleBinding app-service-system:auth-delegator',
    'RoleBinding app-service-auth-reader',
    'Deployment app',
    'APIService v1.example.test',
    ...CONDITION,
  ]);
});

test('the Service has each port once', () => {
  const webhookdefinitions = [
    webhook({ generateName: 'a', targetPort: 9443 }),
    webhook({ generateName: 'b', containerPort: 443 }),
    webhook({ generateName: 'c', containerPort: 8443 }),
  ];
  expect(find(csvObjects(appCsv('app.v1', { webhookdefinitions })), 'Service').spec.ports).toEqual([
    { name: '443', port: 443, targetPort: 9443 },
    { name: '8443', port: 8443, targetPort: 8443 },
  ]);
});

const selector = { matchLabels: { team: 'a' } };
test.each([
  [{ targetNamespaces: ['a'], selector }, { matchLabels: { 'olm.operatorgroup.uid/1': '' } }],
  [{ selector }, selector],
  [{}, {}],
])('a webhook under group %j', (spec, want) => {
  const group = { metadata: { uid: '1' }, spec };
  const objects = csvObjects(appCsv('app.v1', { webhookdefinitions: [webhook()] }), { group });
  expect(find(objects, 'ValidatingWebhookConfiguration').webhooks[0].namespaceSelector).toEqual(
    want,
  );
});

test.each([
  ['app', /^app-service$/],
  ['my.app', /^my-app-service$/],
  ['3scale', /^olm-3scale-service$/],
  ['a'.repeat(63), /^a+-\w{13}$/],
])('the Service of Deployment %s has a legal name', (deployment, pattern) => {
  expect(serviceNameOf(deployment)).toMatch(pattern);
  expect(serviceNameOf(deployment).length).toBeLessThanOrEqual(63);
});
