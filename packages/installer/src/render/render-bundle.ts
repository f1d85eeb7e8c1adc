import { ANNOTATIONS, deploymentsOf, type ClusterServiceVersion, type Manifest } from '@olm-ts/api';
import { READ_NAMESPACES } from '@olm-ts/tenancy';
import type { InstallOwner } from '../owner.ts';
import { distinctAndNew, type BundleContent } from '../plan/bundle-objects.ts';
import { generatedRbac } from '../plan/generated-rbac.ts';
import type { Install } from './install.ts';

/**
 * A bundle as an install of `owner` that watches all namespaces, and needs no CSV or OperatorGroup
 * in the cluster. `objects` are its manifests, accounts and RBAC, which are written first.
 * `install` stands for its Deployments, Services, certificates and webhooks.
 */
export function renderBundle(
  bundle: Pick<BundleContent, 'csv' | 'manifests'>,
  owner: InstallOwner,
  options: Partial<Pick<Install, 'predecessors' | 'rivals' | 'config' | 'proxy'>> = {},
): { objects: Manifest[]; install: Install } {
  const csv = watchingAllNamespaces(bundle.csv);
  const objects = distinctAndNew([...bundle.manifests, ...generatedRbac(csv, owner)], {
    ...owner.labels,
  });
  return { objects, install: { predecessors: [], rivals: [], ...options, csv, owner } };
}

// What a global OperatorGroup would do: tell the pods, and extend their permissions to the cluster.
function watchingAllNamespaces(csv: ClusterServiceVersion): ClusterServiceVersion {
  const { permissions = [], clusterPermissions = [] } = csv.spec.install.spec ?? {};
  const deployments = deploymentsOf(csv);
  const extended = permissions.map((each) => ({
    ...each,
    rules: [...each.rules, READ_NAMESPACES],
  }));
  const spec = { deployments, clusterPermissions: [...clusterPermissions, ...extended] };
  const annotations = { ...csv.metadata.annotations, [ANNOTATIONS.targetNamespaces]: '' };
  return {
    ...csv,
    metadata: { ...csv.metadata, annotations },
    spec: { ...csv.spec, install: { ...csv.spec.install, spec } },
  };
}
