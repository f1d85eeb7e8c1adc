import { backoffMs, pause } from './backoff.ts';
import { ApiError, KubeError, toError } from './errors.ts';

export interface ReachOptions {
  readonly signal: AbortSignal;
  /** Receives each failure that is retried. */
  readonly onError?: ((error: Error) => void) | undefined;
}

function isOutage(error: unknown): boolean {
  if (error instanceof ApiError) return error.status === 429 || error.status >= 500;
  return error instanceof KubeError && error.code === 'CLUSTER_UNREACHABLE';
}

/** Repeats `work` while the API server is away or busy. Any other failure, such as a 403, is thrown. */
export async function untilReachable<T>(
  work: () => Promise<T>,
  { signal, onError }: ReachOptions,
): Promise<T> {
  for (let failures = 0; ; failures++) {
    try {
      return await work();
    } catch (error) {
      if (signal.aborted || !isOutage(error)) throw error;
      onError?.(toError(error));
    }
    await pause(backoffMs(failures, 250, 10_000), signal);
    signal.throwIfAborted();
  }
}
