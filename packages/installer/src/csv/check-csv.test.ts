import { appCsv, owning, webhook } from '@olm-ts/testing/cluster-views';
import { expect, test } from 'vitest';
import { checkCsv } from './check-csv.ts';

const ruled = (rule) => ({
  strategy: { permissions: [{ serviceAccountName: 'app', rules: [rule] }] },
});
const hooked = (...webhookdefinitions) => ({ webhookdefinitions });
const watching = (group, ...resources) =>
  hooked(webhook({ rules: [{ apiGroups: [group], resources }] }));
const converting = (conversionCRDs, type = 'AllNamespaces') => ({
  ...owning(),
  ...hooked(webhook({ type: 'ConversionWebhook', conversionCRDs })),
  installModes: [{ type, supported: true }],
});
const ADMISSION = 'admissionregistration.k8s.io';
const [STRATEGY, WEBHOOK, FAILED] = [
  'InvalidInstallStrategy',
  'InvalidWebhookDescription',
  'InstallComponentFailed',
];

// prettier-ignore
test.each([
  [{ install: { strategy: 'helm' } }, STRATEGY, 'strategy "helm"'],
  [ruled({ verbs: [] }), STRATEGY, 'has no verbs'],
  [ruled({ verbs: ['get'], resources: ['pods'], nonResourceURLs: ['/'] }), STRATEGY, 'mixes'],
  [{ pod: { containers: null } }, STRATEGY, 'has no containers'],
  [{ container: { env: { A: '1' } } }, STRATEGY, 'env in deployment app must be a list'],
  [{ pod: { volumes: [null] } }, STRATEGY, 'volumes in deployment app must be a list'],
  [hooked(webhook(), webhook()), WEBHOOK, 'repeated WebhookDescription name check.example.test'],
  [hooked(webhook({ deploymentName: 'typo' })), WEBHOOK, 'names deployment "typo"'],
  [watching('*', 'pods'), WEBHOOK, 'all groups'],
  [watching('operators.coreos.com', 'subscriptions'), WEBHOOK, 'the OLM group'],
  [watching(ADMISSION, '*/*'), WEBHOOK, 'MutatingWebhookConfiguration'],
  [watching(ADMISSION, 'validatingwebhookconfigurations'), WEBHOOK, 'MutatingWebhookConfiguration'],
  [converting(['widgets.example.test'], 'OwnNamespace'), FAILED, 'only AllNamespaces'],
  [converting([]), FAILED, 'at least one CRD'],
  [converting(['others.example.test']), FAILED, 'does not own CRD others.example.test'],
  [{ minKubeVersion: '1.31.1' }, 'RequirementsNotMet', '(1.31.1) > server version (1.31.0)'],
  [{ minKubeVersion: '1.25' }, 'RequirementsNotMet', 'not a full version'],
])('refuses %j', (options, reason, words) => {
  expect(checkCsv(appCsv('app.v1', options), { serverVersion: 'v1.31.0-gke.100' })).toMatchObject([
 { reason, message: expect.stringContaining(words) },
  ]);
});

test.each([
  [{ install: { strategy: 'deployment' } }],
  [watching(ADMISSION, 'validatingadmissionpolicies')],
  [converting(['widgets.example.test'])],
  [{ minKubeVersion: 'v1.31.0' }],
])('accepts %j', (options) => {
  expect(checkCsv(appCsv('app.v1', options), { serverVersion: 'v1.31.0-gke.100' })).toEqual([]);
});

test.each([
  [{ replicas: [{ deployment: 'typo', count: 1 }] }, 'replicas names deployment "typo"'],
  [{ args: [{ deployment: 'app', values: [] }] }, 'Set container to one of: proxy, manager.'],
  [{ args: [{ deployment: 'app', container: 'typo', values: [] }] }, 'Set container to one of'],
])('refuses the override %j', (config, words) => {
  const source = appCsv('app.v1', {
    pod: { containers: [{ name: 'proxy' }, { name: 'manager' }] },
  });
  expect(checkCsv(source, { config })).toEqual([
    { reason: FAILED, message: expect.stringContaining(words) },
  ]);
});

test("a forbidden webhook rule has exactly OLM v0's message, and its remedy apart", () => {
  expect(checkCsv(appCsv('app.v1', watching('*', 'pods')))).toEqual([
    {
      reason: WEBHOOK,
      message: 'webhook rules cannot include all groups',
      remedy: 'Narrow the rules of webhook check.example.test.',
    },
  ]);
});
