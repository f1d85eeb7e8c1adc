import { retryOf, WorkQueue } from '@olm-ts/kube';
import type { Runtime } from './runtime.ts';
import {
  flattenKeys,
  informerOf,
  ownersOf,
  watch,
  type Keys,
  type Watch,
  type Watchable,
} from './watches.ts';

/** Brings one key to its desired state. What it throws is logged, and retried as the error says. */
export type Reconcile = (key: string) => Promise<{ requeueAfterMs: number } | void>;

/** What wakes a controller, and what it does then. */
export interface Reconciler {
  /** The kind that it reconciles. Each change queues the object's own key. */
  readonly for?: Watchable;
  /** Each change queues the owners of the `for` kind that the object's `ownerReferences` name. */
  readonly owns?: readonly Watchable[];
  /** Other sources, each with its mapping to keys. */
  readonly watches?: readonly (Watch | false)[];
  /** Caches that it waits for and reads, but whose changes do not wake it. */
  readonly reads?: readonly Watchable[];
  readonly reconcile: Reconcile;
}

/** A queue of keys and the reconciler that works through it. */
export interface Controller<Context extends Runtime = Runtime> {
  readonly name: string;
  /** How many keys are reconciled at once. Default 1. */
  readonly concurrency?: number;
  /** Keys run oldest first. By default namespaces take turns, by what a key has before any `/`. */
  readonly ignoresNamespaces?: boolean;
  /** Runs each time that this process begins to lead. `enqueue` is for work that no watch tells of. */
  setUp(context: Context, enqueue: (keys: Keys) => void): Reconciler;
}

function watchesOf({ for: primary, owns = [], watches = [] }: Reconciler): Watch[] {
  const declared = watches.filter((each) => each !== false);
  if (!primary) {
    if (owns.length > 0) throw new Error('A controller with `owns` needs `for`, the owning kind.');
    return declared;
  }
  const owners = watch(owns, (object) => ownersOf(object, primary.type));
  return [watch(primary, (object) => object), owners, ...declared];
}

/** Sets a controller up. Its keys wait in the queue until `run` is called. */
export function prepareController<Context extends Runtime>(
  controller: Controller<Context>,
  context: Context,
) {
  const { name, concurrency } = controller;
  const queue = new WorkQueue({
    concurrency,
    groupOf: controller.ignoresNamespaces ? undefined : (key) => key.split('/', 1)[0] ?? '',
    onError(err, key) {
      const isRoutine = 'isRoutine' in err && err.isRoutine === true;
      const next = retryOf(err) === 'on-change' ? 'waits for a change' : 'will be retried';
      context.log[isRoutine ? 'debug' : 'warn'](
        { controller: name, key, err },
        `reconcile failed and ${next}`,
      );
    },
  });
  const enqueue = (keys: Keys) => new Set(flattenKeys(keys)).forEach((key) => queue.add(key));
  const reconciler = controller.setUp(context, enqueue);
  for (const start of watchesOf(reconciler)) start(context, enqueue);
  for (const cache of reconciler.reads ?? []) informerOf(context, cache);

  const timed: Reconcile = async (key) => {
    const start = performance.now();
    let failure: unknown;
    try {
      return await reconciler.reconcile(key);
    } catch (error) {
      failure = error;
      throw error;
    } finally {
      context.telemetry.reconciled?.(name, key, (performance.now() - start) / 1000, failure);
    }
  };
  return { name, queue, run: () => queue.run(timed, context.signal) };
}
