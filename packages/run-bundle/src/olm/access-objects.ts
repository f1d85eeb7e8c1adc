import {
  kinds,
  OLM_GROUP,
  typeMeta,
  type ClusterRole,
  type ClusterRoleBinding,
  type PolicyRule,
  type Role,
  type RoleBinding,
  type ServiceAccount,
  type Subject,
} from '@olm-ts/api';
import { NAMES, PART_OF } from './installation.ts';

const RBAC_GROUP = kinds.Role.group;
const READ = ['get', 'list', 'watch'];
const WRITE = ['create', 'update', 'patch', 'delete'];
const EVERYONE = { apiGroup: RBAC_GROUP, kind: 'Group', name: 'system:authenticated' };
const OLM_MADE = ['clusterserviceversions', 'catalogsources', 'installplans'];

/** The controller's account, and what the cluster's users may do with OLM's API. */
export function accessObjects(
  namespace: string,
): (ServiceAccount | ClusterRole | ClusterRoleBinding)[] {
  const account = { name: NAMES.serviceAccount, namespace };
  return [
    { ...typeMeta(kinds.ServiceAccount), metadata: { ...account, labels: PART_OF } },
    // A bundle may ask for any permission, and only who holds one may grant it.
    clusterRole(NAMES.clusterRole, [
      { apiGroups: ['*'], resources: ['*'], verbs: ['*'] },
      { nonResourceURLs: ['*'], verbs: ['*'] },
    ]),
    clusterRoleBinding(NAMES.clusterRoleBinding, NAMES.clusterRole, {
      kind: 'ServiceAccount',
      ...account,
    }),
    clusterRole(
      'aggregate-olm-edit',
      [olmRule(['subscriptions'], WRITE), olmRule(OLM_MADE, ['delete'])],
      ['admin', 'edit'],
    ),
    clusterRole(
      'aggregate-olm-view',
      [
        olmRule([...OLM_MADE, 'subscriptions', 'operatorgroups'], READ),
        {
          apiGroups: [`packages.${OLM_GROUP}`],
          resources: ['packagemanifests', 'packagemanifests/icon'],
          verbs: ['get', 'list'],
        },
      ],
      ['admin', 'edit', 'view'],
    ),
    // Tenants and consoles learn from the OLMConfig where copied CSVs are kept.
    clusterRole('olm-config-viewer', [
      {
        apiGroups: [OLM_GROUP],
        resources: ['olmconfigs'],
        resourceNames: ['cluster'],
        verbs: ['get'],
      },
    ]),
    clusterRoleBinding('olm-config-viewer', 'olm-config-viewer', EVERYONE),
  ];
}

/** Lets every user read the copied CSVs that a protected namespace keeps. */
export function copyViewerObjects(namespace: string): [Role, RoleBinding] {
  const metadata = { name: NAMES.copyViewer, namespace, labels: PART_OF };
  return [
    {
      ...typeMeta(kinds.Role),
      metadata,
      rules: [olmRule(['clusterserviceversions'], READ)],
    },
    {
      ...typeMeta(kinds.RoleBinding),
      metadata,
      roleRef: { apiGroup: RBAC_GROUP, kind: 'Role', name: metadata.name },
      subjects: [EVERYONE],
    },
  ];
}

function olmRule(resources: string[], verbs: string[]): PolicyRule {
  return { apiGroups: [OLM_GROUP], resources, verbs };
}

function clusterRole(name: string, rules: PolicyRule[], aggregateTo: string[] = []): ClusterRole {
  const aggregation = aggregateTo.map(
    (role) => [`${RBAC_GROUP}/aggregate-to-${role}`, 'true'] as const,
  );
  const labels = { ...PART_OF, ...Object.fromEntries(aggregation) };
  return { ...typeMeta(kinds.ClusterRole), metadata: { name, labels }, rules };
}

function clusterRoleBinding(name: string, role: string, subject: Subject): ClusterRoleBinding {
  return {
    ...typeMeta(kinds.ClusterRoleBinding),
    metadata: { name, labels: PART_OF },
    roleRef: { apiGroup: RBAC_GROUP, kind: 'ClusterRole', name: role },
    subjects: [subject],
  };
}
