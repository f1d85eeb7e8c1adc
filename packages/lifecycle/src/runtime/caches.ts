import {
  isCopiedCsv,
  keyOf,
  kinds,
  labelledOwner,
  LABELS,
  MANAGED_SELECTOR,
  type ClusterRole,
  type ClusterRoleBinding,
  type ClusterServiceVersion,
  type CustomResourceDefinition,
  type KubeObject,
  type ObjectName,
  type Role,
  type RoleBinding,
} from '@olm-ts/api';
import { DEFAULT_SHARE, defineCache } from '@olm-ts/controller-kit';
import { consoleCopyBytes } from '@olm-ts/copied-csv';
import { extendedFrom, ownedApis, providedKinds, selectorOf } from '@olm-ts/tenancy';
import { apiNamesOf, owningCsvs } from '@olm-ts/v0-rules';
import { listOriginals } from './list-originals.ts';

// The caches that several controllers read. One that a single controller reads is defined beside it.

const MIB = 2 ** 20;
/** Each of these objects is an order for work. */
const requests = { share: { objects: 250, bytes: 8 * MIB }, mustBeWhole: true };
export const subscriptionCache = defineCache(kinds.Subscription, requests);
export const installPlanCache = defineCache(kinds.InstallPlan, { share: 'unlimited' });
export const catalogSourceCache = defineCache(kinds.CatalogSource, requests);
export { olmConfigCache } from '@olm-ts/content-store';
export const operatorConditionCache = defineCache(kinds.OperatorCondition, { mustBeWhole: true });

/** Groups conflict across namespaces, so even a single install has to see them all. */
export const operatorGroupCache = defineCache(kinds.OperatorGroup, {
  allNamespaces: true,
  share: 'unlimited',
  indexes: {
    target: ({ status }) => status?.namespaces ?? [],
    selectsBy: (group) => (selectorOf(group) ? ['label'] : []),
  },
});

const consoleBytes = new WeakMap<ClusterServiceVersion, number>();
/** The size of one `Console` copy of a cached CSV. It is taken before the icon and description go. */
export const consoleBytesOf = (csv: ClusterServiceVersion) => consoleBytes.get(csv) ?? 0;

/** An index for cluster-scoped kinds, which no tenant can fill with owners. */
export const owningCsv = ({ metadata }: KubeObject) =>
  metadata.namespace ? [] : owningCsvs(metadata).map(keyOf);

/** Originals only, without their icon and description: patch these, never update them. */
export const csvCache = defineCache<ClusterServiceVersion>(kinds.ClusterServiceVersion, {
  labelSelector: `!${LABELS.copiedFrom}`,
  share: 'unlimited',
  listWith: listOriginals,
  transform: (csv): ClusterServiceVersion => {
    const { icon, description, ...spec } = csv.spec;
    const kept = { ...csv, spec };
    if (!isCopiedCsv(csv)) consoleBytes.set(kept, consoleCopyBytes(csv));
    return kept;
  },
  indexes: {
    name: ({ metadata }) => [metadata.name],
    providedKind: providedKinds,
    usedApi: apiNamesOf,
    apiServer: (csv) => ownedApis(csv).map(({ servedBy }) => servedBy.name),
  },
});

/** Without schemas, which can be megabytes each: patch these, never update them. */
export const crdCache = defineCache(kinds.CustomResourceDefinition, {
  indexes: { owningCsv },
  transform: (crd): CustomResourceDefinition => {
    const { 'kubectl.kubernetes.io/last-applied-configuration': applied, ...annotations } =
      crd.metadata.annotations ?? {};
    const versions = crd.spec.versions.map(({ name, served, storage }) => ({
      name,
      served,
      storage,
    }));
    return { ...crd, metadata: { ...crd.metadata, annotations }, spec: { ...crd.spec, versions } };
  },
});

/** Name, UID, labels and whether it is terminating. */
export const namespaceCache = defineCache(kinds.Namespace, {
  metadataOnly: true,
  indexes: { owningCsv },
  transform: ({ apiVersion, kind, metadata }) => {
    const { name, uid, resourceVersion, labels, deletionTimestamp } = metadata;
    return {
      apiVersion,
      kind,
      metadata: { name, uid, resourceVersion, labels, deletionTimestamp },
    };
  },
});

const managed = { labelSelector: MANAGED_SELECTOR, mustBeWhole: true };
export const deploymentCache = defineCache(kinds.Deployment, {
  ...managed,
  // A pod template repeats its CSV's annotations, so a real operator's averages over 20 KiB.
  share: { ...DEFAULT_SHARE, bytes: 8 * MIB },
});
export const serviceCache = defineCache(kinds.Service, managed);
export const serviceAccountCache = defineCache(kinds.ServiceAccount, managed);

const keys = (name: ObjectName | undefined) => (name ? [keyOf(name)] : []);
const managedRbac = {
  ...managed,
  indexes: {
    csv: ({ metadata }: KubeObject) => keys(labelledOwner(metadata, 'ClusterServiceVersion')),
    owningCsv,
    group: ({ metadata }: KubeObject) => keys(labelledOwner(metadata, 'OperatorGroup')),
    extends: (object: KubeObject) => keys(extendedFrom(object)),
  },
};
export const roleCache = defineCache<Role>(kinds.Role, managedRbac);
export const roleBindingCache = defineCache<RoleBinding>(kinds.RoleBinding, managedRbac);
export const clusterRoleCache = defineCache<ClusterRole>(kinds.ClusterRole, managedRbac);
export const clusterRoleBindingCache = defineCache<ClusterRoleBinding>(
  kinds.ClusterRoleBinding,
  managedRbac,
);
