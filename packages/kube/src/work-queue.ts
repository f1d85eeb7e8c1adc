import { setImmediate as yieldToEventLoop } from 'node:timers/promises';
import { LONGEST_TIMER_MS, onAbort } from './abort.ts';
import { backoffMs } from './backoff.ts';
import { toError } from './errors.ts';
import { askedWaitMs, retryOf } from './retry.ts';

export type WorkHandler = (key: string) => Promise<{ requeueAfterMs: number } | void>;

export interface WorkQueueOptions {
  /** Keys handled at once. Default 1. */
  readonly concurrency?: number | undefined;
  /**
   * Whose key it is, such as its namespace. Groups take turns. One with nothing running starts a key
   * even past `concurrency`, unless that many groups run already, so no group can hold up the rest.
   */
  readonly groupOf?: ((key: string) => string) | undefined;
  /** Receives what the handler throws. By default it becomes a process warning. */
  readonly onError?: ((error: Error, key: string) => void) | undefined;
}

const FIRST_RETRY_MS = 20;
const FIRST_SLOW_RETRY_MS = 1000;
const LAST_RETRY_MS = 60_000;

function warnOfFailure(error: Error, key: string): void {
  process.emitWarning(`Work on ${key} failed: ${error.message}`);
}

/** The waiting keys of one group. */
interface Lane {
  readonly keys: Set<string>;
  /** Never read past its end, so it stays live. A new iterator would rescan the deleted keys. */
  readonly oldest: Iterator<string, undefined>;
}

/** Keys to reconcile, oldest first. Repeats merge, and a key never runs twice at once. */
export class WorkQueue {
  readonly #options: WorkQueueOptions;
  /** In the order of their turns. None is empty. */
  readonly #lanes = new Map<string, Lane>();
  #size = 0;
  /** Each running key, with its group. */
  readonly #active = new Map<string, string>();
  readonly #addedWhileActive = new Set<string>();
  readonly #timers = new Map<string, { due: number; timer: NodeJS.Timeout }>();
  readonly #failures = new Map<string, number>();
  readonly #idleWorkers: (() => void)[] = [];
  readonly #awaitingIdle: (() => void)[] = [];
  #stopped = false;

  constructor(options: WorkQueueOptions = {}) {
    this.#options = options;
  }

  /** How many keys wait for a worker. */
  get size(): number {
    return this.#size;
  }

  /** Nothing waits or runs. Keys that are not yet due do not count. */
  get isIdle(): boolean {
    return this.#active.size === 0 && (this.#size === 0 || this.#stopped);
  }

  onIdle(): Promise<void> {
    return this.isIdle
      ? Promise.resolve()
      : new Promise((resolve) => this.#awaitingIdle.push(resolve));
  }

  add(key: string): void {
    if (this.#active.has(key)) return void this.#addedWhileActive.add(key);
    const group = this.#options.groupOf?.(key) ?? '';
    let lane = this.#lanes.get(group);
    if (!lane) {
      const keys = new Set<string>();
      this.#lanes.set(group, (lane = { keys, oldest: keys.values() }));
    }
    if (lane.keys.has(key)) return;
    lane.keys.add(key);
    this.#size++;
    this.#idleWorkers.pop()?.();
  }

  /** Adds the key later. Of several delays for one key, the earliest holds. */
  addAfter(key: string, ms: number): void {
    const delay = Math.min(Math.max(ms, 0), LONGEST_TIMER_MS);
    const due = Date.now() + delay;
    const pending = this.#timers.get(key);
    if (this.#stopped || (pending && pending.due <= due)) return;
    clearTimeout(pending?.timer);
    const timer = setTimeout(() => {
      this.#timers.delete(key);
      this.add(key);
    }, delay);
    this.#timers.set(key, { due, timer });
  }

  /**
   * Handles keys until `signal` aborts, then waits for those in progress. A throw is retried as the
   * error's `retry` says.
   */
  async run(handler: WorkHandler, signal: AbortSignal): Promise<void> {
    this.#stopped = false;
    onAbort(signal, () => {
      this.#stopped = true;
      for (const { timer } of this.#timers.values()) clearTimeout(timer);
      this.#timers.clear();
      for (const wake of this.#idleWorkers.splice(0)) wake();
      this.#reportIdle();
    });
    const { concurrency = 1, groupOf } = this.#options;
    const workers = { length: groupOf ? 2 * concurrency - 1 : concurrency };
    await Promise.all(Array.from(workers, () => this.#work(handler, signal)));
  }

  async #work(handler: WorkHandler, signal: AbortSignal): Promise<void> {
    while (!signal.aborted) {
      const key = this.#take();
      if (key === undefined) await new Promise<void>((wake) => this.#idleWorkers.push(wake));
      else await this.#handle(key, handler, signal);
      // Lets a burst of events merge, and keeps handlers that do no I/O from starving the rest.
      await yieldToEventLoop();
    }
  }

  /** The group whose turn it is. Those with nothing running go first. */
  #nextLane(): [string, Lane] | undefined {
    const { concurrency = 1 } = this.#options;
    const running = new Set(this.#active.values());
    if (running.size >= concurrency) return undefined;
    for (const entry of this.#lanes) if (!running.has(entry[0])) return entry;
    return this.#active.size < concurrency ? this.#lanes.entries().next().value : undefined;
  }

  #take(): string | undefined {
    const [group = '', lane] = this.#nextLane() ?? [];
    const key = lane?.oldest.next().value;
    if (!lane || key === undefined) return undefined;
    lane.keys.delete(key);
    this.#size--;
    this.#lanes.delete(group);
    if (lane.keys.size > 0) this.#lanes.set(group, lane);
    this.#active.set(key, group);
    return key;
  }

  async #handle(key: string, handler: WorkHandler, signal: AbortSignal): Promise<void> {
    try {
      const result = await handler(key);
      this.#failures.delete(key);
      if (result) this.addAfter(key, result.requeueAfterMs);
    } catch (error) {
      if (signal.aborted) return;
      this.#retry(key, error);
      (this.#options.onError ?? warnOfFailure)(toError(error), key);
    } finally {
      this.#active.delete(key);
      if (this.#addedWhileActive.delete(key)) this.add(key);
      this.#reportIdle();
    }
  }

  #retry(key: string, error: unknown): void {
    const retry = retryOf(error);
    if (retry === 'on-change') return void this.#failures.delete(key);
    const failures = this.#failures.get(key) ?? 0;
    this.#failures.set(key, failures + 1);
    const firstMs = retry === 'slowly' ? FIRST_SLOW_RETRY_MS : FIRST_RETRY_MS;
    this.addAfter(key, Math.max(backoffMs(failures, firstMs, LAST_RETRY_MS), askedWaitMs(error)));
  }

  #reportIdle(): void {
    if (this.isIdle) for (const resolve of this.#awaitingIdle.splice(0)) resolve();
  }
}
