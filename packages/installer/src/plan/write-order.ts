import { kinds, type KubeObject } from '@olm-ts/api';
import { isKind } from './bundle-objects.ts';

const STAGES = ['crds', 'owners', 'others', 'dependents'] as const;
const DEPENDENT_KINDS = [kinds.RoleBinding, kinds.ClusterRoleBinding, kinds.Subscription];

function stageOf(object: KubeObject, ownerKind: string): (typeof STAGES)[number] {
  // A CRD that is refused then leaves no owner to replace the running version.
  if (object.kind === kinds.CustomResourceDefinition.kind) return 'crds';
  // The rest need their UIDs.
  if (object.kind === ownerKind) return 'owners';
  // Kubernetes deletes a token whose account is missing, and checks a binding against its role.
  const isDependent = isKind(object, kinds.Secret)
    ? object.type === 'kubernetes.io/service-account-token'
    : DEPENDENT_KINDS.some(({ kind }) => kind === object.kind);
  return isDependent ? 'dependents' : 'others';
}

/** Sorts objects into stages. Those of one stage may be written at once, after the stage before. */
export function inWriteOrder<T extends { readonly object: KubeObject }>(
  items: readonly T[],
  ownerKind: string,
): T[][] {
  return STAGES.map((stage) => items.filter(({ object }) => stageOf(object, ownerKind) === stage));
}
