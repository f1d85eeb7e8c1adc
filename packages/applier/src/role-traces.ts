import { kinds, type KubeObject } from '@olm-ts/api';
import { isAggregatedRole, isRoleTrace } from '@olm-ts/installer';
import { ignoring, isForbidden, pause } from '@olm-ts/kube';
import type { Access } from './objects.ts';
import { removeAsSeen } from './recreate.ts';

/** Several times what a write can wait for the aggregation controller's rate limit. */
const LATE_WRITE_MS = 1000;

/** Deletes what Kubernetes writes back of the aggregated ClusterRoles among those just `deleted`. */
export async function removeRoleTraces(access: Access, deleted: readonly KubeObject[]) {
  const { client, signal } = access;
  const roles = deleted.filter(isAggregatedRole);
  if (roles.length === 0) return;
  await pause(LATE_WRITE_MS, signal);
  for (const { metadata } of roles) {
    const live = await client
      .get(kinds.ClusterRole, metadata, { signal })
      .catch(ignoring(isForbidden));
    if (live && isRoleTrace(live)) await removeAsSeen(access, kinds.ClusterRole, live);
  }
}
