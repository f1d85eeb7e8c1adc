import type * as admission from 'kubernetes-types/admissionregistration/v1.js';
import type * as apiextensions from 'kubernetes-types/apiextensions/v1.js';
import type * as apps from 'kubernetes-types/apps/v1.js';
import type * as batch from 'kubernetes-types/batch/v1.js';
import type * as coordination from 'kubernetes-types/coordination/v1.js';
import type * as core from 'kubernetes-types/core/v1.js';
import type * as networking from 'kubernetes-types/networking/v1.js';
import type * as rbac from 'kubernetes-types/rbac/v1.js';
import type { KubeObject, NamespacedMetadata } from './object.ts';

// client-node's V1 types rename fields and hold Dates, so they are not what goes over the wire.
type ClusterScoped<T> = Omit<T, keyof KubeObject> & KubeObject;
type Namespaced<T> = ClusterScoped<T> & { metadata: NamespacedMetadata };

export interface APIService extends KubeObject {
  spec: {
    group?: string;
    version?: string;
    groupPriorityMinimum: number;
    versionPriority: number;
    caBundle?: string;
    service?: { namespace?: string; name?: string; port?: number };
  };
  status?: { conditions?: apiextensions.CustomResourceDefinitionCondition[] };
}

export type ClusterRole = ClusterScoped<rbac.ClusterRole>;
export type ClusterRoleBinding = ClusterScoped<rbac.ClusterRoleBinding>;
export type ConfigMap = Namespaced<core.ConfigMap>;
export type CustomResourceDefinition = ClusterScoped<apiextensions.CustomResourceDefinition>;
export type Deployment = Namespaced<apps.Deployment>;
export type Event = Namespaced<core.Event>;
export type Job = Namespaced<batch.Job>;
export type Lease = Namespaced<coordination.Lease>;
export type MutatingWebhookConfiguration = ClusterScoped<admission.MutatingWebhookConfiguration>;
export type Namespace = ClusterScoped<core.Namespace>;
export type NetworkPolicy = Namespaced<networking.NetworkPolicy>;
export type Pod = Namespaced<core.Pod>;
export type ReplicaSet = Namespaced<apps.ReplicaSet>;
export type Role = Namespaced<rbac.Role>;
export type RoleBinding = Namespaced<rbac.RoleBinding>;
export type Secret = Namespaced<core.Secret>;
export type Service = Namespaced<core.Service>;
export type ServiceAccount = Namespaced<core.ServiceAccount>;
export type ValidatingWebhookConfiguration =
  ClusterScoped<admission.ValidatingWebhookConfiguration>;
