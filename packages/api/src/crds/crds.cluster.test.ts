import { startSandbox } from '@olm-ts/sandbox';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { kinds, typeMeta } from '../kinds.ts';
import { olmCrds } from './index.ts';

let sandbox;
beforeAll(async () => {
  sandbox = await startSandbox({ crds: olmCrds(), controllerManager: false });
});
afterAll(() => sandbox?.stop());

const stored = (type, spec) =>
  sandbox.client.apply(
    { ...typeMeta(type), metadata: { name: 'test', namespace: 'default' }, spec },
    { dryRun: true },
  );
const SUBSCRIPTION = { name: 'app', source: 'catalog', sourceNamespace: 'olm' };

test('all eight fit the annotation of a client-side apply with room to spare', () => {
  const sizes = olmCrds().map((crd) => JSON.stringify(crd).length);
  expect(sizes).toHaveLength(8);
  expect(Math.max(...sizes)).toBeLessThan(262_144 / 4);
});

test('a CSV keeps pod fields that no release knows yet, and gets the default port', async () => {
  const template = { spec: { containers: [{ name: 'manager', futureField: { a: 1 } }] } };
  const install = {
    strategy: 'deployment',
    spec: { deployments: [{ name: 'app', spec: { selector: {}, template } }] },
  };
  const webhook = {
    type: 'ConversionWebhook',
    generateName: 'a',
    sideEffects: 'None',
    admissionReviewVersions: ['v1'],
    targetPort: 'https',
  };
  const { spec } = await stored(kinds.ClusterServiceVersion, {
    displayName: 'App',
    install,
    webhookdefinitions: [webhook],
  });
  expect(spec.install).toEqual(install);
  expect(spec.webhookdefinitions).toEqual([{ ...webhook, containerPort: 443 }]);
});

test('an OperatorGroup gets the default upgrade strategy, even without a spec', async () => {
  expect((await stored(kinds.OperatorGroup, undefined)).spec).toEqual({
    upgradeStrategy: 'Default',
  });
});

test.each([
  {
    type: kinds.Subscription,
    spec: { ...SUBSCRIPTION, deletionPolicy: 'Purge' },
    says: /spec.deletionPolicy.*"Orphan", "Uninstall"/,
  },
  {
    type: kinds.Subscription,
    spec: { ...SUBSCRIPTION, config: { replicas: [{ deployment: 'a', count: -1 }] } },
    says: /replicas\[0\].count/,
  },
  { type: kinds.Subscription, spec: { name: 'app' }, says: /spec.source: Required/ },
  {
    type: kinds.OLMConfig,
    spec: { features: { copiedCSVDetail: 'Full' } },
    says: /copiedCSVDetail.*"Auto", "Console", "Minimal"/,
  },
])('the API server refuses a bad value: $says', async ({ type, spec, says }) => {
  await expect(stored(type, spec)).rejects.toThrow(says);
});
