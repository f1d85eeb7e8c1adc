import { setMaxListeners } from 'node:events';
import { describeDiagnosis, type Diagnosis } from '@olm-ts/diagnosis';
import { formatDiagnosis, RunError, type DiagnosisWithLog } from './errors.ts';

export type ProgressEvent =
  /** Work begins, and the step before it is over. */
  | { readonly type: 'step'; readonly message: string }
  /** What the current step waits for has changed. */
  | { readonly type: 'waiting'; readonly message: string; readonly diagnosis: Diagnosis }
  | { readonly type: 'warning'; readonly message: string };

export interface TaskOptions {
  readonly onProgress?: ((event: ProgressEvent) => void) | undefined;
  /** For the whole call, pulls included. Unset, there is no limit. */
  readonly timeoutMs?: number | undefined;
  readonly signal?: AbortSignal | undefined;
}

/** One running command: its signal, and the way it reports. */
export interface Task {
  readonly signal: AbortSignal;
  readonly step: (message: string) => void;
  readonly warn: (message: string) => void;
  /** A request of the current step failed, and is being tried again. */
  readonly retrying: (cause: string) => void;
  /** `withLog` is called only if time runs out. */
  readonly waitingOn: (diagnosis: Diagnosis, withLog: () => Promise<DiagnosisWithLog>) => void;
}

/** Runs `work` under a deadline. A timeout names the step and the last cause seen. */
export async function runTask<T>(
  options: TaskOptions,
  work: (task: Task) => Promise<T>,
): Promise<T> {
  const { onProgress, timeoutMs } = options;
  const ending = new AbortController();
  const signal = AbortSignal.any([ending.signal, ...(options.signal ? [options.signal] : [])]);
  signal.throwIfAborted();
  setMaxListeners(0, signal);
  const report = (event: ProgressEvent) => signal.aborted || onProgress?.(event);

  let step = 'Starting';
  let waiting: { message: string; withLog: () => Promise<DiagnosisWithLog> } | undefined;
  let retried: string | undefined;
  const task: Task = {
    signal,
    step(message) {
      [step, waiting, retried] = [message, undefined, undefined];
      report({ type: 'step', message });
    },
    warn: (message) => void report({ type: 'warning', message }),
    retrying(cause) {
      if (cause !== retried) report({ type: 'warning', message: `Trying again: ${cause}` });
      retried = cause;
    },
    waitingOn(diagnosis, withLog) {
      const message = describeDiagnosis(diagnosis);
      if (message !== waiting?.message) report({ type: 'waiting', message, diagnosis });
      waiting = { message, withLog };
    },
  };

  const timer = timeoutMs === undefined ? undefined : setTimeout(() => ending.abort(), timeoutMs);
  // The deadline holds even over a call that is slow to heed its signal.
  const aborted = new Promise<never>((_, reject) => {
    signal.addEventListener('abort', () => reject(signal.reason as Error), { once: true });
  });
  try {
    return await Promise.race([aborted, work(task)]);
  } catch (error) {
    if (timeoutMs === undefined || !ending.signal.aborted) throw error;
    throw timedOut(timeoutMs, step, (await waiting?.withLog()) ?? retried);
  } finally {
    clearTimeout(timer);
    ending.abort();
  }
}

const NO_ANSWER = 'No answer came in time. Check that the server responds.';

function timedOut(
  timeoutMs: number,
  step: string,
  cause: DiagnosisWithLog | string = NO_ANSWER,
): RunError {
  const diagnosis = typeof cause === 'string' ? undefined : cause;
  const heading = `Timed out after ${timeoutMs / 1000} s at this step: ${step}.`;
  const detail = ` The last cause seen:\n${typeof cause === 'string' ? `  ${cause}` : formatDiagnosis(cause)}\n`;
  const remedy = 'Run the command again to carry on, with a longer --timeout if need be.';
  return new RunError('TIMEOUT', heading + detail + remedy, diagnosis);
}
