import {
  apiServiceName,
  ownedApiServicesOf,
  ownedCrdNamesOf,
  type ClusterServiceVersion,
} from '@olm-ts/api';
import type { Refusal } from './crd/decision.ts';

/** What an install holds. A ClusterExtension shares none of it with any other install. */
export interface Claim {
  /** Its kind and name, for messages. */
  readonly holder: string;
  readonly package?: string | undefined;
  /** The names of the CRDs and APIServices that it owns. */
  readonly apis: readonly string[];
}

/** What the operator that a CSV describes holds. */
export function claimOf(holder: string, csv: ClusterServiceVersion, packageName?: string): Claim {
  const apis = [...ownedCrdNamesOf(csv), ...ownedApiServicesOf(csv).map(apiServiceName)];
  return { holder, package: packageName, apis };
}

/** Why `wanted` cannot be installed beside `others`, if it cannot. */
export function claimConflict(wanted: Claim, others: readonly Claim[]): Refusal | undefined {
  const apis = new Set(wanted.apis);
  for (const { holder, package: name, apis: theirs } of others) {
    const api = theirs.find((each) => apis.has(each));
    const shared = name && name === wanted.package ? `package ${name}` : api && `the API ${api}`;
    if (!shared) continue;
    return {
      reason: 'OwnerConflict',
      message: `${shared} is already installed by ${holder}, and a ClusterExtension shares neither its package nor its APIs`,
      remedy: 'Remove one of the two.',
    };
  }
  return undefined;
}
