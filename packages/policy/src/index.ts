export { approvalReasons, describeReasons, type ApprovalReason } from './approval.ts';
export {
  allowanceIn,
  describeRefusedPackage,
  packagePolicyProblem,
  type Allowance,
} from './packages.ts';
export { failedVersionsAfter, rolledBackNotice, type FailureFacts } from './rollback.ts';
export {
  effectivePolicy,
  isHoldReason,
  upgradeTiming,
  type EffectivePolicy,
  type Hold,
  type Timing,
} from './timing.ts';
