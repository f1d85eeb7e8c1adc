import { expect, test } from 'vitest';
import { generatedRbac } from '../plan/generated-rbac.ts';
import { fieldChanges } from './fields.ts';
import { isMadeFromCsv } from './objects.ts';
import { upgradeChanges } from './upgrade-changes.ts';

const rules = (resources, verbs = ['get']) => [{ apiGroups: [''], resources, verbs }];
const rbac = (kind, name, rest, labels) => ({
  apiVersion: 'rbac.authorization.k8s.io/v1',
  kind,
  metadata: { name, labels },
  ...rest,
});
const account = (name) => ({ kind: 'ServiceAccount', name, namespace: 'home' });
const binding = (role, subject = account('op'), kind = 'ClusterRoleBinding') =>
  rbac(kind, `${role}-${subject.name}`, {
    roleRef: { kind: 'ClusterRole', name: role },
    subjects: [subject],
  });

function release({ namespaced, cluster, pod, container, spec, manifests = [] } = {}) {
  const grant = (each) => each && [{ serviceAccountName: 'op', rules: each }];
  const template = {
    spec: { serviceAccountName: 'op', containers: [{ name: 'main', ...container }], ...pod },
  };
  const install = {
    permissions: grant(namespaced),
    clusterPermissions: grant(cluster),
    deployments: [{ name: 'app', spec: { template } }],
  };
  const csv = {
    kind: 'ClusterServiceVersion',
    metadata: { name: 'app', namespace: 'home' },
    spec: { install: { spec: install }, ...spec },
  };
  return { csv, manifests };
}

const CLUSTER = [
  rbac('ClusterRole', 'cluster-admin', { rules: rules(['*'], ['*']) }),
  rbac('ClusterRole', 'system:auth-delegator', { rules: rules(['tokenreviews'], ['create']) }),
  rbac('ClusterRole', 'monitor', {
    aggregationRule: { clusterRoleSelectors: [{ matchLabels: { to: 'monitor' } }] },
  }),
  binding('cluster-admin', account('strong')),
];
const changes = (before, after, around) =>
  upgradeChanges(release(before), release(after), {
    namespace: 'home',
    targets: ['home'],
    rbac: CLUSTER,
    ...around,
  });
const gains = ({ permissions, powers }) => [
  ...permissions.gained.map(
    ({ holder, namespaces = 'cluster', rule }) =>
      `${holder} ${namespaces} ${rule.verbs} ${rule.resources}`,
  ),
  ...powers.gained.map(({ text }) => text),
];
const pods = rules(['pods']);

