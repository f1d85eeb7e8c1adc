import { kinds, ownerLabels, typeMeta, type PolicyRule } from '@olm-ts/api';
import { permissionName } from '@olm-ts/naming';
import { expect, test } from 'vitest';
import { extendedBinding, extendedFrom, extendedRole, wasPromotedByV0 } from './extended-rbac.ts';
import { grantsOf } from './grants.ts';
import { widgetOwner } from './testing/objects.ts';

const READ = { verbs: ['get'], apiGroups: [''], resources: ['configmaps'] };
const ANYTHING = { verbs: ['*'], apiGroups: ['*'], resources: ['*'] };
const PERMISSION = { serviceAccountName: 'manager', rules: [READ] };

function operator(namespace = 'ops') {
  const result = widgetOwner(namespace);
  result.spec.install.spec = { deployments: [], permissions: [PERMISSION] };
  return result;
}

function ownRbac(name: string, rules: PolicyRule[]) {
  const labels = {
    ...ownerLabels(operator()),
    'rbac.authorization.k8s.io/aggregate-to-view': 'true',
  };
  const metadata = { name, namespace: 'ops', labels };
  const binding = {
    ...typeMeta(kinds.RoleBinding),
    metadata,
    roleRef: { apiGroup: kinds.Role.group, kind: 'Role', name },
    subjects: ['manager', 'tenant'].map((name) => ({ kind: 'ServiceAccount', name })),
  };
  return { roles: [{ ...typeMeta(kinds.Role), metadata, rules }], bindings: [binding] };
}

test('a role with forged owner labels is not extended', () => {
  expect(grantsOf(operator(), ownRbac('forged', [ANYTHING]))).toMatchObject([
    {
      rules: [READ],
      approved: false,
      roleNames: [permissionName('widgets.v1', PERMISSION), expect.any(String), expect.any(String)],
    },
  ]);
});

test('the role that holds the permission lends its name and nothing else', () => {
  const [grant] = grantsOf(operator(), ownRbac('handmade', [READ]));
  expect(grant).toMatchObject({
    approved: true,
    roleNames: ['handmade', expect.any(String), expect.any(String)],
  });

  const to = { namespace: '' };
  const role = extendedRole(operator(), grant!, 'handmade', to);
  expect(role.rules?.map(({ resources }) => resources)).toEqual([['configmaps'], ['namespaces']]);
  expect(Object.keys(role.metadata.labels!).filter((key) => !key.startsWith('olm.'))).toEqual([]);
  expect(extendedBinding(operator(), grant!, { binding: 'b', role: 'r' }, to).subjects).toEqual([
    { kind: 'ServiceAccount', name: 'manager', namespace: 'ops' },
  ]);
});

test.each([
  ['the same rule', READ, true],
  ['a rule from before an edit', { ...READ, verbs: ['list'] }, false],
])('a status that found %s held', (_, rule, approved) => {
  const entry = { group: '', version: 'v1', message: '', status: 'Satisfied' };
  const dependents = [
    { ...entry, kind: 'PolicyRule', message: `namespaced rule:${JSON.stringify(rule)}` },
  ];
  const status = {
    requirementStatus: [{ ...entry, kind: 'ServiceAccount', name: 'manager', dependents }],
  };
  expect(grantsOf({ ...operator(), status }, { roles: [], bindings: [] })[0]?.approved).toBe(
    approved,
  );
});

test('two installs of one operator have different names to fall back on', () => {
  const [a, b] = ['a', 'b'].map((name) => grantsOf(operator(name), { roles: [], bindings: [] })[0]);
  expect(a?.roleNames[1]).not.toBe(b?.roleNames[1]);
});

test('a clone belongs to the copy and names its source', () => {
  const copy = { ...operator('a'), metadata: { name: 'widgets.v1', uid: 'copy' } };
  const clone = extendedRole(operator(), PERMISSION, 'role', { namespace: 'a', copy });
  expect(clone).toMatchObject({
    kind: 'Role',
    rules: [READ],
    metadata: { labels: { 'olm.owner.namespace': 'a' }, ownerReferences: [{ uid: 'copy' }] },
  });
  expect(extendedFrom(clone)).toEqual({ name: 'widgets.v1', namespace: 'ops' });
});

test("a bundle's ClusterRole is not taken for a promotion of its Role of the same name", () => {
  const rbac = ownRbac('manager', [READ]);
  const promoted = extendedRole(operator(), PERMISSION, 'manager', { namespace: '' });
  expect(wasPromotedByV0(operator(), promoted, rbac)).toBe(true);
  expect(wasPromotedByV0(operator(), { ...promoted, rules: [ANYTHING] }, rbac)).toBe(false);
  const shipped = { ...promoted, rules: [ANYTHING, promoted.rules!.at(-1)!] };
  expect(wasPromotedByV0(operator(), shipped, rbac)).toBe(false);
});
