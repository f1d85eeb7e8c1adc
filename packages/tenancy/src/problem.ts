const GATE_REASONS = [
  'NoOperatorGroup',
  'TooManyOperatorGroups',
  'NoTargetNamespaces',
  'InvalidInstallModes',
  'UnsupportedOperatorGroup',
  'CannotModifyStaticOperatorGroupProvidedAPIs',
  'InterOperatorGroupOwnerConflict',
] as const;

/** The `status.reason` of a CSV that may not run under its namespace's OperatorGroup. */
export type GateReason = (typeof GATE_REASONS)[number];

/** Why an operator may not run in a namespace, and the way out. */
export interface TenancyProblem {
  readonly reason: GateReason;
  /** Begins with the text that OLM v0 writes, which scripts match on. */
  readonly message: string;
  readonly remedy: string;
}

/** Whether a `status.reason` is one that `admit` gives. */
export function isGateReason(reason: string | undefined): reason is GateReason {
  return GATE_REASONS.some((gate) => gate === reason);
}
