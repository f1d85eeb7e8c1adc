import type { ResourceType } from '@olm-ts/api';
import type { Share } from '@olm-ts/kube';

const MIB = 2 ** 20;

/** What a cache keeps for one namespace, unless its definition says otherwise. */
export const DEFAULT_SHARE: Share = { objects: 2000, bytes: 4 * MIB };

/** A full page of the largest objects would not fit the heap, though few of them are kept. */
export const MAX_PAGE_BYTES = 4 * MIB;

/** The reason of the Event on a namespace that is over its share. */
export const OVER_SHARE_REASON = 'NamespaceOverLimit';

/** How soon work that waits for a namespace to fit its share looks again. */
export const WHILE_OVER_SHARE = { requeueAfterMs: 3000 };

export function describeExcess(
  program: string,
  namespace: string,
  { kind }: Pick<ResourceType, 'kind'>,
  { objects, bytes }: Share,
  labelSelector: unknown,
): string {
  const selected = typeof labelSelector === 'string' ? ` that match ${labelSelector}` : '';
  return (
    `Namespace ${namespace} has more ${kind} objects${selected} than ${program} reads for one namespace: ` +
    `${objects} objects or ${bytes / MIB} MiB. Delete some, or make them smaller.`
  );
}
