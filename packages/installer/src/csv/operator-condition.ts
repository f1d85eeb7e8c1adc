import {
  accountsOf,
  deploymentsOf,
  kinds,
  MANAGED,
  ownerReferenceTo,
  typeMeta,
  type ClusterServiceVersion,
  type KubeObject,
  type NamespacedMetadata,
  type OperatorCondition,
  type Role,
  type RoleBinding,
} from '@olm-ts/api';
import { grant } from '../render/bindings.ts';
import { componentLabelsOf } from './component-labels.ts';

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
