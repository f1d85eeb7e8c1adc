import { ApiError, isConflict, WorkQueue } from '@olm-ts/kube';
import type { Context } from '@olm-ts/lifecycle';

export type Reconcile = (key: string) => Promise<{ requeueAfterMs: number } | void>;

export interface Controller {
  readonly name: string;
  /** How many keys are reconciled at once. */
  readonly concurrency: number;
  /** Keys run oldest first. By default namespaces take turns, by what a key has before any `/`. */
  readonly ignoresNamespaces?: boolean;
  /** Starts later than the others, once the caches that are `slowToSync` have synced too. */
  readonly needsSlowCaches?: boolean;
  /**
   * Asks for its caches, turns their changes into keys, and returns the reconciler. A thrown error
   * retries the key with backoff.
   */
  setUp(context: Context, enqueue: (key: string) => void): Reconcile;
}

function isNamespaceTerminating(error: unknown): boolean {
  const causes = error instanceof ApiError ? error.details?.causes : undefined;
  return causes?.some(({ reason }) => reason === 'NamespaceTerminating') ?? false;
}

/** Sets a controller up. Its keys wait in the queue until `run` is called. */
export function prepareController(controller: Controller, context: Context) {
  const { name, concurrency, needsSlowCaches = false } = controller;
  const queue = new WorkQueue({
    concurrency,
    groupOf: controller.ignoresNamespaces ? undefined : (key) => key.split('/', 1)[0] ?? '',
    onError(error, key) {
      // A conflict only means that the cache was behind.
      const isNoNews = isConflict(error) || isNamespaceTerminating(error);
      const level = isNoNews || context.signal.aborted ? 'debug' : 'warn';
      context.log[level](
        { controller: name, key, err: error },
        'reconcile failed and will be retried',
      );
    },
  });
  const reconcile = controller.setUp(context, (key) => queue.add(key));

  const timed: Reconcile = async (key) => {
    const start = performance.now();
    let failure: unknown;
    try {
      return await reconcile(key);
    } catch (error) {
      failure = error;
      throw error;
    } finally {
      context.telemetry.reconciled?.(name, key, (performance.now() - start) / 1000, failure);
    }
  };
  return { name, queue, needsSlowCaches, run: () => queue.run(timed, context.signal) };
}
