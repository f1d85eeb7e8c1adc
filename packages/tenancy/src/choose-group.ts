import type { OperatorGroup } from '@olm-ts/api';
import type { TenancyProblem } from './problem.ts';

export type GroupChoice =
  | { readonly group: OperatorGroup; readonly problem?: undefined }
  | { readonly group?: undefined; readonly problem: TenancyProblem };

/** The one OperatorGroup of a namespace. `groups` may hold those of other namespaces too. */
export function chooseGroup(namespace: string, groups: readonly OperatorGroup[]): GroupChoice {
  const local = groups.filter(({ metadata }) => metadata.namespace === namespace);
  const [group, another] = local;
  if (!group) {
    const message = 'csv in namespace with no operatorgroups';
    const remedy = `Create one OperatorGroup in namespace ${namespace}.`;
    return { problem: { reason: 'NoOperatorGroup', message, remedy } };
  }
  if (!another) return { group };

  const names = local.map(({ metadata }) => metadata.name).sort();
  const message =
    "csv created in namespace with multiple operatorgroups, can't pick one automatically";
  const remedy = `Delete all but one of the OperatorGroups in ${namespace}: ${names.join(', ')}.`;
  return { problem: { reason: 'TooManyOperatorGroups', message, remedy } };
}
