import { isCopiedCsv, keyOf, type ClusterServiceVersion, type Event } from '@olm-ts/api';
import { boundedName } from '@olm-ts/naming';
import { servesAllNamespaces } from './operators-serving.ts';

/** The reason of the Event that a global operator bears while copies are disabled. */
export const NOTICE_REASON = 'DisabledCopiedCSVs';

/** Which of a CSV's `existing` notices to delete, and the one to create if it lacks it. */
export function planNotice(
  csv: ClusterServiceVersion | undefined,
  existing: readonly Event[],
  disabled: boolean,
): { stale: readonly Event[]; missing?: { name: string; message: string } } {
  if (!disabled || !csv || isCopiedCsv(csv) || !servesAllNamespaces(csv))
    return { stale: existing };
  const kept = existing.find(({ involvedObject }) => involvedObject.uid === csv.metadata.uid);
  if (kept) return { stale: existing.filter((notice) => notice !== kept) };
  const name = boundedName([csv.metadata.name, 'copying-disabled']);
  return {
    stale: existing,
    missing: { name, message: `CSV copying disabled for ${keyOf(csv.metadata)}` },
  };
}
