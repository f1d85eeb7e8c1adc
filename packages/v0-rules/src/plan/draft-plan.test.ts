import { bundleObjects } from '@olm-ts/installer';
import { expect, test } from 'vitest';
import { draftPlan, recordOf } from './draft-plan.ts';
import { loadSteps, storedBundleOf } from './steps.ts';

const rules = [{ apiGroups: [''], resources: ['pods'], verbs: ['get'] }];
const permissions = [{ serviceAccountName: 'app', rules }];
const secret = {
  apiVersion: 'v1',
  kind: 'Secret',
  metadata: { name: 'token', uid: 'exported' },
  stringData: { key: 'hunter2' },
};
const bundle = {
  package: 'app',
  properties: [],
  manifests: [secret],
  csv: {
    apiVersion: 'operators.coreos.com/v1alpha1',
    kind: 'ClusterServiceVersion',
    metadata: { name: 'app.v2', namespace: 'placeholder' },
    spec: {
      replaces: 'app.v0',
      install: { spec: { deployments: [], permissions, clusterPermissions: permissions } },
    },
  },
};
const stored = { namespace: 'olm', name: 'chunk' };
const properties = [{ type: 'from-catalog', value: 1 }];

function draft(selection = {}, generation = 1) {
  const catalog = { name: 'catalog', namespace: 'olm' };
  const selections = [
    {
      name: 'app.v2',
      package: 'app',
      channel: 'stable',
      catalog,
      entry: { properties },
      subscriptions: ['mine'],
      ...selection,
    },
  ];
  const subscriptions = [{ metadata: { name: 'mine', uid: '1' }, spec: {} }];
  return draftPlan(
    { namespace: 'test', subscriptions, selections, manual: false },
    [{ bundle, stored }],
    generation,
  );
}

test('a plan lists the CSV, the manifests and the generated RBAC, and holds no secret', () => {
  const { status } = draft();
  expect(status.plan.map(({ resource }) => resource.kind)).toEqual([
    'ClusterServiceVersion',
    'BundleSecret',
    'ServiceAccount',
    'Role',
    'RoleBinding',
    'ClusterRole',
    'ClusterRoleBinding',
  ]);
  expect(status.plan.slice(0, 3).map(storedBundleOf)).toEqual([stored, stored, undefined]);
  expect(JSON.stringify(status)).not.toContain('hunter2');
});

test('its steps give back the objects, with what resolution decided', async () => {
  const { status } = draft({ replaces: 'app.v1' });
  const objects = (await loadSteps(status.plan, 'test', () => bundle)).map(({ object }) => object);
  expect(objects).toEqual(
    bundleObjects(bundle, { namespace: 'test', replaces: 'app.v1', properties }),
  );
  expect(objects[0]).toMatchObject({
    metadata: { namespace: 'test' },
    spec: { replaces: 'app.v1' },
  });
  expect(objects[1].metadata.uid).toBeUndefined();
});

test('its name follows from its content and generation', () => {
  const names = [draft(), draft(), draft({}, 2), draft({ replaces: 'app.v1' })].map(
    ({ metadata }) => metadata.name,
  );
  expect(new Set(names).size).toBe(3);
  expect(recordOf(draft()).targets.get('mine')).toBe('app.v2');
});

test.each([
  { channel: 'stable-1.2', name: /^app-stable-1\.2-catalog-olm$/ },
  { channel: 'Tech_Preview', name: /^app-tech-preview-catalog-olm-[a-z0-9]+$/ },
])(
  'a dependency from channel $channel gets a Subscription with a legal name',
  ({ channel, name }) => {
    const { resource } = draft({ subscriptions: [], channel }).status.plan.at(-1);
    expect(resource.name).toMatch(name);
    expect(JSON.parse(resource.manifest).spec).toMatchObject({ channel, startingCSV: 'app.v2' });
  },
);

test.each([
  ['CustomResourceDefinition', 'v1', 'apiextensions.k8s.io/v1'],
  ['Service', 'v1', 'v1'],
  ['Role', 'other.test/v1', 'other.test/v1'],
])('an inline %s of version %s is read as %s', async (kind, apiVersion, want) => {
  const manifest = JSON.stringify({ apiVersion, metadata: { name: 'x' } });
  const [{ object }] = await loadSteps([{ resource: { kind, manifest } }], 'test', () => bundle);
  expect(object.apiVersion).toBe(want);
});
