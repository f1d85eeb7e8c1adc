import { getHeapStatistics } from 'node:v8';

const MIB = 2 ** 20;
const CHECK_EVERY_MS = 4000;
/** Leases, watch bookmarks and probes alone keep the event loop less busy than this. */
const IDLE_UTILIZATION = 0.02;
const WORTH_RELEASING_BYTES = 12 * MIB;
/** The collection stops the process. A larger heap is left to V8, which works in steps. */
const MAX_HEAP_BYTES = 128 * MIB;

export interface HeapSample {
  /** The share of the last interval in which the event loop ran. */
  readonly utilization: number;
  readonly bytes: number;
  /** The least that the heap has taken since memory was last released. */
  readonly floorBytes: number;
}

export function shouldRelease({ utilization, bytes, floorBytes }: HeapSample): boolean {
  return (
    utilization < IDLE_UTILIZATION &&
    bytes - floorBytes > WORTH_RELEASING_BYTES &&
    bytes < MAX_HEAP_BYTES
  );
}

/** Unlike `gc()`, this also compacts the heap and hands its empty pages back. It opens no port. */
async function release(): Promise<void> {
  const { Session } = await import('node:inspector/promises');
  const session = new Session();
  session.connect();
  await session.post('HeapProfiler.collectGarbage');
  session.disconnect();
}

/**
 * Gives the heap that a burst of work left behind back to the system, a few seconds after the burst.
 * Left to itself, V8 may keep it for minutes. It acts on the whole process, so call it from `main`.
 */
export function releaseMemoryWhenIdle(signal: AbortSignal): void {
  const heapBytes = () => getHeapStatistics().total_physical_size;
  let floorBytes = heapBytes();
  let since = performance.eventLoopUtilization();

  async function check(): Promise<void> {
    const { utilization } = performance.eventLoopUtilization(since);
    const bytes = heapBytes();
    floorBytes = Math.min(floorBytes, bytes);
    if (shouldRelease({ utilization, bytes, floorBytes })) {
      await release();
      floorBytes = heapBytes();
    }
    since = performance.eventLoopUtilization();
    timer.refresh();
  }

  // Where Node has no inspector, the checks end and V8 keeps its own pace.
  const timer = setTimeout(() => void check().catch(() => undefined), CHECK_EVERY_MS).unref();
  signal.addEventListener('abort', () => clearTimeout(timer));
}
