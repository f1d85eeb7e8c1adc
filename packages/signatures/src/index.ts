export { SignatureError, type SignatureErrorCode } from './errors.ts';
export { ruleOfOpenShiftPolicy } from './openshift.ts';
export {
  describeVerified,
  requirementsFor,
  type VerifiedImage,
  type ImageRule,
  type Keyless,
  type Requirement,
  type SignedIdentity,
} from './policy.ts';
export { assertRequirement, verifyFoundImage, verifyImage } from './verify-image.ts';
