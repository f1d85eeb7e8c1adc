import { expect, test } from 'vitest';
import { apiRoles, groupRoles, isRoleOfApi } from './api-roles.ts';
import { ownedApis } from './provided-apis.ts';
import { widgetOwner, group } from './testing/objects.ts';

const SERVER = { apiVersion: 'v1', kind: 'Server', metadata: { name: 'server', uid: '1' } };
const GHOST = { name: 'ghosts', kind: 'Ghost', version: 'v1alpha1', group: 'ghouls' };

test('a CRD has four roles, which it owns', () => {
  const roles = apiRoles(ownedApis(widgetOwner('ops'))[0]!, SERVER);
  expect(roles.map(({ metadata, rules }) => [metadata.name, rules?.[0]?.verbs.join()])).toEqual([
    ['widgets.example.test-v1-admin', '*'],
    ['widgets.example.test-v1-edit', 'create,update,patch,delete'],
    ['widgets.example.test-v1-view', 'get,list,watch'],
    ['widgets.example.test-v1-crdview', 'get'],
  ]);
  expect(roles[0]?.metadata.ownerReferences).toMatchObject([{ uid: '1' }]);
});

test("a group's roles select those of an APIService by OLM's hash", () => {
  const provider = { spec: { apiservicedefinitions: { owned: [GHOST] } } };
  const label = { 'olm.opgroup.permissions/aggregate-to-6435ab0d7c6bda64-admin': 'true' };
  const roles = apiRoles(ownedApis(provider)[0]!, SERVER);
  expect(roles).toHaveLength(3);
  expect(roles[0]?.metadata).toMatchObject({ name: 'ghosts-v1alpha1-admin', labels: label });
  expect(groupRoles(group('ops'), [provider])[0]?.aggregationRule).toEqual({
    clusterRoleSelectors: [{ matchLabels: label }],
  });
});

test('a group without APIs aggregates nothing', () => {
  const metadata = { name: 'operator-group-1', namespace: 'operator-ns' };
  const [admin] = groupRoles({ ...group('ops'), metadata }, []);
  expect(admin?.metadata.name).toBe(
    'olm.og.operator-group-1.admin-8rdAjL0E35JMMAkOqYmoorzjpIIihfnj3DcgDU',
  );
  expect(admin?.aggregationRule).toBeUndefined();
});

test.each([
  ['that its CRD owns', { ownerReferences: [{ name: 'widgets.example.test' }] }, true],
  ["of OLM's with no owner", { labels: { 'olm.managed': 'true' } }, true],
  [
    'of another API',
    { labels: { 'olm.managed': 'true' }, ownerReferences: [{ name: 'x' }] },
    false,
  ],
  ["of someone else's", {}, false],
])('whether a role %s may be taken for an API', (_, metadata, want) => {
  expect(isRoleOfApi({ metadata }, { servedBy: { name: 'widgets.example.test' } })).toBe(want);
});
