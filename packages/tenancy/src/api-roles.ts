import {
  kinds,
  LABELS,
  MANAGED,
  ownerLabels,
  ownerReferenceTo,
  typeMeta,
  type ClusterRole,
  type KubeObject,
  type OperatorGroup,
  type PolicyRule,
} from '@olm-ts/api';
import { fnv1a64, operatorGroupRoleName } from '@olm-ts/naming';
import {
  listedApis,
  providedApis,
  sortedSet,
  type ApiProvider,
  type OwnedApi,
} from './provided-apis.ts';

const LEVELS = ['admin', 'edit', 'view'] as const;
type Level = (typeof LEVELS)[number];

const VERBS: Record<Level, string[]> = {
  admin: ['*'],
  edit: ['create', 'update', 'patch', 'delete'],
  view: ['get', 'list', 'watch'],
};

function aggregationLabel(api: string, level: Level): Record<string, string> {
  return { [`olm.opgroup.permissions/aggregate-to-${fnv1a64(api)}-${level}`]: 'true' };
}

/** The ClusterRoles that let people use one API. `server` is its CRD or APIService. */
export function apiRoles(api: OwnedApi, server: KubeObject): ClusterRole[] {
  const isCrd = api.servedBy.kind === 'CustomResourceDefinition';
  const role = (suffix: string, level: Level, rule: PolicyRule): ClusterRole => ({
    ...typeMeta(kinds.ClusterRole),
    metadata: {
      name: `${isCrd ? api.servedBy.name : api.plural}-${api.version}-${suffix}`,
      labels: {
        ...MANAGED,
        [`rbac.authorization.k8s.io/aggregate-to-${level}`]: 'true',
        ...aggregationLabel(api.id, level),
      },
      ownerReferences: [ownerReferenceTo(server)],
    },
    rules: [rule],
  });

  const roles = LEVELS.map((level) =>
    role(level, level, { apiGroups: [api.group], resources: [api.plural], verbs: VERBS[level] }),
  );
  if (!isCrd) return roles;
  const readDefinition = {
    apiGroups: ['apiextensions.k8s.io'],
    resources: ['customresourcedefinitions'],
    resourceNames: [api.servedBy.name],
    verbs: ['get'],
  };
  return [...roles, role('crdview', 'view', readDefinition)];
}

/** The names to try for one of `apiRoles`. An APIService's lacks its group, so another may have it. */
export function apiRoleNames({ plural, group, servedBy }: OwnedApi, name: string): string[] {
  if (servedBy.kind !== 'APIService') return [name];
  return [name, `${plural}.${group}${name.slice(plural.length)}`];
}

/** A group's admin, edit and view ClusterRoles, which gather the roles of its operators' APIs. */
export function groupRoles(group: OperatorGroup, members: readonly ApiProvider[]): ClusterRole[] {
  const apis = sortedSet([...listedApis(group), ...members.flatMap(providedApis)]);
  return LEVELS.map((level) => {
    const clusterRoleSelectors = apis.map((api) => ({ matchLabels: aggregationLabel(api, level) }));
    return {
      ...typeMeta(kinds.ClusterRole),
      metadata: {
        name: operatorGroupRoleName(group.metadata, level),
        labels: { ...MANAGED, ...ownerLabels(group) },
      },
      ...(apis.length > 0 && { aggregationRule: { clusterRoleSelectors } }),
    };
  });
}

/** Whether a ClusterRole that has the name of one of `apiRoles` may be taken for it. */
export function isRoleOfApi({ metadata }: ClusterRole, { servedBy }: OwnedApi): boolean {
  return (
    metadata.ownerReferences?.some(({ name }) => name === servedBy.name) ??
    metadata.labels?.[LABELS.managed] === 'true'
  );
}
