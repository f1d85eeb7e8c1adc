import {
  getOrCreate,
  type ClusterRoleBinding,
  type PolicyRule,
  type RoleBinding,
  type Subject,
} from '@olm-ts/api';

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
const onAnyResource = (resource: string) => resource.replace(/^[^/]+\//, '*/');
const allowsResource: Allows = ({ resources }, resource) =>
  lists(resources, resource) || lists(resources, onAnyResource(resource));
const allowsName: Allows = ({ resourceNames }, name) =>
  !resourceNames?.length || resourceNames.includes(name);
const allowsUrl: Allows = ({ nonResourceURLs = [] }, url) =>
  nonResourceURLs.some((held) =>
    held.endsWith('*') ? url.startsWith(held.slice(0, -1)) : held === url,
  );

const orAny = (list: string[] | undefined) => (list?.length ? list : ['']);

/** Whether `held`, taken together, allows every request that `rule` allows. */
export function coversRule(held: readonly PolicyRule[], rule: PolicyRule): boolean {
  const target: [string[], Allows][] = rule.nonResourceURLs?.length
    ? [[rule.nonResourceURLs, allowsUrl]]
    : [
        [orAny(rule.apiGroups), allowsGroup],
        [rule.resources ?? [], allowsResource],
        [orAny(rule.resourceNames), allowsName],
      ];
  return coversEvery(held, [...target, [rule.verbs, allowsVerb]]);
}

/** Finds the rules that are filed under any of some values, or under `*`. */
function indexBy(
  held: readonly PolicyRule[],
  valuesOf: (rule: PolicyRule) => string[] | undefined,
) {
  const index = new Map<string, PolicyRule[]>();
  for (const rule of held)
    for (const value of valuesOf(rule) ?? [])
      getOrCreate(index, value, (): PolicyRule[] => []).push(rule);
  return (values: readonly string[]) => [...values, '*'].map((value) => index.get(value) ?? []);
}

/** `coversRule` for many questions. Each looks only at the rules that share its rarest field. */
export function coverageOf(held: readonly PolicyRule[]): (rule: PolicyRule) => boolean {
  const byGroup = indexBy(held, (rule) => rule.apiGroups);
  const byResource = indexBy(held, (rule) => rule.resources);
  const byName = indexBy(held, ({ resourceNames: names }) => (names?.length ? names : ['*']));
  const byUrl = indexBy(held, (rule) =>
    rule.nonResourceURLs?.map((url) => (url.endsWith('*') ? '*' : url)),
  );
  const sizeOf = (lists: PolicyRule[][]) => lists.reduce((sum, { length }) => sum + length, 0);
  return (rule) => {
    const { apiGroups, resources = [], resourceNames, nonResourceURLs } = rule;
    const choices = nonResourceURLs?.length
      ? [byUrl(nonResourceURLs)]
      : [
          byGroup(orAny(apiGroups)),
          byResource([...resources, ...resources.map(onAnyResource)]),
          byName(orAny(resourceNames)),
        ];
    return coversRule(choices.reduce((a, b) => (sizeOf(b) < sizeOf(a) ? b : a)).flat(), rule);
  };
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
