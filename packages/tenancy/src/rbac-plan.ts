import {
  keyOf,
  type ClusterRole,
  type ClusterRoleBinding,
  type ClusterServiceVersion,
  type KubeObject,
  type ObjectName,
  type OperatorGroup,
} from '@olm-ts/api';
import { contentHash } from '@olm-ts/naming';
import { reachOf, type Admission } from './admission.ts';
import { extendedFrom, wasPromotedByV0 } from './extended-rbac.ts';
import { grantsOf, type Grant, type OwnRbac } from './grants.ts';

/** The target that stands for the whole cluster. */
export const CLUSTER = '';

/** The permissions that an operator has beyond its own namespace, and where. */
export interface RbacPlan {
  readonly csv: ClusterServiceVersion;
  readonly grants: readonly Grant[];
  /** Absent while the operator may gain nothing. */
  readonly group: OperatorGroup | undefined;
  readonly targets: 'all' | ReadonlySet<string>;
  /** Changes whenever what a target should hold does. */
  readonly signature: string;
}

/** The roles and bindings that extend one operator's permissions to one target. */
export interface Extension {
  readonly roles: readonly ClusterRole[];
  readonly bindings: readonly ClusterRoleBinding[];
}

/** Works out where an operator's permissions are extended to. A global one's go to `CLUSTER`. */
export function planRbac(csv: ClusterServiceVersion, admission: Admission, own: OwnRbac): RbacPlan {
  const { targets, frozen } = reachOf(csv, admission);
  const group = frozen ? undefined : admission.group;
  const grants = grantsOf(csv, own);
  const { clusterPermissions } = csv.spec.install.spec ?? {};
  const account = group?.spec?.serviceAccountName;
  const signature = contentHash([frozen, grants, clusterPermissions, account]);
  const plan = { csv, grants, group, signature };
  if (targets === 'all') return { ...plan, targets: frozen ? 'all' : new Set([CLUSTER]) };
  return { ...plan, targets: new Set(targets.filter((name) => name !== csv.metadata.namespace)) };
}

/** Whether a role or binding extends the permissions of that CSV. */
export function extendsCsv(object: KubeObject, csv: ObjectName): boolean {
  const source = extendedFrom(object);
  return !!source && keyOf(source) === keyOf(csv);
}

/** Picks a CSV's extension from a target's RBAC. With `v0`, ClusterRoles that OLM v0 made count. */
export function extensionOf(
  csv: ObjectName,
  found: Extension,
  v0?: { readonly csv: KubeObject | undefined; readonly own: OwnRbac },
): Extension {
  const roles = found.roles.filter(
    (role) => extendsCsv(role, csv) || (v0?.csv && wasPromotedByV0(v0.csv, role, v0.own)),
  );
  const names = v0 ? roles.map(({ metadata }) => metadata.name) : [];
  const bindings = found.bindings.filter(
    (binding) => extendsCsv(binding, csv) || names.includes(binding.roleRef.name),
  );
  return { roles, bindings };
}

/** What to delete and to grant in one target. `plan` is undefined once the operator is gone. */
export function planExtension(
  plan: RbacPlan | undefined,
  { target, isOpen, existing }: { target: string; isOpen: boolean; existing: Extension },
): { revoke: Extension; grant: Grant[] } {
  if (!plan || (plan.targets !== 'all' && !plan.targets.has(target))) {
    return { revoke: existing, grant: [] };
  }
  if (!plan.group || !isOpen) return { revoke: { roles: [], bindings: [] }, grant: [] };
  const isStale = (field: 'roleNames' | 'bindingNames') => (object: KubeObject) =>
    !plan.grants.some((grant) => grant[field].includes(object.metadata.name));
  const roles = existing.roles.filter(isStale('roleNames'));
  const bindings = existing.bindings.filter(isStale('bindingNames'));
  return { revoke: { roles, bindings }, grant: plan.grants.filter(({ approved }) => approved) };
}
