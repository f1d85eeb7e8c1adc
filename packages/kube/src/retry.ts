/**
 * When failed work is worth another try. An error says so in its `retry` property, and may add
 * `retryAfterMs`, the least wait that a server asked for.
 *
 * - `after-reread`: another writer came first. Nothing is wrong.
 * - `soon`: passing trouble, such as a busy server. It says nothing about the object.
 * - `backoff`: a failure of this object that may pass, such as a missing permission.
 * - `slowly`: the input was refused as it is. Only what nobody watches could change that.
 * - `on-change`: only a change to something that is watched can help.
 */
export type Retry = 'after-reread' | 'soon' | 'backoff' | 'slowly' | 'on-change';

/** The retry policy that an error carries. One with none is tried again `soon`. */
export function retryOf(error: unknown): Retry {
  return (error as { retry?: Retry } | undefined)?.retry ?? 'soon';
}

const LONGEST_ASKED_MS = 15 * 60_000;

/** The least wait that an error asks for, up to a quarter of an hour. */
export function askedWaitMs(error: unknown): number {
  const asked = (error as { retryAfterMs?: number } | undefined)?.retryAfterMs ?? 0;
  return Math.min(asked, LONGEST_ASKED_MS);
}
