import { kinds, LABELS } from '@olm-ts/api';

const NAMESPACED = [
  kinds.Subscription,
  kinds.InstallPlan,
  kinds.ClusterServiceVersion,
  kinds.CatalogSource,
  kinds.OperatorGroup,
  kinds.ConfigMap,
  kinds.Deployment,
  kinds.Service,
  kinds.ServiceAccount,
  kinds.Role,
  kinds.RoleBinding,
];
const CLUSTER_SCOPED = [kinds.ClusterRole, kinds.ClusterRoleBinding];
const MADE_BY_KUBERNETES = ['ConfigMap/kube-root-ca.crt', 'ServiceAccount/default'];

/** `Kind/name` of what is in a namespace, and of the cluster's RBAC that something there owns. */
export async function inventory(client, namespace) {
  const list = (type, scope) =>
    client.list(type, { ...scope, metadataOnly: true }).catch((error) => {
      if (error.status === 404) return [];
      throw error;
    });
  const lists = await Promise.all([
    ...NAMESPACED.map((type) => list(type, { namespace })),
    ...CLUSTER_SCOPED.map((type) =>
      list(type, { labelSelector: `${LABELS.ownerNamespace}=${namespace}` }),
    ),
  ]);
  return lists
    .flat()
    .map(({ kind, metadata }) => `${kind}/${metadata.name}`)
    .filter((name) => !MADE_BY_KUBERNETES.includes(name))
    .sort();
}
