import { kinds, type KubeObject, type OperatorGroup, type ResourceType } from '@olm-ts/api';
import type { Surroundings } from '@olm-ts/installer';
import { unlessHidden } from '../cluster/hidden.ts';
import type { ClusterTask } from '../cluster/writes.ts';

const RBAC: readonly ResourceType[] = [
  kinds.ClusterRole,
  kinds.ClusterRoleBinding,
  kinds.Role,
  kinds.RoleBinding,
];

/** What decides how far an operator's rules reach, and in words what of it is not known. */
export async function readSurroundings(
  { client, signal }: ClusterTask,
  namespace: string,
  groups: readonly OperatorGroup[],
): Promise<{ around: Surroundings; unknown: string[] }> {
  const lists = await Promise.all(
    RBAC.map((type) =>
      client
        .list<KubeObject>(type, { namespace: type.namespaced ? namespace : undefined, signal })
        .catch(unlessHidden),
    ),
  );
  const hidden = RBAC.filter((_, index) => !lists[index]).map(({ kind }) => `${kind}s`);
  const selected = groups.length === 1 ? groups[0]?.status?.namespaces : undefined;
  const targets = !selected || selected.includes('') ? 'all' : selected;
  return {
    around: {
      namespace,
      targets,
      rbac: lists.flatMap((list) => list ?? []),
      rbacIsPartial: hidden.length > 0,
    },
    unknown: [
      ...(hidden.length > 0
        ? [`You may not list ${hidden.join(', ')}, so what existing ones grant is not counted.`]
        : []),
      ...(selected
        ? []
        : [
            `No single OperatorGroup in ${namespace} reports targets, so rules are shown as a global group would apply them.`,
          ]),
    ],
  };
}
