import { expect, test } from 'vitest';
import { checkHandBack, csvToTakeOver, watchedBy } from './conversion-checks.ts';
import { editedDeployments } from './hand-over.ts';
import { clusterCatalogFor, extensionFor, subscriptionFor } from './translate.ts';

const metadata = { name: 'app', namespace: 'ops' };
const running = {
  name: 'app',
  version: '1.2.0',
  watchNamespace: '',
  catalog: 'hub',
  defaultChannel: 'stable',
};

test.each([
  [{}, {}, { channels: ['stable'] }],
  [{ channel: 'fast', version: '^1.1' }, {}, { channels: ['fast'], version: '^1.1' }],
  [{ installPlanApproval: 'Manual' }, {}, { channels: ['stable'], version: '1.2.0' }],
  [{ version: '1.0 - 1.4' }, {}, { channels: ['stable'], version: '1.2.0' }],
  [{}, { defaultChannel: undefined }, { version: '1.2.0' }],
  [{}, { heldBy: 'it says so' }, { channels: ['stable'], version: '1.2.0' }],
])('an extension upgrades no further than its Subscription %j %j', (spec, setting, expected) => {
  const subscription = { metadata, spec: { name: 'app', ...spec } };
  const { request } = extensionFor(subscription, { ...running, ...setting });
  const { packageName, selector, ...chosen } = request.spec.source.catalog;
  expect(chosen).toEqual(expected);
});

test('the account, the target, the configuration and the policy go along, and come back', () => {
  const upgradePolicy = { onFailure: 'Rollback' };
  const config = { nodeSelector: { disk: 'fast' } };
  const subscription = {
    metadata,
    spec: { name: 'app', upgradePolicy, config: { ...config, selector: {} } },
  };
  const group = { metadata, spec: { serviceAccountName: 'installer' } };
  const { request } = extensionFor(subscription, { ...running, watchNamespace: 'team', group });
  expect(request.spec).toMatchObject({ serviceAccount: { name: 'installer' }, upgradePolicy });
  expect(request.spec.config.inline).toEqual({ watchNamespace: 'team', deploymentConfig: config });
  const back = subscriptionFor(request, { bundle: running, source: metadata });
  expect(back.request.spec).toMatchObject({ channel: 'stable', upgradePolicy, config });
});

test.each([
  [{ version: '>=1.1, <2' }, ['stable'], { version: '>=1.1 <2', channel: 'stable' }],
  [{ version: '>=1, !=1.3.0' }, [], { version: '1.2.0' }],
  [{ channels: ['a', 'b'] }, ['stable', 'b'], { channel: 'b' }],
  [{ channels: ['a'] }, undefined, { channel: 'a' }],
])('a Subscription for %j, listed in %j', (catalog, listedIn, expected) => {
  const extension = { metadata, spec: { source: { catalog } } };
  const { request } = subscriptionFor(extension, { bundle: running, source: metadata, listedIn });
  expect({ version: request.spec.version, channel: request.spec.channel }).toEqual(expected);
});

test('a new ClusterCatalog ranks below the others', () => {
  const updateStrategy = { registryPoll: { interval: '90s' } };
  const source = { spec: { image: 'a.test/b:c', priority: 5, updateStrategy } };
  expect(clusterCatalogFor(source, 'b', [{ spec: {} }]).spec).toEqual({
    source: { type: 'Image', image: { ref: 'a.test/b:c', pollIntervalMinutes: 2 } },
    priority: -1,
  });
});

function csv(container, phase = 'Succeeded') {
  const template = { spec: { containers: [{ name: 'manager', ...container }] } };
  const deployments = [{ name: 'app', spec: { template } }];
  return { metadata, spec: { install: { spec: { deployments } } }, status: { phase } };
}

test.each([
  [{ ports: [{ containerPort: 1, protocol: 'TCP' }] }, { ports: [{ containerPort: 1 }] }, []],
  [{ resources: { limits: { cpu: '500m' } } }, { resources: { limits: { cpu: 0.5 } } }, []],
  [{ resources: {}, args: [] }, {}, []],
  [{ args: ['-v'] }, {}, ['app']],
  [{}, { args: ['-v'] }, ['app']],
])('a CSV with %j, for a bundle with %j, has edits to %j', (live, shipped, edited) => {
  expect(editedDeployments(csv(live), csv(shipped))).toEqual(edited);
});

test('only one running CSV that serves one namespace or all is taken over', () => {
  expect(() => csvToTakeOver([csv({}, 'Installing')], [])).toThrow(/is Installing/);
  expect(() => csvToTakeOver([csv({}), csv({})], [])).toThrow(/both installed/);
  const annotations = { 'olm.targetNamespaces': 'a,b' };
  expect(() => watchedBy({ metadata: { ...metadata, annotations } })).toThrow(/one or all/);
});

test.each([
  [{}, 'team', /serves all namespaces, but OperatorGroup ops\/app serves team/],
  [{ serviceAccount: { name: 'installer' } }, '', /spec.serviceAccountName/],
])('an operator is not handed to a group that changes its reach: %j', (spec, targets, cause) => {
  const extension = { spec, status: { install: { bundle: running } } };
  const record = { current: { ...running, config: {} }, previous: [] };
  const admission = {
    ok: true,
    group: { metadata },
    annotations: { 'olm.targetNamespaces': targets },
  };
  expect(() => checkHandBack(extension, record, { admission, csvs: [] })).toThrow(cause);
});
