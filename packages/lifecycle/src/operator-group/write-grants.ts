import {
  kinds,
  type ClusterRole,
  type ClusterRoleBinding,
  type ClusterServiceVersion,
  type KubeObject,
} from '@olm-ts/api';
import { ensureObject } from '@olm-ts/applier';
import { isSameJson } from '@olm-ts/controller-kit';
import type { KubeClient } from '@olm-ts/kube';
import { extendedBinding, extendedRole, type Destination, type Grant } from '@olm-ts/tenancy';
import type { Runtime } from '../runtime/context.ts';
import type { RbacScope } from './rbac-scope.ts';
import { underFreeName } from './under-free-name.ts';

/** The roles and bindings that extend one operator's permissions to one destination. */
export interface Extension {
  readonly roles: readonly ClusterRole[];
  readonly bindings: readonly ClusterRoleBinding[];
}

export interface GrantWriter {
  /** The group's `serviceAccountName`, if it has one: nothing is granted that it does not hold. */
  readonly installer: KubeClient;
  readonly csv: ClusterServiceVersion;
  readonly to: Destination;
  readonly scope: RbacScope;
  readonly existing: Extension;
  readonly isOurs: (object: KubeObject) => boolean;
}

/** Copies are listed late after a restart. Not to ask for the owner meanwhile would remove it. */
function keepingOwner<T extends KubeObject>(wanted: T, live: KubeObject | undefined): T {
  const ownerReferences =
    wanted.metadata.ownerReferences ??
    live?.metadata.ownerReferences?.filter(({ kind }) => kind === kinds.ClusterServiceVersion.kind);
  return { ...wanted, metadata: { ...wanted.metadata, ownerReferences } };
}

/** Makes one grant's role and binding exist as they should. */
export async function writeGrant(runtime: Runtime, writer: GrantWriter, grant: Grant) {
  const { client, signal } = runtime;
  const { installer, csv, to, scope, existing, isOurs } = writer;

  const role = await underFreeName(grant.roleNames, existing.roles, (name, live) =>
    ensureObject(
      installer,
      scope.roleType,
      keepingOwner(extendedRole(csv, grant, name, to), live),
      {
        live,
        mayAdopt: (found) => found === live || isOurs(found),
        signal,
      },
    ),
  );
  await underFreeName(grant.bindingNames, existing.bindings, async (name, live) => {
    const wanted = keepingOwner(extendedBinding(csv, grant, { binding: name, role }, to), live);
    if (live && !isSameJson(live.roleRef, wanted.roleRef)) {
      // A binding's role cannot be changed.
      await client.delete(scope.bindingType, live.metadata, { uid: live.metadata.uid, signal });
      live = undefined;
    }
    const mayAdopt = (found: ClusterRoleBinding) => found === live || isOurs(found);
    await ensureObject(installer, scope.bindingType, wanted, { live, mayAdopt, signal });
  });
}

/** Deletes with OLM's own rights, so that no group's account can stand in the way. */
export async function revoke(
  { client, signal }: Runtime,
  scope: RbacScope,
  { roles, bindings }: Extension,
): Promise<void> {
  for (const { metadata } of bindings) {
    await client.delete(scope.bindingType, metadata, { uid: metadata.uid, signal });
  }
  for (const { metadata } of roles) {
    await client.delete(scope.roleType, metadata, { uid: metadata.uid, signal });
  }
}
