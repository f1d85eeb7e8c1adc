import type { ClusterServiceVersion, OperatorGroup } from '@olm-ts/api';
import { contentHash } from '@olm-ts/naming';
import { admit, grantsOf, reachOf, type Grant, type HomeRbac } from '@olm-ts/tenancy';
import { roleBindingCache, roleCache } from '../runtime/caches.ts';
import type { Runtime } from '../runtime/context.ts';
import type { Spread } from './fan-out.ts';
import { CLUSTER } from './rbac-scope.ts';
import { tenancyView } from './tenancy-view.ts';

export interface RbacSpread extends Spread {
  readonly csv: ClusterServiceVersion;
  readonly grants: readonly Grant[];
  /** Absent while the operator may gain nothing. */
  readonly group: OperatorGroup | undefined;
}

export function homeRbac(runtime: Runtime, namespace: string): HomeRbac {
  return {
    roles: runtime.cache(roleCache).list(namespace),
    bindings: runtime.cache(roleBindingCache).list(namespace),
  };
}

/** Works out which permissions an operator has beyond its own namespace, and where. */
export function describeRbac(runtime: Runtime, csv: ClusterServiceVersion): RbacSpread {
  const { namespace } = csv.metadata;
  const admission = admit(csv, namespace, tenancyView(runtime));
  const { targets, frozen } = reachOf(csv, admission);
  const group = frozen ? undefined : admission.group;
  const grants = grantsOf(csv, homeRbac(runtime, namespace));
  const { clusterPermissions } = csv.spec.install.spec ?? {};
  const account = group?.spec?.serviceAccountName;
  const spread = {
    csv,
    grants,
    group,
    signature: contentHash([frozen, grants, clusterPermissions, account]),
  };
  if (targets === 'all') return { ...spread, targets: frozen ? 'all' : new Set([CLUSTER]) };
  return { ...spread, targets: new Set(targets.filter((target) => target !== namespace)) };
}
