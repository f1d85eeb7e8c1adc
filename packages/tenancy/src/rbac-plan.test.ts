import { expect, test } from 'vitest';
import { admit } from './admission.ts';
import { accessProbe, extendedBinding, extendedRole, keepingOwner } from './extended-rbac.ts';
import { CLUSTER, extensionOf, planExtension, planRbac } from './rbac-plan.ts';
import { widgetOwner, group } from './testing/objects.ts';

const RULE = { verbs: ['get'], apiGroups: [''], resources: ['pods/log'] };
const PERMISSION = { serviceAccountName: 'manager', rules: [RULE] };
const NO_RBAC = { roles: [], bindings: [] };

function extension(names, { from = 'ops', namespace = 'a', copy = undefined } = {}) {
  const [owner, to] = [widgetOwner(from), { namespace, copy }];
  return {
    roles: names.map((name) => extendedRole(owner, PERMISSION, name, to)),
    bindings: names.map((role) => extendedBinding(owner, PERMISSION, { binding: role, role }, to)),
  };
}
const namesIn = ({ roles, bindings }) => [...roles, ...bindings].map((each) => each.metadata.name);

test.each([
  ['a global operator gains the cluster', [group('ops')], new Set([CLUSTER]), true],
  [
    'its own namespace is no target',
    [group('ops', { targetNamespaces: ['ops', 'a'] })],
    new Set(['a']),
    true,
  ],
  ['without a group it keeps what it has, and gains nothing', [], 'all', false],
])('%s', (_, groups, targets, gains) => {
  const operator = widgetOwner('ops', { runningFor: '' });
  const admission = admit(operator, 'ops', { groups, listNamespaces: () => [] });
  const plan = planRbac(operator, admission, NO_RBAC);
  expect([plan.targets, !!plan.group]).toEqual([targets, gains]);
});

const grant = (name, approved) => ({ roleNames: [name], bindingNames: [name], approved });
const PLAN = {
  group: group('ops'),
  targets: new Set(['a']),
  grants: [grant('kept', true), grant('unapproved', false)],
};
const EVERYTHING = ['kept', 'stale', 'kept', 'stale'];

test.each([
  {
    name: 'a target loses what is stale',
    plan: PLAN,
    revoked: ['stale', 'stale'],
    granted: ['kept'],
  },
  { name: 'an operator that is gone loses all', plan: undefined, revoked: EVERYTHING },
  { name: 'a former target loses all', plan: { ...PLAN, targets: new Set() }, revoked: EVERYTHING },
  { name: 'a frozen operator is left alone', plan: { ...PLAN, group: undefined } },
  { name: 'a terminating namespace is left alone', plan: PLAN, isOpen: false },
])('$name', ({ plan, isOpen = true, revoked = [], granted = [] }) => {
  const existing = extension(['kept', 'stale']);
  const { revoke, grant } = planExtension(plan, { target: 'a', isOpen, existing });
  expect([namesIn(revoke), grant.flatMap((each) => each.roleNames)]).toEqual([revoked, granted]);
});

test('the RBAC of a namesake in another namespace is not ours', () => {
  const { metadata } = widgetOwner('ops');
  expect(namesIn(extensionOf(metadata, extension(['x'])))).toEqual(['x', 'x']);
  expect(extensionOf(metadata, extension(['x'], { from: 'other' }))).toEqual(NO_RBAC);
});

test('a role keeps its copy as owner while copies are not listed', () => {
  const [live] = extension(['x'], { copy: widgetOwner('a') }).roles;
  const [wanted] = extension(['x']).roles;
  expect(keepingOwner(wanted, live).metadata.ownerReferences).toMatchObject([
    { name: 'widgets.v1' },
  ]);
});

test('access is probed only where no extension would explain it', () => {
  const probe = ({ bindings }) =>
    accessProbe({ name: 'manager', namespace: 'ops' }, RULE, { target: 'a', bindings });
  expect(probe(extension(['x'], { from: 'other' }))).toMatchObject({
    user: 'system:serviceaccount:ops:manager',
    resourceAttributes: { verb: 'get', resource: 'pods', subresource: 'log', namespace: 'a' },
  });
  expect(probe(extension(['x']))).toBeUndefined();
});
