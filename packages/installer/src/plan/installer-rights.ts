import {
  conversionWebhookOf,
  groupBy,
  kinds,
  ownedCrdNamesOf,
  type ClusterRole,
  type ClusterRoleBinding,
  type ClusterServiceVersion,
  type KubeObject,
  type PolicyRule,
  type ResourceType,
} from '@olm-ts/api';
import { READ_NAMESPACES, type Targets } from '@olm-ts/tenancy';
import { csvInstall } from '../csv/csv-objects.ts';
import { coverageOf } from '../csv/rule-coverage.ts';
import { renderComponents } from '../render/components.ts';
import { partsOf } from '../upgrade/grants.ts';
import { itemsOf } from '../upgrade/release.ts';

/** RBAC rules by the namespace in which they apply. Those under `''` apply cluster-wide. */
export type Rights = ReadonlyMap<string, readonly PolicyRule[]>;

type Resource = Pick<ResourceType, 'group' | 'plural' | 'kind' | 'namespaced'>;

/** An install that is to be written as an OperatorGroup's `serviceAccountName`. */
export interface ScopedInstall {
  readonly namespace: string;
  readonly targets: Targets;
  readonly csvs: readonly ClusterServiceVersion[];
  /** What its plan writes. OLM writes CRDs itself, so list only those that it may not. */
  readonly objects: readonly { readonly object: KubeObject; readonly type: Resource }[];
}

const CRD = kinds.CustomResourceDefinition;
/** Upgrades and repairs replace and remove what the first install creates. */
const MANAGE = ['create', 'get', 'update', 'patch', 'delete'];
const EDIT = ['get', 'update', 'patch'];

const on = ({ group, plural }: Resource, verbs: string[], name?: string): PolicyRule => ({
  apiGroups: [group],
  resources: [plural],
  verbs,
  ...(name !== undefined && { resourceNames: [name] }),
});

/** The Deployments, Services, certificates and webhooks that a CSV makes once its plan has run. */
export function componentsOf(csv: ClusterServiceVersion): ScopedInstall['objects'] {
  const known: readonly Resource[] = Object.values(kinds);
  return renderComponents(csvInstall(csv)).flatMap((object) =>
    known.filter(({ kind }) => kind === object.kind).map((type) => ({ object, type })),
  );
}

/**
 * All that the account needs: to write each kind, and to hold what it grants, since Kubernetes lets
 * nobody grant more.
 */
export function installerRights({ namespace, targets, csvs, objects }: ScopedInstall): Rights {
  const needs: [place: string, rule: PolicyRule][] = [];
  const need = (place: string, ...rules: PolicyRule[]) =>
    needs.push(...rules.map((rule): [string, PolicyRule] => [place, rule]));
  const planned = objects.map((each) => ({ ...each, home: namespace }));
  const all = [
    ...planned,
    ...csvs
      .flatMap(componentsOf)
      .map((each) => ({ ...each, home: each.object.metadata.namespace ?? namespace })),
  ];
  const shipsRole = (kind: string, name: string) =>
    all.some(
      ({ object }) =>
        object.kind === kind &&
        object.metadata.name === name &&
        !(object as ClusterRole).aggregationRule,
    );

  for (const { object, type, home } of all) {
    const place = type.namespaced ? home : '';
    if (type.group === kinds.Subscription.group) need(place, on(type, ['create']));
    else if (type.kind === CRD.kind)
      need('', on(CRD, ['create']), on(CRD, EDIT, object.metadata.name));
    else need(place, on(type, MANAGE));
    if (type.group !== kinds.Role.group) continue;

    const { rules, aggregationRule, roleRef } = object as Partial<ClusterRole & ClusterRoleBinding>;
    need(place, ...itemsOf(rules));
    // A role that aggregates may come to hold any rule.
    if (aggregationRule) need('', on(kinds.ClusterRole, ['escalate']));
    if (roleRef && !shipsRole(roleRef.kind, roleRef.name))
      need(
        place,
        on(roleRef.kind === 'Role' ? kinds.Role : kinds.ClusterRole, ['bind'], roleRef.name),
      );
  }

  for (const csv of csvs) {
    for (const name of ownedCrdNamesOf(csv))
      if (conversionWebhookOf(csv, name)) need('', on(CRD, EDIT, name));
    const extended = itemsOf(csv.spec.install.spec?.permissions).flatMap(({ rules }) => rules);
    if (extended.length === 0) continue;
    if (targets === 'all')
      need(
        '',
        on(kinds.ClusterRole, MANAGE),
        on(kinds.ClusterRoleBinding, MANAGE),
        READ_NAMESPACES,
        ...extended,
      );
    else
      for (const target of targets)
        need(target, on(kinds.Role, MANAGE), on(kinds.RoleBinding, MANAGE), ...extended);
  }
  const byPlace = [...groupBy(needs, ([place]) => place)];
  const rights = new Map(byPlace.map(([place, list]) => [place, list.map(([, rule]) => rule)]));
  return rightsBeyond(rights, (place) => (place ? (rights.get('') ?? []) : []));
}

/** The part of `rights` that is not held, in as few rules as say it. */
export function rightsBeyond(
  rights: Rights,
  heldIn: (place: string) => readonly PolicyRule[],
): Rights {
  const beyond = [...rights].map(([place, rules]) => {
    const covers = coverageOf(heldIn(place));
    const parts = rules.flatMap(partsOf).map((part) => ({
      ...part,
      verbs: part.verbs.filter((verb) => !covers({ ...part, verbs: [verb] })),
    }));
    return [place, merged(parts.filter(({ verbs }) => verbs.length > 0))] as const;
  });
  return new Map(
    beyond.filter(([, rules]) => rules.length > 0).sort(([a], [b]) => (a < b ? -1 : 1)),
  );
}

/** Joins the verbs of each resource, and then the resources that have the same verbs. */
function merged(parts: readonly PolicyRule[]): PolicyRule[] {
  const join = (rules: readonly PolicyRule[], field: 'verbs' | 'resources' | 'nonResourceURLs') =>
    [...groupBy(rules, (rule) => keyWithout(rule, field)).values()].flatMap((alike) => {
      const values = [...new Set(alike.flatMap((rule) => rule[field] ?? []))].sort();
      return alike
        .slice(0, 1)
        .map((rule) => (values.length > 0 ? { ...rule, [field]: values } : rule));
    });
  const rules = join(join(join(parts, 'verbs'), 'resources'), 'nonResourceURLs');
  return rules.sort((a, b) => (keyWithout(a, 'verbs') < keyWithout(b, 'verbs') ? -1 : 1));
}

const FIELDS = ['apiGroups', 'resources', 'resourceNames', 'nonResourceURLs', 'verbs'] as const;

function keyWithout(rule: PolicyRule, field: keyof PolicyRule): string {
  return JSON.stringify(FIELDS.map((each) => (each === field ? [] : (rule[each] ?? []))));
}

/** Rights in words, such as "in demo: get, list secrets; cluster-wide: get nodes". */
export function describeRights(rights: Rights): string {
  const describe = ({
    verbs,
    apiGroups: [group] = [],
    resources,
    resourceNames = [],
    nonResourceURLs,
  }: PolicyRule) =>
    `${verbs.join(', ')} on ${(resources ?? nonResourceURLs ?? []).join(', ')}` +
    (group ? ` of ${group}` : '') +
    (resourceNames.length > 0 ? ` named ${resourceNames.join(', ')}` : '');
  return [...rights]
    .map(
      ([place, rules]) =>
        `${place ? `In ${place}` : 'Cluster-wide'}: ${rules.map(describe).join('; ')}.`,
    )
    .join(' ');
}
