import { setTimeout as sleep } from 'node:timers/promises';
import type { Context } from '../runtime/context.ts';

/** Timers are coarse, so a little lateness may be made up for. */
const CATCH_UP_MS = 20;

/** Returns a function that waits until some writes to copies may be made. */
export function createPacer(context: Context): (writes: number) => Promise<void> {
  const { settings, signal } = context;
  let nextTurn = 0;
  return async (writes) => {
    await context.yieldToInstalls(writes);
    const now = performance.now();
    const turn = Math.max(nextTurn, now - CATCH_UP_MS);
    nextTurn = turn + (writes * 1000) / settings.copyWritesPerSecond;
    if (turn > now) await sleep(turn - now, undefined, { signal });
  };
}
