import {
  findCondition,
  type ClusterServiceVersion,
  type Condition,
  type OperatorCondition,
} from '@olm-ts/api';
import type { Lineage } from '@olm-ts/installer';
import { hasRun, newestCsvFirst } from '@olm-ts/resolver';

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
