import { setTimeout as sleep } from 'node:timers/promises';

/** Timers are coarse, so a little lateness may be made up for. */
const CATCH_UP_MS = 20;

/** Returns a function that waits until some writes may be made. Its callers share the rate. */
export function createPacer(writesPerSecond: number, signal?: AbortSignal) {
  let nextTurn = 0;
  return async (writes: number): Promise<void> => {
    const now = performance.now();
    const turn = Math.max(nextTurn, now - CATCH_UP_MS);
    nextTurn = turn + (writes * 1000) / writesPerSecond;
    if (turn > now) await sleep(turn - now, undefined, { signal });
  };
}
