import {
  getOrCreate,
  groupBy,
  InvalidSelectorError,
  kinds,
  matchesSelector,
  permissionsOf,
  type ClusterRole,
  type ClusterRoleBinding,
  type KubeObject,
  type LabelSelector,
  type PolicyRule,
  type Subject,
} from '@olm-ts/api';
import { extendedRole } from '@olm-ts/tenancy';
import { coverageOf } from '../csv/rule-coverage.ts';
import { identityOf, isKind } from '../plan/bundle-objects.ts';
import { csvOwner } from '../owner.ts';
import { authDelegation, serversOf } from '../render/serving.ts';
import type { Power } from './powers.ts';
import { itemsOf, workloadsOf, type Release, type Surroundings } from './release.ts';

/** One RBAC rule, with who holds it and where. */
export interface Grant {
  /** An account, user or group; or a role that the bundle ships or adds rules to. */
  readonly holder: string;
  readonly scope: 'cluster' | 'namespaced';
  /** Where a namespaced rule applies. */
  readonly namespaces?: readonly string[];
  readonly rule: PolicyRule;
  /** How the holder gets the rule, unless the CSV or the role simply lists it. */
  readonly via?: string;
}

export interface Access {
  readonly grants: readonly Grant[];
  /** Bindings to roles whose rules are not known. */
  readonly unresolved: readonly Power[];
}

const AGGREGATE_TO = 'rbac.authorization.k8s.io/aggregate-to-';

const isRole = (object: KubeObject): object is ClusterRole =>
  [kinds.Role, kinds.ClusterRole].some((type) => isKind<KubeObject>(object, type));
const isBinding = (object: KubeObject): object is ClusterRoleBinding =>
  [kinds.RoleBinding, kinds.ClusterRoleBinding].some((type) => isKind<KubeObject>(object, type));
const titleOf = ({ kind, metadata }: KubeObject) => `${kind} ${metadata.name}`;
const roleOf = ({ roleRef }: Partial<ClusterRoleBinding>) => `${roleRef?.kind} ${roleRef?.name}`;

export const accountHolder = (name: string) => `ServiceAccount ${name}`;

function holderOf({ kind, name, namespace }: Subject, home: string): string {
  const asUser = kind === 'User' ? /^system:serviceaccount:([^:]+):(.+)$/.exec(name) : null;
  if (!asUser && kind !== 'ServiceAccount') return `${kind} ${name}`;
  const [where, account = name] = asUser ? asUser.slice(1) : [namespace];
  return accountHolder(!where || where === home ? account : `${where}/${account}`);
}

function aggregates(parent: ClusterRole, child: ClusterRole): boolean {
  if (child.kind !== kinds.ClusterRole.kind || parent === child) return false;
  return itemsOf<LabelSelector>(parent.aggregationRule?.clusterRoleSelectors).some((selector) => {
    try {
      return matchesSelector(selector, child.metadata.labels);
    } catch (error) {
      if (error instanceof InvalidSelectorError) return false;
      throw error;
    }
  });
}

/** A role and all that it takes rules from. A Set visits what is added while it is walked. */
function sourcesOf(role: ClusterRole, roles: readonly ClusterRole[]): Set<ClusterRole> {
  const sources = new Set([role]);
  for (const parent of sources)
    if (parent.aggregationRule)
      for (const each of roles) if (aggregates(parent, each)) sources.add(each);
  return sources;
}

function csvGrants({ csv }: Release, { namespace, targets }: Surroundings): Grant[] {
  if (!csv) return [];
  return permissionsOf(csv).flatMap((permission): Grant[] => {
    const { scope, rules, serviceAccountName } = permission;
    const holder = accountHolder(serviceAccountName || 'default');
    if (scope === 'cluster') return rules.map((rule) => ({ holder, scope, rule }));
    if (targets !== 'all') {
      const namespaces = [...new Set([namespace, ...targets])];
      return rules.map((rule) => ({ holder, scope, namespaces, rule }));
    }
    const promoted =
      rules.length > 0 ? extendedRole(csv, permission, '', { namespace: '' }).rules : [];
    const via = 'the global OperatorGroup';
    return itemsOf(promoted).map((rule) => ({ holder, scope: 'cluster', rule, via }));
  });
}

