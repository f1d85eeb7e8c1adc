import { kinds, resourceType, type ResourceType } from '@olm-ts/api';

const CONSOLE_KINDS = ['CLIDownload', 'Link', 'Plugin', 'QuickStart', 'YAMLSample'];

/** The cluster-scoped kinds that a bundle may ship, CRDs aside. Several installs can want one object. */
export const SHAREABLE_KINDS: readonly ResourceType[] = [
  kinds.ClusterRoleBinding,
  kinds.ClusterRole,
  resourceType('scheduling.k8s.io/v1', 'PriorityClass', 'Cluster', 'priorityclasses'),
  ...CONSOLE_KINDS.map((kind) =>
    resourceType('console.openshift.io/v1', `Console${kind}`, 'Cluster'),
  ),
];

/** What sends the API server's calls to an operator's pods. */
export const ROUTE_KINDS: readonly ResourceType[] = [
  kinds.ValidatingWebhookConfiguration,
  kinds.MutatingWebhookConfiguration,
  kinds.APIService,
];

/** Every cluster-scoped kind that an install can leave. Garbage collection reaches none of them. */
export const REMOVED_KINDS = [...ROUTE_KINDS, ...SHAREABLE_KINDS];
