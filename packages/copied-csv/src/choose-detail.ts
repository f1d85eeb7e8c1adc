import {
  findCondition,
  type ClusterServiceVersion,
  type Condition,
  type OLMConfig,
} from '@olm-ts/api';
import { copyOf, type CopyDetail } from './copy-of.ts';
import type { KnownCopy } from './fingerprint.ts';
import { copySettingsOf } from './settings.ts';

const MIB = 2 ** 20;
const LIMIT_MIB = 50;
/** Far enough below the limit that ordinary comings and goings do not rewrite every copy. */
const RETURN_MIB = 25;
/** A copy's namespace, UID, times and `managedFields`. */
const SERVER_METADATA_BYTES = 1200;
const CONDITION = 'CopiedCSVDetail';

const MESSAGES = {
  Configured: 'spec.features.copiedCSVDetail asks for it',
  ApiServed: "the cluster serves a console's API",
  UnderLimit: `they total under ${LIMIT_MIB} MiB`,
  OverLimit: `more detail would reach ${LIMIT_MIB} MiB. It returns under ${RETURN_MIB} MiB`,
};

/** The level of detail that applies, and why. */
export interface DetailChoice {
  readonly detail: CopyDetail;
  readonly reason: keyof typeof MESSAGES;
}

/** What `chooseDetail` needs to know. It calls only the functions that it needs. */
export interface DetailInputs {
  readonly config: OLMConfig | undefined;
  /** Whether a CRD for which `isConsoleCrd` holds is served. */
  readonly hasConsole: boolean;
  /** The sum of `consoleCopyBytes` over all the copies that there are to be, written or not. */
  readonly consoleBytes: () => number;
  /** The last choice. After a restart the OLMConfig's status tells, or else the `copies` do. */
  readonly previous?: DetailChoice | undefined;
  readonly copies: () => readonly KnownCopy[];
}

/** Resolves `copiedCSVDetail`, and `Auto` in particular. */
export function chooseDetail(inputs: DetailInputs): DetailChoice {
  const { detail } = copySettingsOf(inputs.config);
  if (detail !== 'Auto') return { detail, reason: 'Configured' };
  if (inputs.hasConsole) return { detail: 'Console', reason: 'ApiServed' };
  const total = inputs.consoleBytes() / MIB;
  return total >= LIMIT_MIB || (total >= RETURN_MIB && wasOverLimit(inputs))
    ? { detail: 'Minimal', reason: 'OverLimit' }
    : { detail: 'Console', reason: 'UnderLimit' };
}

function wasOverLimit({ previous, config, copies }: DetailInputs): boolean {
  const last = previous ?? findCondition(config?.status?.conditions, CONDITION);
  if (last) return last.reason === 'OverLimit';
  // A tenant can edit its own copies, so no single one decides.
  const all = copies();
  return all.filter(({ fingerprint }) => fingerprint.detail === 'Minimal').length > all.length / 2;
}

/** The OLMConfig's condition that says which detail applies, and why. */
export function detailCondition({
  detail,
  reason,
}: DetailChoice): Omit<Condition, 'lastTransitionTime'> {
  const message = `Copies are ${detail}, because ${MESSAGES[reason]}.`;
  return { type: CONDITION, status: 'True', reason, message };
}

/** Whether a CRD of this name comes with OpenShift's console. */
export function isConsoleCrd(name: string): boolean {
  return name.endsWith('.console.openshift.io') || name === 'consoles.operator.openshift.io';
}

/** About how much JSON the API server holds for one `Console` copy of a whole CSV. */
export function consoleCopyBytes(csv: ClusterServiceVersion): number {
  return Buffer.byteLength(JSON.stringify(copyOf(csv, ''))) + SERVER_METADATA_BYTES;
}

/** The level of detail that is set, or else that `Auto` was last reported to stand for. */
export function lastDetailOf(config: OLMConfig | undefined): CopyDetail | undefined {
  const { detail } = copySettingsOf(config);
  return detail === 'Auto' ? config?.status?.copiedCSVDetail : detail;
}
