import {
  datedConditions,
  referenceTo,
  timestamp,
  type Condition,
  type KubeObject,
  type OperatorGroup,
} from '@olm-ts/api';
import { statusNamespaces, type Targets } from './targets.ts';

const LABEL_PREFIX = 'olm.operatorgroup.uid/';

export interface GroupObservation {
  readonly targets: Targets;
  readonly groupsInNamespace: number;
  /** The account that `spec.serviceAccountName` names, if it exists. */
  readonly account: KubeObject | undefined;
}

/** A group's status. It equals the present one unless something has changed. */
export function groupStatus(
  { spec, status }: OperatorGroup,
  { targets, groupsInNamespace, account }: GroupObservation,
  now: Date,
): NonNullable<OperatorGroup['status']> {
  const problems: Omit<Condition, 'lastTransitionTime'>[] = [];
  if (groupsInNamespace > 1) {
    problems.push({
      type: 'MultipleOperatorGroup',
      status: 'True',
      reason: 'MultipleOperatorGroupsFound',
      message: 'Multiple OperatorGroup found in the same namespace',
    });
  }
  if (spec?.serviceAccountName && !account) {
    problems.push({
      type: 'OperatorGroupServiceAccount',
      status: 'True',
      reason: 'ServiceAccountNotFound',
      message: `ServiceAccount ${spec.serviceAccountName} not found`,
    });
  }

  const wanted = statusNamespaces(targets);
  // OLM v0 leaves the list in any order.
  const same =
    status && JSON.stringify(status.namespaces?.toSorted() ?? []) === JSON.stringify(wanted);
  const ref = status?.serviceAccountRef;
  return {
    namespaces: same ? status.namespaces : wanted,
    lastUpdated: same ? status.lastUpdated : timestamp(now),
    serviceAccountRef: account && (ref?.uid === account.metadata.uid ? ref : referenceTo(account)),
    conditions: problems.length ? datedConditions(problems, status?.conditions, now) : undefined,
  };
}

/** The label, valued `""`, on each target of a group that is not global. Webhooks select by it. */
export function targetLabel({ metadata }: OperatorGroup): string {
  return `${LABEL_PREFIX}${metadata.uid}`;
}

/** The merge patch of a namespace's labels, given the groups that target it. Empty if settled. */
export function targetLabelChanges(
  labels: Readonly<Record<string, string>>,
  groups: readonly OperatorGroup[],
): Record<string, '' | null> {
  const wanted = new Set(groups.map(targetLabel));
  const changes: Record<string, '' | null> = {};
  for (const key of wanted) if (labels[key] !== '') changes[key] = '';
  for (const key of Object.keys(labels)) {
    if (key.startsWith(LABEL_PREFIX) && !wanted.has(key)) changes[key] = null;
  }
  return changes;
}

/** The namespaces whose `targetLabel`s a change of a group affects. */
export function relabelledTargets(current?: OperatorGroup, previous?: OperatorGroup): string[] {
  const [are, were] = [new Set(current?.status?.namespaces), new Set(previous?.status?.namespaces)];
  const isReplaced = current?.metadata.uid !== previous?.metadata.uid;
  return [...are, ...were].filter(
    (name) => name && (isReplaced || are.has(name) !== were.has(name)),
  );
}
