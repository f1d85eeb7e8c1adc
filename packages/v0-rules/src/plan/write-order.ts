import { kinds, type InstallPlan, type KubeObject } from '@olm-ts/api';
import { isKind } from '@olm-ts/installer';
import { isStepDone } from './plan-state.ts';

/** A pod reads these when it starts, and does not notice that they changed a moment later. */
const READ_BY_PODS = [kinds.ConfigMap.kind, kinds.Secret.kind, 'PriorityClass'];

/**
 * Whether an object has to follow the others of its plan. Kubernetes deletes a token whose account
 * is missing, and checks a binding against its role.
 */
export function dependsOnOthers(object: KubeObject): boolean {
  if (isKind(object, kinds.Secret)) return object.type === 'kubernetes.io/service-account-token';
  return [kinds.RoleBinding, kinds.ClusterRoleBinding, kinds.Subscription].some(
    ({ kind }) => kind === object.kind,
  );
}

/** Whether a plan has yet to write something that the pods of one of its CSVs may read. */
export function owesPodInputs({ status }: InstallPlan, csvName: string): boolean {
  return (status?.plan ?? []).some(
    (step) =>
      step.resolving === csvName && READ_BY_PODS.includes(step.resource.kind) && !isStepDone(step),
  );
}
