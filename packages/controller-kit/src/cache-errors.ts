import type { Runtime } from './runtime.ts';

const QUIET_MS = 60_000;

/** Counts every error of a cache, and logs one a minute for each kind: an outage fails them all, over and over. */
export function cacheErrorReporter({
  log,
  telemetry,
}: Pick<Runtime, 'log' | 'telemetry'>): Runtime['errorHandlerFor'] {
  const kinds = new Map<string, { loggedAt: number; suppressed: number }>();
  return ({ kind }) =>
    (err) => {
      telemetry.cacheFailed?.(kind);
      const last = kinds.get(kind);
      if (last && Date.now() - last.loggedAt < QUIET_MS) {
        last.suppressed += 1;
        return;
      }
      kinds.set(kind, { loggedAt: Date.now(), suppressed: 0 });
      log.warn({ kind, err, suppressed: last?.suppressed ?? 0 }, 'a watch or its cache failed');
    };
}
