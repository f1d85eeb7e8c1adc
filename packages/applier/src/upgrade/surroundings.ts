import { kinds, type KubeObject, type ResourceType } from '@olm-ts/api';
import type { Surroundings } from '@olm-ts/installer';
import { ignoring, isForbidden } from '@olm-ts/kube';
import type { Access } from '../objects.ts';

/** An OperatorGroup, or what stands for one. */
export interface Group {
  readonly status?: { readonly namespaces?: readonly string[] | undefined } | undefined;
}

const RBAC: readonly ResourceType[] = [
  kinds.ClusterRole,
  kinds.ClusterRoleBinding,
  kinds.Role,
  kinds.RoleBinding,
];

/** What decides how far an operator's rules reach, and in words what of it is not known. */
export async function readSurroundings(
  { client, signal }: Access,
  namespace: string,
  groups: readonly Group[],
): Promise<{ around: Surroundings; unknown: string[] }> {
  const lists = await Promise.all(
    RBAC.map((type) =>
      client
        .list<KubeObject>(type, { namespace: type.namespaced ? namespace : undefined, signal })
        .catch(ignoring(isForbidden)),
    ),
  );
  const hidden = RBAC.filter((_, index) => !lists[index]).map(({ kind }) => `${kind}s`);
  const selected = groups.length === 1 ? groups[0]?.status?.namespaces : undefined;
  const targets = !selected || selected.includes('') ? 'all' : selected;
  const unknown: string[] = [];
  if (hidden.length > 0)
    unknown.push(
      `You may not list ${hidden.join(', ')}, so what existing ones grant is not counted.`,
    );
  if (!selected)
    unknown.push(
      `No single OperatorGroup in ${namespace} reports targets, so rules are shown as a global group would apply them.`,
    );
  const rbac = lists.flatMap((list) => list ?? []);
  return { around: { namespace, targets, rbac, rbacIsPartial: hidden.length > 0 }, unknown };
}
