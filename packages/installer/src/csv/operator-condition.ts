import {
  accountsOf,
  deploymentsOf,
  findCondition,
  kinds,
  MANAGED,
  ownerReferenceTo,
  typeMeta,
  type ClusterServiceVersion,
  type Condition,
  type KubeObject,
  type NamespacedMetadata,
  type OperatorCondition,
  type Role,
  type RoleBinding,
} from '@olm-ts/api';
import { hasRun, newestCsvFirst } from '@olm-ts/resolver';
import { grant } from '../render/bindings.ts';
import { componentLabelsOf } from './component-labels.ts';
import type { Lineage } from './replacement.ts';

function controlledBy(
  owner: KubeObject & { metadata: NamespacedMetadata },
  labels: Record<string, string>,
): NamespacedMetadata {
  const { name, namespace, uid } = owner.metadata;
  const ownerReferences = [{ ...ownerReferenceTo(owner), controller: true }];
  return { name, namespace, labels, ...(uid && { ownerReferences }) };
}

/** A CSV's OperatorCondition. What the operator and admins wrote in `live` is kept. */
export function operatorConditionFor(
  csv: ClusterServiceVersion,
  live?: OperatorCondition,
): OperatorCondition {
  const accounts = accountsOf(csv);
  return {
    ...typeMeta(kinds.OperatorCondition),
    metadata: controlledBy(csv, componentLabelsOf(csv.metadata)),
    spec: {
      ...live?.spec,
      deployments: deploymentsOf(csv).map(({ name }) => name),
      serviceAccounts: accounts.length > 0 ? accounts : ['default'],
    },
  };
}

/** Lets the operator's accounts write their own OperatorCondition, and no other. */
export function operatorConditionAccess(condition: OperatorCondition): [Role, RoleBinding] {
  const { group, plural } = kinds.OperatorCondition;
  const rule = {
    verbs: ['get', 'update', 'patch'],
    apiGroups: [group],
    resources: [plural],
    resourceNames: [condition.metadata.name],
  };
  return grant(controlledBy(condition, MANAGED), rule, condition.spec?.serviceAccounts ?? []);
}

/**
 * The status conditions: those in the spec, marked with the generation that had them. One that was
 * written straight to the status stays until the spec moves past it, so a withdrawn one never does.
 */
export function mirroredConditions({ metadata, spec, status }: OperatorCondition): Condition[] {
  const { generation = 0 } = metadata;
  const declared = spec?.conditions ?? [];
  const direct = (status?.conditions ?? []).filter(
    ({ type, observedGeneration = 0 }) =>
      observedGeneration >= generation && !findCondition(declared, type),
  );
  return [...declared.map((each) => ({ ...each, observedGeneration: generation })), ...direct];
}

/**
 * The CSVs whose `Upgradeable` condition holds `incoming` back: all that it replaces, since the oldest
 * may be the one that serves. A version that never ran cannot refuse to be rolled back.
 */
export function mayHoldBack(
  incoming: ClusterServiceVersion,
  { ancestors }: Lineage,
): ClusterServiceVersion[] {
  return ancestors.filter((csv) => hasRun(csv) || newestCsvFirst(csv, incoming) >= 0);
}

/** Why the operator behind this OperatorCondition may not be replaced now, if it may not. */
export function upgradeBlocker(condition: OperatorCondition | undefined): string | undefined {
  const refusal = (message: string) => `the operator is not upgradeable: ${message}`;
  const override = findCondition(condition?.spec?.overrides, 'Upgradeable');
  if (override) return override.status === 'True' ? undefined : refusal(override.message);

  // The spec comes first, so a refusal counts even before it has been mirrored.
  const declared = findCondition(condition?.spec?.conditions, 'Upgradeable');
  const reported = declared ?? findCondition(condition?.status?.conditions, 'Upgradeable');
  if (reported?.status === 'False') return refusal(reported.message);
  const isForAnother =
    !declared && (reported?.observedGeneration ?? 0) > (condition?.metadata.generation ?? 0);
  return isForAnother ? refusal('its Upgradeable condition is outdated') : undefined;
}
