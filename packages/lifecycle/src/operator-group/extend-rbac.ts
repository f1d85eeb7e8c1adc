import { keyOf, type KubeObject } from '@olm-ts/api';
import { extendedFrom, wasPromotedByV0, type Grant } from '@olm-ts/tenancy';
import { copyCache } from '../copies/copy-cache.ts';
import type { Runtime } from '../runtime/context.ts';
import { installerClient } from '../runtime/scope.ts';
import { homeRbac, type RbacSpread } from './describe-rbac.ts';
import type { Visit } from './fan-out.ts';
import type { IsHeld } from './held-permissions.ts';
import { CLUSTER, scopeOf, type RbacScope } from './rbac-scope.ts';
import { isOpen } from './tenancy-view.ts';
import { revoke, writeGrant, type Extension } from './write-grants.ts';

/** Gives one operator exactly its permissions in one target, or none if it is not a target. */
export async function extendRbac(
  runtime: Runtime,
  visit: Visit<RbacSpread>,
  isHeld: IsHeld,
): Promise<void> {
  const { original, target, spread } = visit;
  const scope = scopeOf(runtime, target);
  const isOurs = (object: KubeObject) => {
    const source = extendedFrom(object);
    return !!source && keyOf(source) === keyOf(original);
  };
  const existing = findExtension(runtime, scope, visit, isOurs);
  if (!spread || (spread.targets !== 'all' && !spread.targets.has(target))) {
    return revoke(runtime, scope, existing);
  }
  const { csv, group, grants } = spread;
  if (!group || (target !== CLUSTER && !isOpen(runtime, target))) return;

  // What the CSV no longer asks for goes first, so that a refused grant cannot keep it alive.
  const isStale = (field: keyof Grant & `${string}Names`) => (object: KubeObject) =>
    !grants.some((grant) => grant[field].includes(object.metadata.name));
  await revoke(runtime, scope, {
    roles: existing.roles.filter(isStale('roleNames')),
    bindings: existing.bindings.filter(isStale('bindingNames')),
  });

  const copy = runtime.settings.only
    ? undefined
    : runtime.cache(copyCache).get({ name: original.name, namespace: target });
  const isOwnCopy = copy?.fingerprint.origin === original.namespace;
  const to = { namespace: target, copy: isOwnCopy ? copy : undefined };
  const writer = { installer: installerClient(runtime, group), csv, to, scope, existing, isOurs };
  for (const grant of grants.filter(({ approved }) => approved)) {
    const isBegun = existing.roles.some(({ metadata }) => grant.roleNames.includes(metadata.name));
    if (isBegun || !(await isHeld(csv, grant, target))) {
      await writeGrant(runtime, writer, grant);
    }
  }
}

function findExtension(
  runtime: Runtime,
  scope: RbacScope,
  { original, target, spread }: Visit<RbacSpread>,
  isOurs: (object: KubeObject) => boolean,
): Extension {
  if (target !== CLUSTER) {
    const [roles, bindings] = [scope.roles.list(target), scope.bindings.list(target)];
    return { roles: roles.filter(isOurs), bindings: bindings.filter(isOurs) };
  }
  const home = homeRbac(runtime, original.namespace);
  const roles = scope.roles
    .byIndex('csv', keyOf(original))
    .filter((role) => isOurs(role) || (spread && wasPromotedByV0(spread.csv, role, home)));
  const names = roles.map(({ metadata }) => metadata.name);
  const bindings = scope.bindings
    .byIndex('csv', keyOf(original))
    .filter((binding) => isOurs(binding) || names.includes(binding.roleRef.name));
  return { roles, bindings };
}
