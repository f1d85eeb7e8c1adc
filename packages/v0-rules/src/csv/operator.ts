import {
  compareText,
  isCopiedCsv,
  kinds,
  OLM_GROUP,
  type CsvStatus,
  type KubeObject,
  type Operator,
  type Subscription,
} from '@olm-ts/api';
import {
  componentLabels,
  componentLabelsOf,
  isNameOfInstall,
  operatorNamesOf,
} from '@olm-ts/installer';

/** Keeps an Operator well within the size of an object. */
const MAX_REFS = 1000;

/** Any object that can be part of an Operator. */
export interface OperatorComponent extends KubeObject {
  status?: Omit<CsvStatus, 'conditions'> & { conditions?: Partial<ComponentCondition>[] };
}

type OperatorStatus = NonNullable<Operator['status']>;
type ComponentRef = NonNullable<NonNullable<OperatorStatus['components']>['refs']>[number];
type ComponentCondition = NonNullable<ComponentRef['conditions']>[number];

/**
 * The Operators that exist for an object's sake: the install of a Subscription or a CSV, and those
 * that a Namespace's labels name. On anything else a label only joins an Operator that exists.
 */
export function operatorsFoundedBy(object: KubeObject): string[] {
  const { kind, metadata } = object;
  const { namespace = '' } = metadata;
  const installsAmong = (labels: Record<string, string>) =>
    operatorNamesOf({ labels }).filter((name) => isNameOfInstall(name, namespace));
  switch (kind) {
    case kinds.Namespace.kind:
      return operatorNamesOf(metadata);
    case kinds.Subscription.kind:
      return installsAmong(componentLabels((object as Subscription).spec.name, namespace));
    case kinds.ClusterServiceVersion.kind:
      return isCopiedCsv(object) ? [] : installsAmong(componentLabelsOf(metadata));
    default:
      return [];
  }
}

/** The status of the Operator `name`, which lists its components and their conditions. */
export function operatorStatus(
  name: string,
  components: readonly OperatorComponent[],
): OperatorStatus {
  const order = (ref: ComponentRef) =>
    [ref.kind, ref.apiVersion, ref.namespace, ref.name].join(' ');
  const refs = components
    .map(refTo)
    .sort((a, b) => compareText(order(a), order(b)))
    .slice(0, MAX_REFS);
  return {
    components: {
      labelSelector: { matchExpressions: [{ key: `${OLM_GROUP}/${name}`, operator: 'Exists' }] },
      ...(refs.length > 0 && { refs }),
    },
  };
}

function refTo({ apiVersion, kind, metadata, status }: OperatorComponent): ComponentRef {
  const reported =
    kind === 'ClusterServiceVersion'
      ? [{ ...status, type: status?.phase, status: 'True' }]
      : (status?.conditions ?? []);
  // Other fields would be pruned, and the status would then never look settled.
  const conditions = reported.flatMap(({ type, status = 'Unknown', reason, message, ...times }) => {
    // Go writes an unset time as null.
    const lastTransitionTime = times.lastTransitionTime ?? undefined;
    const lastUpdateTime = times.lastUpdateTime ?? undefined;
    return type ? { type, status, reason, message, lastTransitionTime, lastUpdateTime } : [];
  });
  const { name, namespace } = metadata;
  return { apiVersion, kind, name, namespace, ...(conditions.length > 0 && { conditions }) };
}