test.each([
  [
    'only the new verbs and resources',
    { namespaced: pods },
    { namespaced: rules(['pods', 'secrets'], ['get', 'list']) },
    ['ServiceAccount op home list pods', 'ServiceAccount op home get,list secrets'],
  ],
  [
    'nothing that a wildcard allowed',
    { namespaced: rules(['*'], ['*']) },
    { namespaced: pods },
    [],
  ],
  [
    'a right that becomes cluster-wide',
    { namespaced: pods },
    { cluster: pods },
    ['ServiceAccount op cluster get pods'],
  ],
  ['no right that becomes namespaced', { cluster: pods }, { namespaced: pods }, []],
  [
    'what a global group extends',
    {},
    { namespaced: pods },
    ['ServiceAccount op cluster get pods', 'ServiceAccount op cluster get,list,watch namespaces'],
    { targets: 'all' },
  ],
  [
    'nothing that a global group had extended',
    { namespaced: pods },
    { cluster: pods },
    [],
    { targets: 'all' },
  ],
  [
    'a right in every target',
    {},
    { namespaced: pods },
    ['ServiceAccount op home,a,b get pods'],
    { targets: ['a', 'b'] },
  ],
  [
    "an existing role's rules",
    {},
    { manifests: [binding('cluster-admin')] },
    ['ServiceAccount op cluster * *'],
  ],
  [
    'them for a group, in one namespace',
    {},
    { manifests: [binding('cluster-admin', { kind: 'Group', name: 'all' }, 'RoleBinding')] },
    ['Group all home * *'],
  ],
  [
    'a role that cannot be read',
    {},
    { manifests: [binding('admin')] },
    ['is bound cluster-wide to ClusterRole admin, whose rules could not be read'],
    { rbacIsPartial: true },
  ],
  [
    'rules through aggregation',
    { manifests: [rbac('ClusterRole', 'own', { rules: pods })] },
    {
      manifests: [
        rbac(
          'ClusterRole',
          'own',
          { rules: pods },
          { to: 'monitor', 'rbac.authorization.k8s.io/aggregate-to-view': 'true' },
        ),
      ],
    },
    [
      'Everyone with ClusterRole view cluster get pods',
      'Everyone with ClusterRole monitor cluster get pods',
    ],
  ],
  [
    'what a shipped role aggregates',
    {},
    {
      manifests: [rbac('ClusterRole', 'own', { aggregationRule: { clusterRoleSelectors: [{}] } })],
    },
    ['ClusterRole own cluster * *', 'ClusterRole own cluster create tokenreviews'],
  ],
  [
    'a stronger account',
    {},
    { pod: { serviceAccountName: 'strong' } },
    [
      'ServiceAccount strong cluster * *',
      'runs as ServiceAccount strong, which may do more than op',
    ],
  ],
  [
    'nothing by a weaker account',
    { cluster: pods },
    { cluster: pods, pod: { serviceAccountName: 'weak' } },
    [],
  ],
  [
    'host access',
    {},
    {
      pod: { hostPID: true, volumes: [{ name: 'v', hostPath: { path: '/' } }] },
      container: { ports: [{ hostPort: 80 }], volumeMounts: [{ name: 'v' }] },
    },
    [
      "shares the host's processes (hostPID)",
      'mounts hostPath /',
      'can write to hostPath /',
      'listens on hostPort 80',
    ],
  ],
  [
    'privileges in an init container',
    { pod: { initContainers: [{ name: 'i' }] } },
    {
      pod: {
        initContainers: [
          {
            name: 'i',
            securityContext: {
              privileged: true,
              runAsUser: 0,
              capabilities: { add: ['SYS_ADMIN'] },
            },
          },
        ],
      },
    },
    ['is privileged', 'has capability SYS_ADMIN', 'runs as root'],
  ],
  [
    'root, once nothing forbids it',
    { pod: { securityContext: { runAsNonRoot: true } } },
    {},
    ['may run as root'],
  ],
  [
    'nothing by giving root up',
    { container: { securityContext: { runAsUser: 0 } } },
    { container: { securityContext: { runAsUser: 7 } } },
    [],
  ],
  [
    'an APIService',
    {},
    {
      spec: {
        apiservicedefinitions: { owned: [{ group: 'g', version: 'v1', deploymentName: 'app' }] },
      },
    },
    ['ServiceAccount op cluster create tokenreviews', 'answers every request to that API'],
  ],
])('gains %s', (_, before, after, expected, around) => {
  const found = changes(before, after, around);
  expect(gains(found)).toEqual(expected);
});

test("does not credit the new version with the old one's generated bindings", () => {
  const live = generatedRbac(release({ cluster: pods }).csv);
  expect(changes({ cluster: pods }, {}, { rbac: live }).permissions.lost).toHaveLength(1);
});

test('takes no binding for a generated one because of its name and labels', () => {
  const { csv } = release({ cluster: pods });
  const [, , generated] = generatedRbac(csv);
  const disguised = { ...generated, roleRef: { ...generated.roleRef, name: 'cluster-admin' } };
  expect([generated, disguised].map(isMadeFromCsv(csv))).toEqual([true, false]);
});

test("names a Secret's changed keys, and none of its values", () => {
  const secret = (value) => ({
    manifests: [
      {
        apiVersion: 'v1',
        kind: 'Secret',
        metadata: { name: 's', annotations: { copy: value } },
        data: { key: value },
      },
    ],
  });
  const all = [
    changes(secret('one!'), secret('two!')),
    changes({}, secret('two!')),
    changes(secret('one!'), {}),
  ];
  expect(all[0].objects[0].fields.map(({ path }) => path)).toContain('data.key');
  expect(JSON.stringify(all)).not.toContain('!');
});

test.each([
  [['a', 'c'], ['a', 'b', 'c'], [{ path: '[1]', after: 'b' }]],
  [
    [{ name: 'a' }, { name: 'b' }],
    [{ name: 'b' }, { name: 'a' }],
    [{ path: '[*].name', before: ['a', 'b'], after: ['b', 'a'] }],
  ],
  [{ 'a.b': 1 }, { 'a.b': '1' }, [{ path: '["a.b"]', before: 1, after: '1' }]],
])('compares %j with %j', (before, after, expected) => {
  expect(fieldChanges(before, after)).toEqual(expected);
});
