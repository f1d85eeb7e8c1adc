import { getHeapStatistics } from 'node:v8';
import type { Share } from '@olm-ts/kube';

export const MIB = 2 ** 20;

/** What a cache keeps for one namespace, unless its definition says otherwise. */
export const DEFAULT_SHARE: Share = { objects: 2000, bytes: 4 * MIB };

/** What all shares may hold together. It follows the heap, so more memory serves a larger cluster. */
export const totalOfShares = () => Math.max(96 * MIB, getHeapStatistics().heap_size_limit / 3);

/** A full page of the largest objects would not fit the heap, though few of them are kept. */
export const MAX_PAGE_BYTES = 4 * MIB;

/** The reason of the Event on a namespace that is over its share. */
export const OVER_SHARE_REASON = 'NamespaceOverLimit';

/** How soon work that waits for a namespace to fit its share looks again. */
export const WHILE_OVER_SHARE = { requeueAfterMs: 3000 };
