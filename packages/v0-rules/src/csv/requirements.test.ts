import { ownerReferenceTo } from '@olm-ts/api';
import { lineageOf } from '@olm-ts/installer';
import { appCsv, owning, viewOf } from '@olm-ts/testing/cluster-views';
import { expect, test } from 'vitest';
import { checkRequirements } from './requirements.ts';

const OLD = appCsv('app.v0');
const check = (options, objects, rest = {}) => {
  const source = appCsv('app.v1', { replaces: 'app.v0', ...options });
  return checkRequirements(source, lineageOf(source, [OLD]), viewOf(objects, rest));
};
const holding = (...types) => ({ conditions: types.map((type) => ({ type, status: 'True' })) });

function crd({
  served = true,
  status = holding('Established', 'NamesAccepted'),
  alongside = [],
} = {}) {
  const annotations = Object.fromEntries(
    alongside.map((name) => [`operatorframework.io/installed-alongside-${name}`, `ns/${name}`]),
  );
  const metadata = { name: 'widgets.example.test', annotations };
  return {
    kind: 'CustomResourceDefinition',
    metadata,
    spec: { versions: [{ name: 'v1', served }] },
    status,
  };
}

test.each([
  ['absent', [], 'NotPresent'],
  ['established', [crd()], 'Present'],
  ['not served', [crd({ served: false })], 'NotPresent'],
  ['not established', [crd({ status: holding('NamesAccepted') })], 'PresentNotAvailable'],
  ["still the predecessor's", [crd({ alongside: ['app.v0'] })], 'PresentNotSatisfied'],
  ['upgraded', [crd({ alongside: ['app.v0', 'app.v1'] })], 'Present'],
  ["a stranger's", [crd({ alongside: ['other.v1'] })], 'Present'],
])('an owned CRD that is %s', (_name, objects, status) => {
  expect(check(owning(), objects)).toMatchObject([{ status }]);
});

test('entries come in the order of OLM v0', () => {
  const api = (group) => ({ group, version: 'v1', kind: 'K', deploymentName: 'app' });
  const described = (name) => ({ name, version: 'v1', kind: 'K' });
  const options = {
    minKubeVersion: '1.0.0',
    customresourcedefinitions: {
      owned: [described('b'), described('b')],
      required: [described('a')],
    },
    apiservicedefinitions: { owned: [api('own')], required: [api('up'), api('down')] },
    nativeAPIs: [api('native')],
    strategy: { permissions: [{ serviceAccountName: 'account', rules: [] }] },
  };
  const available = {
    kind: 'APIService',
    metadata: { name: 'v1.up' },
    status: holding('Available'),
  };
  const entries = check(options, [available], { serverVersion: 'v1.30.0', serves: () => true });
  expect(entries.map(({ name, status }) => `${name} ${status}`)).toEqual([
    'app.v1 Present',
    'a NotPresent',
    'b NotPresent',
    'v1.up Present',
    'v1.down NotPresent',
    'v1.own DeploymentFound',
    'v1.native Present',
    'account NotPresent',
  ]);
});

const rules = [{ resources: ['pods'], apiGroups: [''], verbs: ['get'] }];
const permission = [{ serviceAccountName: 'app', rules }];
const account = (...owners) => ({
  kind: 'ServiceAccount',
  metadata: { name: 'app', namespace: 'ns', ownerReferences: owners.map(ownerReferenceTo) },
});

test('an account lists each rule, and a RoleBinding does not meet a cluster rule', () => {
  const binding = {
    metadata: { namespace: 'ns' },
    roleRef: {},
    subjects: [{ kind: 'ServiceAccount', name: 'app' }],
  };
  const rbac = { bindings: (namespace) => (namespace ? [binding] : []), rules: () => rules };
  const strategy = { permissions: permission, clusterPermissions: permission };
  const json = '{"verbs":["get"],"apiGroups":[""],"resources":["pods"]}';
  expect(check({ strategy }, [account()], { rbac })).toMatchObject([
    {
      status: 'PresentNotSatisfied',
      dependents: [
        { status: 'NotSatisfied', message: `cluster rule:${json}` },
        { status: 'Satisfied', message: `namespaced rule:${json}` },
      ],
    },
  ]);
});

test.each([
  [[OLD], 'PresentNotSatisfied'],
  [[OLD, appCsv('app.v1')], 'Present'],
])("another CSV's account counts only if it is shared: %#", (owners, status) => {
  const strategy = { permissions: [{ serviceAccountName: 'app', rules: [] }] };
  expect(check({ strategy }, [account(...owners)])).toMatchObject([{ status }]);
});
