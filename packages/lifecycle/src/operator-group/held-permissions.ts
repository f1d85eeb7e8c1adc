import {
  keyOf,
  type ClusterServiceVersion,
  type KubeObject,
  type Permission,
  type PolicyRule,
} from '@olm-ts/api';
import { visitKey } from '@olm-ts/controller-kit';
import { coversRule, rulesOf, type Account } from '@olm-ts/installer';
import { accessProbe, CLUSTER } from '@olm-ts/tenancy';
import { foreignRbac } from '../csv/cached-view.ts';
import type { Runtime } from '../runtime/context.ts';
import { rbacOf } from './rbac-scope.ts';

export type IsHeld = (
  csv: ClusterServiceVersion,
  permission: Permission,
  target: string,
) => Promise<boolean>;

/**
 * Returns a check of whether an operator holds a permission in a target without its being extended:
 * through its `clusterPermissions`, or through someone's own binding. `revisit` is called when
 * such a binding may have changed.
 */
export function createHeldCheck(runtime: Runtime, revisit: (visitKey: string) => void): IsHeld {
  const relying = new Map<string, Set<string>>();
  const readForeignRbac = foreignRbac(runtime, (cache) => cache.onChange(onForeignChange));
  let watching = false;

  function onForeignChange(current?: KubeObject, previous?: KubeObject) {
    const changed = (current ?? previous)?.metadata.namespace ?? CLUSTER;
    for (const target of changed === CLUSTER ? [...relying.keys()] : [changed]) {
      for (const csvKey of relying.get(target) ?? []) revisit(visitKey(csvKey, target));
      relying.delete(target);
    }
  }

  return async (csv, permission, target) => {
    const account = { name: permission.serviceAccountName, namespace: csv.metadata.namespace };
    const declared = (csv.spec.install.spec?.clusterPermissions ?? [])
      .filter(({ serviceAccountName }) => serviceAccountName === account.name)
      .flatMap(({ rules }) => rules);
    const missing = permission.rules.filter((rule) => !coversRule(declared, rule));
    if (!missing[0]) return true;

    // Everyone's RBAC is a lot to watch, so that begins only on a sign that it matters.
    if (!watching && !(await mayBeGranted(runtime, account, missing[0], target))) return false;
    watching = true;
    const { rbac } = await readForeignRbac();
    const held = rulesOf(account, target || undefined, rbac);
    if (!missing.every((rule) => coversRule(held, rule))) return false;
    relying.set(target, (relying.get(target) ?? new Set<string>()).add(keyOf(csv.metadata)));
    return true;
  };
}

async function mayBeGranted(runtime: Runtime, account: Account, rule: PolicyRule, target: string) {
  const bindings = rbacOf(runtime, target).bindings.list(target || undefined);
  const spec = accessProbe(account, rule, { target, bindings });
  if (!spec) return false;
  const { status } = await runtime.client.request<{ status: { allowed: boolean } }>({
    method: 'POST',
    path: '/apis/authorization.k8s.io/v1/subjectaccessreviews',
    body: { spec },
    signal: runtime.signal,
  });
  return status.allowed;
}
