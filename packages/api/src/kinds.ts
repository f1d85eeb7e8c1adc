import type * as builtIn from './built-in-types.ts';
import { gvkOf, type GroupVersionKind, type KubeObject } from './object.ts';
import type * as olm from './schemas/types.ts';

/** Where the API server serves a kind. `T` is the type of its objects. */
export interface ResourceType<T extends KubeObject = KubeObject> extends GroupVersionKind {
  readonly apiVersion: string;
  readonly plural: string;
  readonly namespaced: boolean;
  /** Never set: it only carries `T`. */
  readonly objectType?: T;
}

/** The plural that Kubernetes' own generators would give a kind. */
function pluralOf(kind: string): string {
  const singular = kind.toLowerCase();
  if (singular === 'endpoints') return singular;
  if (/(s|x|z|ch|sh)$/.test(singular)) return `${singular}es`;
  return `${singular.replace(/(?<![aeiou])y$/, 'ie')}s`;
}

/** Describes a kind that `kinds` lacks, such as that of your own CRD. */
export function resourceType<T extends KubeObject = KubeObject>(
  apiVersion: string,
  kind: string,
  scope: 'Namespaced' | 'Cluster',
  plural = pluralOf(kind),
): ResourceType<T> {
  return { ...gvkOf({ apiVersion, kind }), apiVersion, plural, namespaced: scope === 'Namespaced' };
}

/** Describes the objects of a CRD, in one of its versions. */
export function typeInCrd(
  { spec }: builtIn.CustomResourceDefinition,
  version: string,
): ResourceType {
  const scope = spec.scope === 'Cluster' ? 'Cluster' : 'Namespaced';
  return resourceType(`${spec.group}/${version}`, spec.names.kind, scope, spec.names.plural);
}

/** The API group of OLM's own kinds. */
export const OLM_GROUP = 'operators.coreos.com';
const V1ALPHA1 = `${OLM_GROUP}/v1alpha1`;
const V1 = `${OLM_GROUP}/v1`;
const RBAC = 'rbac.authorization.k8s.io/v1';
const ADMISSION = 'admissionregistration.k8s.io/v1';

/** OLM's eight kinds, and the built-in kinds that it reads or writes. */
// prettier-ignore
export const kinds = {
  CatalogSource: resourceType<olm.CatalogSource>(V1ALPHA1, 'CatalogSource', 'Namespaced'),
  ClusterServiceVersion: resourceType<olm.ClusterServiceVersion>(V1ALPHA1, 'ClusterServiceVersion', 'Namespaced'),
  InstallPlan: resourceType<olm.InstallPlan>(V1ALPHA1, 'InstallPlan', 'Namespaced'),
  OLMConfig: resourceType<olm.OLMConfig>(V1, 'OLMConfig', 'Cluster'),
  Operator: resourceType<olm.Operator>(V1, 'Operator', 'Cluster'),
  OperatorCondition: resourceType<olm.OperatorCondition>(`${OLM_GROUP}/v2`, 'OperatorCondition', 'Namespaced'),
  OperatorGroup: resourceType<olm.OperatorGroup>(V1, 'OperatorGroup', 'Namespaced'),
  Subscription: resourceType<olm.Subscription>(V1ALPHA1, 'Subscription', 'Namespaced'),

  APIService: resourceType<builtIn.APIService>('apiregistration.k8s.io/v1', 'APIService', 'Cluster'),
  ClusterRole: resourceType<builtIn.ClusterRole>(RBAC, 'ClusterRole', 'Cluster'),
  ClusterRoleBinding: resourceType<builtIn.ClusterRoleBinding>(RBAC, 'ClusterRoleBinding', 'Cluster'),
  ConfigMap: resourceType<builtIn.ConfigMap>('v1', 'ConfigMap', 'Namespaced'),
  CustomResourceDefinition: resourceType<builtIn.CustomResourceDefinition>('apiextensions.k8s.io/v1', 'CustomResourceDefinition', 'Cluster'),
  Deployment: resourceType<builtIn.Deployment>('apps/v1', 'Deployment', 'Namespaced'),
  Event: resourceType<builtIn.Event>('v1', 'Event', 'Namespaced'),
  Job: resourceType<builtIn.Job>('batch/v1', 'Job', 'Namespaced'),
  Lease: resourceType<builtIn.Lease>('coordination.k8s.io/v1', 'Lease', 'Namespaced'),
  MutatingWebhookConfiguration: resourceType<builtIn.MutatingWebhookConfiguration>(ADMISSION, 'MutatingWebhookConfiguration', 'Cluster'),
  Namespace: resourceType<builtIn.Namespace>('v1', 'Namespace', 'Cluster'),
  NetworkPolicy: resourceType<builtIn.NetworkPolicy>('networking.k8s.io/v1', 'NetworkPolicy', 'Namespaced'),
  Pod: resourceType<builtIn.Pod>('v1', 'Pod', 'Namespaced'),
  ReplicaSet: resourceType<builtIn.ReplicaSet>('apps/v1', 'ReplicaSet', 'Namespaced'),
  Role: resourceType<builtIn.Role>(RBAC, 'Role', 'Namespaced'),
  RoleBinding: resourceType<builtIn.RoleBinding>(RBAC, 'RoleBinding', 'Namespaced'),
  Secret: resourceType<builtIn.Secret>('v1', 'Secret', 'Namespaced'),
  Service: resourceType<builtIn.Service>('v1', 'Service', 'Namespaced'),
  ServiceAccount: resourceType<builtIn.ServiceAccount>('v1', 'ServiceAccount', 'Namespaced'),
  ValidatingWebhookConfiguration: resourceType<builtIn.ValidatingWebhookConfiguration>(ADMISSION, 'ValidatingWebhookConfiguration', 'Cluster'),
} as const;

/** The API group of OLM v1's kinds. */
export const OLM_V1_GROUP = 'olm.operatorframework.io';

/** OLM v1's two kinds. Unlike `kinds`, a cluster with OLM may lack them, or have upstream's. */
// prettier-ignore
export const v1Kinds = {
  ClusterCatalog: resourceType<olm.ClusterCatalog>(`${OLM_V1_GROUP}/v1`, 'ClusterCatalog', 'Cluster'),
  ClusterExtension: resourceType<olm.ClusterExtension>(`${OLM_V1_GROUP}/v1`, 'ClusterExtension', 'Cluster'),
} as const;

/** The `apiVersion` and `kind` fields of a new object: `{ ...typeMeta(kinds.Role), metadata }`. */
export function typeMeta({ apiVersion, kind }: ResourceType): Omit<KubeObject, 'metadata'> {
  return { apiVersion, kind };
}
