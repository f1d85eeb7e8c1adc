import { ApiError, askedWaitMs, backoffMs, OwnedByAnotherError, retryOf } from '@olm-ts/kube';

const CHEAP = { firstMs: 500, lastMs: 30_000 };
const COSTLY = { firstMs: 4000, lastMs: 5 * 60_000 };

/**
 * The pause before another try, of at most `longestMs` unless the registry asked for more. Faulty
 * content and failed Jobs are tried less often than a registry that is down: they cost more.
 */
export function retryPauseMs(failures: number, error: unknown, longestMs = Infinity): number {
  // A write that the cluster refuses costs little, and is mended there without new content.
  const isRefusedWrite = error instanceof ApiError || error instanceof OwnedByAnotherError;
  const { firstMs, lastMs } = retryOf(error) === 'slowly' && !isRefusedWrite ? COSTLY : CHEAP;
  const backoff = backoffMs(failures, firstMs, Math.min(lastMs, longestMs));
  return Math.max(backoff, askedWaitMs(error));
}
