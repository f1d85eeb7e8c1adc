import { upgradeChanges, widerPowers } from '@olm-ts/installer';
import { crd, csv, READ_CONFIG_MAPS } from '@olm-ts/testing/objects';
import { expect, test } from 'vitest';
import { approvalReasons, describeReasons } from './approval.ts';

const secrets = [{ apiGroups: [''], resources: ['secrets'], verbs: ['list'] }];
const rbac = (kind, fields) => ({
  apiVersion: 'rbac.authorization.k8s.io/v1',
  kind,
  metadata: { name: 'reader' },
  ...fields,
});
const role = rbac('ClusterRole', { rules: secrets });
/** Every webhook server is bound to it. Here it allows nothing, so that only webhooks count. */
const delegator = rbac('ClusterRole', { metadata: { name: 'system:auth-delegator' } });
const binding = rbac('ClusterRoleBinding', {
  roleRef: { kind: 'ClusterRole', name: 'reader' },
  subjects: [{ kind: 'Group', name: 'everyone' }],
});

const hook = (apiGroups, resources) => ({
  owns: [crd('a.test')],
  webhookdefinitions: [
    {
      type: 'MutatingAdmissionWebhook',
      generateName: 'm',
      deploymentName: 'app',
      rules: [{ apiGroups, resources, apiVersions: ['v1'], operations: ['CREATE'] }],
    },
    {
      type: 'ConversionWebhook',
      generateName: 'c',
      deploymentName: 'app',
      conversionCRDs: ['widgets.a.test'],
    },
  ],
});

async function judge(
  triggers,
  { from = '1.0.0', to = '1.1.0', manifests = [], crdEdits = [], ...options },
) {
  const release = (version, own) =>
    csv('app', version, { namespace: 'demo', permissions: READ_CONFIG_MAPS, ...own });
  const found = upgradeChanges(
    { csv: release(from), manifests: [] },
    { csv: release(to, options), manifests },
    { namespace: 'demo', targets: ['demo'], rbac: [delegator] },
  );
  const changes = async () => ({
    ...found,
    crdEdits,
    widerPowers: widerPowers(found.powers, release(to, options)),
  });
  return describeReasons(await approvalReasons(triggers, { name: 'app', from, to, changes }));
}

test.each([
  ['the same rights', {}, ''],
  ['fewer rights', { permissions: [] }, ''],
  ['a role that nobody is bound to', { manifests: [role] }, ''],
  ['a new rule', { permissions: secrets }, 'ServiceAccount app may list secrets in demo'],
  ['a wider scope', { clusterPermissions: READ_CONFIG_MAPS }, 'get configmaps cluster-wide'],
  ['a binding for others', { manifests: [role, binding] }, 'Group everyone may list secrets'],
  ['a renamed container', { container: { name: 'other' } }, ''],
  ['webhooks for its own CRD', hook(['a.test'], ['widgets', 'widgets/status']), ''],
  ['a webhook for pods', hook([''], ['pods']), 'can change CREATE of pods'],
  ['the host', { container: { securityContext: { privileged: true } } }, 'is privileged'],
])('NewPermissions, for %s', async (_, upgrade, finding) => {
  const text = await judge(['NewPermissions'], upgrade);
  if (finding) expect(text).toContain(finding);
  else expect(text).toBe('');
});

test.each([
  ['0.1.0', '0.2.0', false],
  ['v1.9', '1.10.0', false],
  ['1.9.0', '2.0.0-rc.1', true],
  ['latest', 'latest', true],
])('MajorVersion, from %s to %s', async (from, to, holds) => {
  expect((await judge(['MajorVersion'], { from, to })) !== '').toBe(holds);
});

test('only the triggers that are asked for count, and a long list is cut', async () => {
  const upgrade = { to: '2.0.0', permissions: secrets, crdEdits: ['a', 'b', 'c', 'd', 'e'] };
  expect(await judge(['CrdChanges'], upgrade)).toBe('CrdChanges in app (a; b; c; and 2 more)');
});
