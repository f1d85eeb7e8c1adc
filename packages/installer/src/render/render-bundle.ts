import {
  ANNOTATIONS,
  deploymentsOf,
  kinds,
  type ClusterServiceVersion,
  type Manifest,
} from '@olm-ts/api';
import { READ_NAMESPACES } from '@olm-ts/tenancy';
import type { InstallOwner } from '../owner.ts';
import { distinctAndNew, isKind, type BundleContent } from '../plan/bundle-objects.ts';
import { generatedRbac } from '../plan/generated-rbac.ts';
import type { Install } from './install.ts';

interface RenderOptions extends Partial<
  Pick<Install, 'predecessors' | 'rivals' | 'config' | 'proxy' | 'env'>
> {
  /** The one namespace that the operator serves. By default it serves all. */
  readonly watchNamespace?: string | undefined;
}

/**
 * A bundle as an install of `owner`, which needs no CSV or OperatorGroup in the cluster. `objects`
 * are its manifests, accounts and RBAC, which are written first, and `inTarget` its RBAC in a
 * `watchNamespace` that is not its own. `install` stands for its Deployments, Services,
 * certificates and webhooks.
 */
export function renderBundle(
  bundle: Pick<BundleContent, 'csv' | 'manifests'>,
  owner: InstallOwner,
  { watchNamespace, ...options }: RenderOptions = {},
): { objects: Manifest[]; inTarget: Manifest[]; install: Install } {
  const csv = serving(bundle.csv, watchNamespace);
  const rbac = generatedRbac(csv, owner);
  const labels = { ...owner.labels };
  const isElsewhere = watchNamespace !== undefined && watchNamespace !== owner.namespace;
  const roles = rbac.filter((each) => isKind(each, kinds.Role) || isKind(each, kinds.RoleBinding));
  const namespaceSelector = watchNamespace
    ? { matchLabels: { 'kubernetes.io/metadata.name': watchNamespace } }
    : undefined;
  return {
    objects: distinctAndNew([...bundle.manifests, ...rbac], labels),
    inTarget: isElsewhere ? distinctAndNew(roles, labels) : [],
    install: { predecessors: [], rivals: [], ...options, namespaceSelector, csv, owner },
  };
}

// What an OperatorGroup would do: tell the pods, and extend a global operator's permissions to the cluster.
function serving(csv: ClusterServiceVersion, target = ''): ClusterServiceVersion {
  const annotations = { ...csv.metadata.annotations, [ANNOTATIONS.targetNamespaces]: target };
  const metadata = { ...csv.metadata, annotations };
  if (target) return { ...csv, metadata };
  const { permissions = [], clusterPermissions = [] } = csv.spec.install.spec ?? {};
  const deployments = deploymentsOf(csv);
  const extended = permissions.map((each) => ({
    ...each,
    rules: [...each.rules, READ_NAMESPACES],
  }));
  const spec = { deployments, clusterPermissions: [...clusterPermissions, ...extended] };
  return { ...csv, metadata, spec: { ...csv.spec, install: { ...csv.spec.install, spec } } };
}
