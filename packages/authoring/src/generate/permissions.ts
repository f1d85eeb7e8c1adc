import {
  compareText,
  getOrCreate,
  kinds,
  type ClusterRole,
  type Deployment,
  type Permission,
  type PolicyRule,
  type RoleBinding,
  type ServiceAccount,
  type Subject,
} from '@olm-ts/api';
import { describeObject, type Inputs } from './inputs.ts';

type RulesByAccount = Map<string, PolicyRule[]>;

/**
 * Moves into the CSV what the operator's accounts are granted. A role or a binding stays a manifest
 * while anyone else depends on it.
 */
export function takePermissions(
  inputs: Inputs,
  deployments: readonly Deployment[],
  extraAccounts: readonly string[],
): { permissions: Permission[]; clusterPermissions: Permission[] } {
  const accounts = new Set([
    ...deployments.map(({ spec }) => spec?.template.spec?.serviceAccountName || 'default'),
    ...extraAccounts,
  ]);
  const isOurs = ({ kind, name }: Subject) => kind === 'ServiceAccount' && accounts.has(name);
  const roles = new Map(
    [kinds.Role, kinds.ClusterRole]
      .flatMap((kind) => inputs.of<ClusterRole>(kind))
      .map((role) => [describeObject(role), role]),
  );
  const inlined = new Set<ClusterRole>();
  const stillBound = new Set<ClusterRole | undefined>();

  function grantedBy(bindings: readonly RoleBinding[]): RulesByAccount {
    const granted: RulesByAccount = new Map();
    for (const binding of bindings) {
      const roleName = `${binding.roleRef?.kind} ${binding.roleRef?.name}`;
      const role = roles.get(roleName);
      const subjects = binding.subjects ?? [];
      const ours = subjects.filter(isOurs);
      const canInline = role && !role.aggregationRule && ours.length > 0;
      if (canInline) {
        inlined.add(role);
        for (const { name } of ours)
          getOrCreate(granted, name, () => []).push(...(role.rules ?? []));
        noteOtherNamespace(inputs, binding, deployments);
      } else if (ours.length > 0) {
        inputs.notes.push(
          `${describeObject(binding)} stays a manifest, as the input lacks the rules of ${roleName}. ` +
            'It holds only in the namespace that its subjects name: add a role with those rules.',
        );
      }
      if (canInline && ours.length === subjects.length) inputs.take([binding]);
      else stillBound.add(role);
    }
    return granted;
  }

  const namespaced = grantedBy(inputs.of<RoleBinding>(kinds.RoleBinding));
  const clusterWide = grantedBy(inputs.of<RoleBinding>(kinds.ClusterRoleBinding));
  inputs.take([...inlined].filter((role) => !stillBound.has(role) && !isAggregated(role)));

  const ownAccounts = inputs
    .of<ServiceAccount>(kinds.ServiceAccount)
    .filter(({ metadata }) => accounts.has(metadata.name));
  for (const account of inputs.take(ownAccounts)) {
    const { name } = account.metadata;
    // OLM creates only the accounts that the CSV's permissions name.
    if (name !== 'default' && !clusterWide.has(name)) getOrCreate(namespaced, name, () => []);
    noteLostFields(inputs, account);
  }
  return { permissions: listed(namespaced), clusterPermissions: listed(clusterWide) };
}

function isAggregated({ metadata }: ClusterRole): boolean {
  return Object.keys(metadata.labels ?? {}).some((key) => key.includes('aggregate-to-'));
}

function listed(granted: RulesByAccount): Permission[] {
  return [...granted]
    .sort(([a], [b]) => compareText(a, b))
    .map(([serviceAccountName, rules]) => ({ serviceAccountName, rules }));
}

function noteOtherNamespace(
  inputs: Inputs,
  binding: RoleBinding,
  deployments: readonly Deployment[],
): void {
  const { namespace } = binding.metadata;
  if (
    !namespace ||
    deployments.every(({ metadata }) => (metadata.namespace ?? namespace) === namespace)
  )
    return;
  inputs.notes.push(
    `${describeObject(binding)} is for namespace ${namespace}, but a CSV grants rights only in the ` +
      "operator's own and its targets. Use a ClusterRoleBinding if it needs them there.",
  );
}

function noteLostFields(inputs: Inputs, account: ServiceAccount): void {
  const { imagePullSecrets, secrets, automountServiceAccountToken, metadata } = account;
  const fields = {
    imagePullSecrets,
    secrets,
    automountServiceAccountToken,
    annotations: metadata.annotations,
  };
  const lost = Object.entries(fields).filter(([, value]) => value != null);
  if (lost.length === 0) return;
  inputs.notes.push(
    `OLM creates ${describeObject(account)} without its ${lost.map(([name]) => name).join(' and ')}. ` +
      "Set what the operator needs in the pod's template.",
  );
}
