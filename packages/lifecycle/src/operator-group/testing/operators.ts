import { kinds, MANAGED, ownerLabels, typeMeta } from '@olm-ts/api';
import { csv, READ_CONFIG_MAPS } from '@olm-ts/testing';

export const CSV = kinds.ClusterServiceVersion;

export function object(type, name, namespace, fields = {}, labels = undefined) {
  return { ...typeMeta(type), metadata: { name, namespace, labels }, ...fields };
}

/** A role and the binding of the same name that gives it to `subject`. */
export function boundRole(name, namespace, rules, subject, labels = undefined) {
  const [role, binding] = namespace
    ? [kinds.Role, kinds.RoleBinding]
    : [kinds.ClusterRole, kinds.ClusterRoleBinding];
  const roleRef = { apiGroup: role.group, kind: role.kind, name };
  return [
    object(role, name, namespace, { rules }, labels),
    object(binding, name, namespace, { roleRef, subjects: [subject] }, labels),
  ];
}

export const roleNameOf = ({ metadata }) => `${metadata.name}-rules`;

/** Creates a CSV with its account and its Role. */
export async function applyOperator(
  { client },
  namespace,
  name,
  { version = '1.0.0', ...options } = {},
) {
  const wanted = csv(name, version, { namespace, permissions: READ_CONFIG_MAPS, ...options });
  const account = object(kinds.ServiceAccount, name, namespace, {}, MANAGED);
  const subject = { kind: 'ServiceAccount', name, namespace };
  const labels = { ...MANAGED, ...ownerLabels(wanted) };
  const rbac = boundRole(roleNameOf(wanted), namespace, READ_CONFIG_MAPS, subject, labels);
  for (const each of [account, ...rbac]) await client.apply(each, { force: true });
  return client.create(wanted);
}

export function untilPhase(cluster, { metadata }, phase, reason = undefined) {
  const check = (live) =>
    live?.status?.phase === phase && (!reason || live.status.reason === reason);
  return cluster.until(CSV, metadata, check);
}

export async function installOperator(cluster, namespace, name, options = {}) {
  return untilPhase(cluster, await applyOperator(cluster, namespace, name, options), 'Succeeded');
}

export function setGroupSpec({ client }, namespace, spec) {
  const patch = [{ op: 'replace', path: '/spec', value: spec }];
  return client.patch(kinds.OperatorGroup, { name: 'group', namespace }, patch, {
    strategy: 'json',
  });
}

/** Asks the API server whether an operator's account may read ConfigMaps in `target`. */
export async function mayRead({ client }, { metadata, spec }, target) {
  const { status } = await client.request({
    method: 'POST',
    path: '/apis/authorization.k8s.io/v1/subjectaccessreviews',
    body: {
      spec: {
        user: `system:serviceaccount:${metadata.namespace}:${spec.displayName}`,
        resourceAttributes: { verb: 'get', resource: 'configmaps', namespace: target },
      },
    },
  });
  return status.allowed;
}

export function copiesOf({ client }, { metadata }) {
  return client.list(CSV, {
    labelSelector: `olm.copiedFrom=${metadata.namespace}`,
    fieldSelector: `metadata.name=${metadata.name}`,
  });
}

/** What the engine writes from the start of `work` until it has settled. */
export async function writesDuring(cluster, work) {
  await cluster.settle();
  const start = cluster.writes.length;
  await work();
  await cluster.settle();
  return cluster.writes.slice(start);
}
