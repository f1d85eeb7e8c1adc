import type { Finding } from './diagnosis.ts';

/** A failure that Kubernetes, a container runtime or OLM reports only as text. */
export interface KnownFailure {
  readonly pattern: RegExp;
  readonly reason: string;
  readonly remedy: string;
  /** Set if it may pass by itself. */
  readonly passing?: true;
}

/** What the first matching entry says about a message. */
export function classify(
  message: string,
  failures: readonly KnownFailure[],
): Omit<Finding, 'cause'> | undefined {
  const known = failures.find(({ pattern }) => pattern.test(message));
  return known && { reason: known.reason, remedy: known.remedy, certain: !known.passing };
}

export const PULL_FAILURES: readonly KnownFailure[] = [
  {
    pattern:
      /unauthorized|authentication required|authorization failed|no basic auth|access denied|denied:|403 Forbidden/i,
    reason: 'ImagePullDenied',
    remedy: 'Check the image name, and provide a pull secret with a login for its registry.',
  },
  {
    pattern: /not found|manifest unknown|name unknown|no match for platform/i,
    reason: 'ImageNotFound',
    remedy: 'Push the image for the platform of the nodes, or correct its name and tag.',
  },
  {
    pattern: /x509:|HTTP response to HTTPS client/,
    reason: 'RegistryNotTrusted',
    remedy:
      "Configure the cluster to trust the registry's certificate, or to use plain HTTP for it.",
  },
];

export const START_FAILURES: readonly KnownFailure[] = [
  {
    pattern: /exec format error/i,
    reason: 'WrongArchitecture',
    remedy:
      "The image is built for another processor than the node's. Push it for that architecture, or select nodes by kubernetes.io/arch.",
  },
];

export const CREATION_REFUSALS: readonly KnownFailure[] = [
  {
    pattern: /exceeded quota|failed quota/,
    reason: 'QuotaExceeded',
    remedy: "Raise the namespace's ResourceQuota, or set requests and limits that fit it.",
  },
  {
    pattern: /violates PodSecurity|security context constraint/,
    reason: 'PodSecurityViolation',
    remedy: "Give the pod the security context that is asked for, or relax the namespace's policy.",
  },
  {
    pattern: /usage per (?:Container|Pod) is/,
    reason: 'LimitRangeViolation',
    remedy: "Set requests and limits within the namespace's LimitRange.",
  },
  {
    pattern: /no PriorityClass with name/,
    reason: 'MissingPriorityClass',
    remedy: "Create that PriorityClass, unless the operator's own code does so once it runs.",
    passing: true,
  },
  {
    pattern: /denied (?:the )?request/,
    reason: 'AdmissionDenied',
    remedy: 'Change the object to meet the admission policy, or ask for an exemption.',
  },
];

export const WRITE_FAILURES: readonly KnownFailure[] = [
  {
    pattern: /risk of data loss/,
    reason: 'UnsafeCrdChange',
    remedy:
      'Remove the value that is named, or choose a version that keeps or converts the stored version.',
  },
  {
    pattern: /error validating existing CRs/,
    reason: 'UnsafeCrdChange',
    remedy: 'Correct or delete the custom resources that are named, or loosen the new schema.',
  },
  {
    pattern: /api-server resource not found|no matches for kind/,
    reason: 'MissingApi',
    remedy: 'Install what provides that API, or remove the manifest from the bundle.',
  },
  ...CREATION_REFUSALS,
  {
    pattern: /status unknown for quota|is being terminated/,
    reason: 'WriteDelayed',
    remedy: 'If this lasts, check the namespace and its quotas.',
    passing: true,
  },
  {
    pattern: /forbidden|not currently held/i,
    reason: 'PermissionDenied',
    remedy:
      "Grant those rights to the account that installs: the OperatorGroup's ServiceAccount, if it names one.",
  },
  {
    pattern: / is invalid: /,
    reason: 'InvalidManifest',
    remedy: 'Correct that manifest in the bundle.',
  },
];
