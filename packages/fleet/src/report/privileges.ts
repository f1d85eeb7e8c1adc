import type { PolicyRule } from '@olm-ts/api';
import { coversRule, rulesOf, type RbacView } from '@olm-ts/installer';
import type { Finding } from './findings.ts';
import type { Subject } from './subjects.ts';

const RBAC = 'rbac.authorization.k8s.io';
const rule = (verb: string, resource: string, group = ''): PolicyRule => ({
  verbs: [verb],
  apiGroups: [group],
  resources: [resource],
});

const EVERYTHING = rule('*', '*', '*');
/** Rights that, held across the cluster, lead to an administrator's. Any one rule of a row will do. */
const ESCALATIONS: [string, ...PolicyRule[]][] = [
  ['read every Secret', rule('get', 'secrets'), rule('list', 'secrets')],
  ['grant any right', rule('escalate', 'clusterroles', RBAC), rule('bind', 'clusterroles', RBAC)],
  ['act as anyone', ...['users', 'groups', 'serviceaccounts'].map((it) => rule('impersonate', it))],
  ["get any account's token", rule('create', 'serviceaccounts/token')],
  ['run commands in any pod', rule('create', 'pods/exec'), rule('get', 'nodes/proxy')],
];

/** Judged by the cluster's live bindings, so it counts whoever made them. */
export function privilegeFindings(
  { accounts, namespace }: Pick<Subject, 'accounts' | 'namespace'>,
  rbac: RbacView | undefined,
): Finding[] {
  const type = 'over-privileged';
  if (!rbac)
    return [
      { type, message: 'You may not list ClusterRoles and their bindings.', unchecked: true },
    ];
  return accounts.flatMap((name) => {
    const held = rulesOf({ name, namespace }, undefined, rbac);
    const powers = coversRule(held, EVERYTHING)
      ? ['do everything']
      : ESCALATIONS.filter(([, ...rules]) => rules.some((each) => coversRule(held, each))).map(
          ([power]) => power,
        );
    const message = `Across the cluster, ServiceAccount ${name} may ${powers.join(', ')}.`;
    return powers.length > 0 ? [{ type, message }] : [];
  });
}
