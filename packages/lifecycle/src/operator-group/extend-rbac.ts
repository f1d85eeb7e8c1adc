import { keyOf, type KubeObject } from '@olm-ts/api';
import { ensureObject, underFreeName } from '@olm-ts/applier';
import { deleteEach, isSameJson, type Visit } from '@olm-ts/controller-kit';
import { componentLabelsOf } from '@olm-ts/installer';
import {
  CLUSTER,
  extendedBinding,
  extendedRole,
  extendsCsv,
  extensionOf,
  keepingOwner,
  planExtension,
  type RbacPlan,
} from '@olm-ts/tenancy';
import { copyCache } from '../copies/copy-cache.ts';
import type { Runtime } from '../runtime/context.ts';
import { installerClient } from '../runtime/scope.ts';
import type { IsHeld } from './held-permissions.ts';
import { ownRbac, rbacOf } from './rbac-scope.ts';
import { isOpen } from './tenancy-view.ts';

/** Gives one operator exactly its permissions in one target, or none if it is not a target. */
export async function extendRbac(runtime: Runtime, visit: Visit<RbacPlan>, isHeld: IsHeld) {
  const { source, target, plan } = visit;
  const { roles, bindings } = rbacOf(runtime, target);
  const existing = findExtension(runtime, visit);
  const observed = { target, isOpen: target === CLUSTER || isOpen(runtime, target), existing };
  const { revoke, grant: grants } = planExtension(plan, observed);

  // Deletes come first, so that a refused grant cannot keep an old one alive. They use OLM's own
  // rights, so that no group's account can stand in the way.
  await deleteEach(runtime, bindings.type, revoke.bindings);
  await deleteEach(runtime, roles.type, revoke.roles);
  if (!plan?.group || grants.length === 0) return;

  const { csv } = plan;
  // With a `serviceAccountName`, nothing is granted that this account does not hold.
  const installer = installerClient(runtime, plan.group);
  const copy = runtime.peek(copyCache).get({ name: source.name, namespace: target });
  const isOwnCopy = copy?.fingerprint.origin === source.namespace;
  const componentLabels = componentLabelsOf(csv.metadata);
  const to = { namespace: target, copy: isOwnCopy ? copy : undefined, componentLabels };
  const optionsFor = <T extends KubeObject>(live: T | undefined) => ({
    live,
    mayAdopt: (found: T) => found === live || extendsCsv(found, source),
    signal: runtime.signal,
  });

  for (const grant of grants) {
    const isBegun = existing.roles.some(({ metadata }) => grant.roleNames.includes(metadata.name));
    if (!isBegun && (await isHeld(csv, grant, target))) continue;
    const role = await underFreeName(grant.roleNames, existing.roles, (name, live) => {
      const wanted = keepingOwner(extendedRole(csv, grant, name, to), live);
      return ensureObject(installer, roles.type, wanted, optionsFor(live));
    });
    await underFreeName(grant.bindingNames, existing.bindings, async (binding, live) => {
      const wanted = keepingOwner(extendedBinding(csv, grant, { binding, role }, to), live);
      if (live && !isSameJson(live.roleRef, wanted.roleRef)) {
        // A binding's role cannot be changed.
        await deleteEach(runtime, bindings.type, [live]);
        live = undefined;
      }
      await ensureObject(installer, bindings.type, wanted, optionsFor(live));
    });
  }
}

function findExtension(runtime: Runtime, { source, target, plan }: Visit<RbacPlan>) {
  const { roles, bindings } = rbacOf(runtime, target);
  if (target !== CLUSTER) {
    return extensionOf(source, { roles: roles.list(target), bindings: bindings.list(target) });
  }
  const key = keyOf(source);
  const labelled = { roles: roles.byIndex('csv', key), bindings: bindings.byIndex('csv', key) };
  return extensionOf(source, labelled, { csv: plan?.csv, own: ownRbac(runtime, source.namespace) });
}
