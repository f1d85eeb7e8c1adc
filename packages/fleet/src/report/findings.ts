import type { OlmKind } from '@olm-ts/run-bundle/cluster';

/** Most urgent first. `kubernetes` is what the upgrade that was asked about would break. */
export const FINDING_TYPES = [
  'failing',
  'kubernetes',
  'held',
  'orphaned',
  'deprecated',
  'outdated',
  'over-privileged',
] as const;
export type FindingType = (typeof FINDING_TYPES)[number];

export interface Finding {
  readonly type: FindingType;
  readonly message: string;
  /** The operator version that ends it. */
  readonly mendedBy?: string | undefined;
  /** The check could not be made, and the message says why. */
  readonly unchecked?: boolean;
}

export interface ReportedOperator {
  /** Subscription, ClusterExtension, or a ClusterServiceVersion that has neither. */
  readonly kind: string;
  readonly name: string;
  readonly namespace: string;
  readonly package: string | undefined;
  readonly bundle: string | undefined;
  readonly version: string | undefined;
  readonly findings: readonly Finding[];
}

export interface ClusterReport {
  readonly name: string;
  readonly kubernetes?: string;
  /** Which OLM serves Subscriptions. */
  readonly olm?: OlmKind;
  /** Why the cluster could not be read. */
  readonly error?: string;
  readonly operators: readonly ReportedOperator[];
}

export interface Report {
  readonly time: string;
  /** The Kubernetes version that was asked about. */
  readonly upgradeTo: string | undefined;
  readonly clusters: readonly ClusterReport[];
}

/** Why a gate on these types fails. What could not be checked does not pass. */
export function gateFailures({ clusters }: Report, types: readonly FindingType[]): string[] {
  const operators = clusters.flatMap((each) => each.operators);
  const count = (type: FindingType, unchecked: boolean) =>
    operators.filter(({ findings }) =>
      findings.some((each) => each.type === type && Boolean(each.unchecked) === unchecked),
    ).length;
  return [
    ...clusters.flatMap(({ name, error }) => (error ? `${name} could not be read` : [])),
    ...types.flatMap((type) => [
      ...(count(type, false) ? [`${type}: ${count(type, false)}`] : []),
      ...(count(type, true) ? [`not checked for ${type}: ${count(type, true)}`] : []),
    ]),
  ];
}
