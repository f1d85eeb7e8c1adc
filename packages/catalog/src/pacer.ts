import { setImmediate } from 'node:timers/promises';
import type { LoadOptions } from './catalog.ts';

const SLICE_MS = 15;

/** Await the result between small steps of long work: it lets other tasks run, and honours `signal`. */
export function createPacer({ signal, meter }: LoadOptions): () => Promise<void> {
  let sliceEnd = performance.now() + SLICE_MS;
  return async () => {
    if (performance.now() > sliceEnd) {
      await setImmediate();
      sliceEnd = performance.now() + SLICE_MS;
    }
    if (meter) await meter.pace();
    signal?.throwIfAborted();
  };
}