/** Who may do what while a release is installed. `around.rbac` holds nothing of the install itself. */
export function accessOf(release: Release, around: Surroundings): Access {
  const { csv, manifests } = release;
  const { namespace } = around;
  const shipped = new Set(manifests.map(identityOf));
  const existing = around.rbac.filter((each) => !shipped.has(identityOf(each)));
  const ownRoles = manifests.filter(isRole);
  const roles = [...existing.filter(isRole), ...ownRoles];
  const rulesIn = (role: ClusterRole) =>
    [...sourcesOf(role, roles)].flatMap(({ rules }) => itemsOf(rules));
  const reachOf = ({ kind }: KubeObject) =>
    kind.startsWith('Cluster')
      ? { scope: 'cluster' as const }
      : { scope: 'namespaced' as const, namespaces: [namespace] };

  const grants = csvGrants(release, around);
  const unresolved: Power[] = [];

  function bind(binding: ClusterRoleBinding, concerns: (holder: string) => boolean): void {
    const title = roleOf(binding);
    const role = roles.find((each) => titleOf(each) === title);
    const reach = reachOf(binding);
    const holders = itemsOf(binding.subjects).map((subject) => holderOf(subject, namespace));
    for (const holder of holders.filter(concerns)) {
      if (role) {
        for (const rule of rulesIn(role)) grants.push({ holder, ...reach, rule, via: title });
        continue;
      }
      const where = reach.scope === 'cluster' ? 'cluster-wide' : `in ${namespace}`;
      const why = around.rbacIsPartial
        ? 'whose rules could not be read'
        : 'which does not exist yet';
      const text = `is bound ${where} to ${title}, ${why}`;
      unresolved.push({ kind: 'role', subject: holder, text });
    }
  }

  const delegations = csv
    ? serversOf(csv).map((server) => authDelegation(csvOwner(csv), server)[0])
    : [];
  for (const binding of [...manifests.filter(isBinding), ...delegations]) bind(binding, () => true);

  const accounts = new Set(workloadsOf(release).map(({ account }) => accountHolder(account)));
  const ownTitles = new Set(ownRoles.map(titleOf));
  for (const binding of existing.filter(isBinding))
    bind(binding, (holder) => accounts.has(holder) || ownTitles.has(roleOf(binding)));

  const parents = roles
    .filter((role) => role.aggregationRule && !ownTitles.has(titleOf(role)))
    .map((role) => ({ name: role.metadata.name, sources: sourcesOf(role, roles) }));
  for (const role of ownRoles) {
    // Kubernetes' own labels tell the parent even where its selector cannot be read.
    const labels = role.kind === kinds.ClusterRole.kind ? role.metadata.labels : undefined;
    const labelled = Object.entries(labels ?? {})
      .filter(([key, value]) => key.startsWith(AGGREGATE_TO) && value === 'true')
      .map(([key]) => key.slice(AGGREGATE_TO.length));
    const selecting = parents.filter(({ sources }) => sources.has(role)).map(({ name }) => name);
    const via = titleOf(role);
    for (const rule of rulesIn(role)) {
      grants.push({ holder: via, ...reachOf(role), rule });
      for (const name of new Set([...labelled, ...selecting]))
        grants.push({ holder: `Everyone with ClusterRole ${name}`, scope: 'cluster', rule, via });
    }
  }
  return { grants, unresolved };
}

/** A rule for each resource of each group, and for each URL. */
export function partsOf(rule: PolicyRule): PolicyRule[] {
  const { nonResourceURLs, ...onResources } = rule;
  const verbs = itemsOf(rule.verbs);
  return [
    ...itemsOf(rule.apiGroups).flatMap((group) =>
      itemsOf(rule.resources).map((resource) => ({
        ...onResources,
        apiGroups: [group],
        resources: [resource],
        verbs,
      })),
    ),
    ...itemsOf(nonResourceURLs).map((url) => ({ nonResourceURLs: [url], verbs })),
  ];
}

/** The parts of `grants` that `held` does not allow, a resource at a time, with only the new verbs. */
export function grantsBeyond(grants: readonly Grant[], held: readonly Grant[]): Grant[] {
  const seen = new Set<string>();
  const byHolder = groupBy(held, ({ holder }) => holder);
  const coverages = new Map<string, ReturnType<typeof coverageOf>>();
  const coverageIn = (place: string, holder: string) =>
    getOrCreate(coverages, `${place}/${holder}`, () =>
      coverageOf(
        (byHolder.get(holder) ?? [])
          .filter(({ scope, namespaces }) => scope === 'cluster' || namespaces?.includes(place))
          .map(({ rule }) => rule),
      ),
    );
  return grants.flatMap((grant) => {
    const byPlace = (grant.namespaces ?? ['']).map((place) => coverageIn(place, grant.holder));
    return partsOf(grant.rule).flatMap((part) => {
      const verbs = part.verbs.filter((verb) =>
        byPlace.some((covers) => !covers({ ...part, verbs: [verb] })),
      );
      const beyond = { ...grant, rule: { ...part, verbs } };
      const key = JSON.stringify(beyond);
      return verbs.length > 0 && !seen.has(key) && seen.add(key) ? beyond : [];
    });
  });
}
