import { setImmediate } from 'node:timers/promises';
import type { LoadOptions } from './catalog.ts';

const SLICE_MS = 15;

/**
 * Await the result between small steps of long work: it lets other tasks run, and honours `signal`.
 * It gives no promise while there is nothing to wait for, so that a tight loop can spare the await.
 */
export function createPacer({ signal, meter }: LoadOptions): () => Promise<void> | undefined {
  let sliceEnd = performance.now() + SLICE_MS;
  async function wait(): Promise<void> {
    if (performance.now() > sliceEnd) {
      await setImmediate();
      sliceEnd = performance.now() + SLICE_MS;
    }
    await meter?.pace();
    signal?.throwIfAborted();
  }
  return () => (meter || signal?.aborted || performance.now() > sliceEnd ? wait() : undefined);
}
