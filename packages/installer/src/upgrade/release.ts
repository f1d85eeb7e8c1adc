import {
  deploymentsOf,
  type ClusterServiceVersion,
  type KubeObject,
  type PodSpec,
} from '@olm-ts/api';
import type { Targets } from '@olm-ts/tenancy';

/** One side of an upgrade. Before a first install there is no CSV, though objects may exist. */
export interface Release {
  readonly csv?: ClusterServiceVersion | undefined;
  /** Its other objects, without the RBAC that OLM generates from the CSV. */
  readonly manifests: readonly KubeObject[];
}

/** Where the operator is installed. */
export interface Surroundings {
  readonly namespace: string;
  /** What its OperatorGroup selects. */
  readonly targets: Targets;
  /** The cluster's ClusterRoles and their bindings, and the namespace's Roles and theirs. */
  readonly rbac: readonly KubeObject[];
  /** Whether `rbac` lacks some, because the caller may not read them. */
  readonly rbacIsPartial?: boolean | undefined;
}

/** Nothing has checked a manifest against its schema yet, so a list may be anything. */
export function itemsOf<T>(list: readonly T[] | undefined): T[] {
  return Array.isArray(list) ? (list as T[]).filter((item) => item != null) : [];
}

export interface Workload {
  readonly name: string;
  readonly account: string;
  readonly pod: Partial<PodSpec>;
  readonly annotations: Readonly<Record<string, string>>;
}

export function workloadsOf({ csv }: Release): Workload[] {
  return (csv ? deploymentsOf(csv) : []).map(({ name, spec: { template } }) => {
    const pod: Partial<PodSpec> = template.spec ?? {};
    const account = [pod.serviceAccountName, pod.serviceAccount].find(Boolean) ?? 'default';
    return { name, account, pod, annotations: template.metadata?.annotations ?? {} };
  });
}
