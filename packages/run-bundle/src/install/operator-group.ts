import { kinds, typeMeta, type ClusterServiceVersion, type OperatorGroup } from '@olm-ts/api';
import { admit, chooseGroup, selectorOf, targetsOf, type Targets } from '@olm-ts/tenancy';
import { unlessHidden, type ClusterTask } from '../cluster/cluster-task.ts';
import { RunError } from '../errors.ts';
import { GROUP_NAME, MADE_BY_RUN } from '../marks.ts';
import { chooseTargets, describeTargets } from './install-mode.ts';

export function newGroup(namespace: string, targets: Targets): OperatorGroup {
  return {
    ...typeMeta(kinds.OperatorGroup),
    metadata: { name: GROUP_NAME, namespace, labels: MADE_BY_RUN },
    spec: targets === 'all' ? {} : { targetNamespaces: [...targets] },
  };
}

export interface GroupPlan {
  readonly group: OperatorGroup;
  readonly isNew: boolean;
  readonly targets: Targets;
}

/** Picks the namespace's group, which is never edited, or a new one, and checks the CSVs against it. */
export async function planGroup(
  { client, signal }: ClusterTask,
  namespace: string,
  csvs: readonly ClusterServiceVersion[],
  { local, asked }: { local: readonly OperatorGroup[]; asked: Targets | undefined },
): Promise<GroupPlan> {
  const isNew = local.length === 0;
  const candidates = isNew ? [newGroup(namespace, chooseTargets(csvs, namespace, asked))] : local;
  const { group, problem } = chooseGroup(namespace, candidates);
  if (!group) {
    const cause = `Namespace ${namespace} has several OperatorGroups, so OLM installs nothing there.`;
    throw new RunError('OPERATOR_GROUP', `${cause} ${problem.remedy}`);
  }

  // A tenant may not see beyond the namespace. OLM then makes the wider checks itself.
  const everywhere = await client.list(kinds.OperatorGroup, { signal }).catch(unlessHidden);
  const groups = [group, ...(everywhere ?? []).filter((g) => g.metadata.namespace !== namespace)];
  const namespaces = groups.some(selectorOf)
    ? await client.list(kinds.Namespace, { metadataOnly: true, signal }).catch(unlessHidden)
    : [];
  if (!namespaces && selectorOf(group))
    return { group, isNew, targets: group.status?.namespaces ?? [] };
  const listNamespaces = () => namespaces ?? [];

  const targets = targetsOf(group, listNamespaces);
  if (asked && JSON.stringify(asked) !== JSON.stringify(targets)) {
    throw new RunError(
      'OPERATOR_GROUP',
      `OperatorGroup ${namespace}/${group.metadata.name} serves ${describeTargets(targets)}, but ` +
        `--install-mode asks for ${describeTargets(asked)}. Leave the flag out, change the group, ` +
        'or use another namespace.',
    );
  }
  for (const csv of csvs) {
    const admission = admit(csv, namespace, { groups, listNamespaces });
    if (admission.ok) continue;
    throw new RunError(
      admission.reason === 'UnsupportedOperatorGroup' ? 'INSTALL_MODE' : 'OPERATOR_GROUP',
      `${csv.metadata.name} cannot run under OperatorGroup ${namespace}/${group.metadata.name}: ` +
        `${admission.message}. ${admission.remedy}`,
    );
  }
  return { group, isNew, targets };
}
