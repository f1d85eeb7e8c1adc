import type { ClusterRoleBinding, PolicyRule, RoleBinding, Subject } from '@olm-ts/api';

/** The name of a ServiceAccount. */
export interface Account {
  readonly name: string;
  readonly namespace: string;
}

/** The RBAC objects of a cluster. */
export interface RbacView {
  /** The RoleBindings of a namespace, or without one the ClusterRoleBindings. */
  bindings(namespace?: string): Iterable<RoleBinding | ClusterRoleBinding>;
  /** The rules of a Role, or without a namespace those of a ClusterRole. */
  rules(name: string, namespace?: string): readonly PolicyRule[] | undefined;
}

/** The rules that an account holds in `namespace`, or without one, across the cluster. */
export function rulesOf(
  account: Account,
  namespace: string | undefined,
  rbac: RbacView,
): PolicyRule[] {
  return [...rbac.bindings(), ...(namespace ? rbac.bindings(namespace) : [])]
    .filter(({ subjects, metadata }) =>
      subjects?.some((subject) => includesAccount(subject, metadata.namespace, account)),
    )
    .flatMap(
      ({ roleRef }) =>
        rbac.rules(roleRef.name, roleRef.kind === 'Role' ? namespace : undefined) ?? [],
    );
}

function includesAccount(subject: Subject, boundIn: string | undefined, account: Account): boolean {
  const { name, namespace } = account;
  if (subject.kind === 'ServiceAccount') {
    return subject.name === name && (subject.namespace || boundIn) === namespace;
  }
  if (subject.kind === 'User') return subject.name === `system:serviceaccount:${namespace}:${name}`;
  return [
    'system:authenticated',
    'system:serviceaccounts',
    `system:serviceaccounts:${namespace}`,
  ].includes(subject.name);
}

type Allows = (held: PolicyRule, wanted: string) => boolean;

const lists = (list: string[] | undefined, wanted: string) =>
  list !== undefined && (list.includes('*') || list.includes(wanted));

const allowsVerb: Allows = (held, verb) => lists(held.verbs, verb);
const allowsGroup: Allows = (held, group) => lists(held.apiGroups, group);
const allowsResource: Allows = ({ resources }, resource) =>
  lists(resources, resource) || lists(resources, resource.replace(/^[^/]+\//, '*/'));
const allowsName: Allows = ({ resourceNames }, name) =>
  !resourceNames?.length || resourceNames.includes(name);
const allowsUrl: Allows = ({ nonResourceURLs = [] }, url) =>
  nonResourceURLs.some((held) =>
    held.endsWith('*') ? url.startsWith(held.slice(0, -1)) : held === url,
  );

/** Whether `held`, taken together, allows every request that `rule` allows. */
export function coversRule(held: readonly PolicyRule[], rule: PolicyRule): boolean {
  const orAny = (list: string[] | undefined) => (list?.length ? list : ['']);
  const target: [string[], Allows][] = rule.nonResourceURLs?.length
    ? [[rule.nonResourceURLs, allowsUrl]]
    : [
        [orAny(rule.apiGroups), allowsGroup],
        [rule.resources ?? [], allowsResource],
        [orAny(rule.resourceNames), allowsName],
      ];
  return coversEvery(held, [...target, [rule.verbs, allowsVerb]]);
}

// Narrows the held rules one dimension at a time. One rule that covers all the rest ends the search.
function coversEvery(held: readonly PolicyRule[], dimensions: [string[], Allows][]): boolean {
  const coversAlone = (rule: PolicyRule) =>
    dimensions.every(([wanted, allows]) => wanted.every((value) => allows(rule, value)));
  if (held.some(coversAlone)) return true;
  const [first, ...rest] = dimensions;
  if (!first) return false;
  const [wanted, allows] = first;
  return wanted.every((value) =>
    coversEvery(
      held.filter((rule) => allows(rule, value)),
      rest,
    ),
  );
}
