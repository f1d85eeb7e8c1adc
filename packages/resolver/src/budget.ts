import { setImmediate } from 'node:timers/promises';
import type { ResolveOptions } from './request.ts';

/** The steps that one group may take. A step is one candidate looked at, or one unit of CEL cost. */
export const DEFAULT_BUDGET = 10_000_000;

const STEPS_BETWEEN_CLOCK_READS = 1000;
const SLICE_MS = 20;

export class BudgetExceededError extends Error {
  override readonly name = 'BudgetExceededError';
}

/** Stops work that takes too many steps, and shares the event loop meanwhile. */
export class Budget {
  readonly #limit: number;
  readonly #signal: AbortSignal | undefined;
  readonly #pace: ResolveOptions['pace'];
  #spent = 0;
  #nextClockRead = 0;
  #sliceEnd = performance.now() + SLICE_MS;

  constructor({ budget = DEFAULT_BUDGET, signal, pace }: ResolveOptions) {
    this.#limit = budget;
    this.#signal = signal;
    this.#pace = pace;
  }

  /** Begins the next group's allowance. */
  renew(): void {
    this.#spent = 0;
    this.#nextClockRead = 0;
  }

  spend(steps: number): void {
    this.#spent += steps;
    if (this.#spent <= this.#limit) return;
    throw new BudgetExceededError(
      `Resolution stopped at its budget of ${this.#limit} steps. Give the Subscriptions a channel ` +
        'or a version, or remove the catalog whose bundles have tangled or costly constraints.',
    );
  }

  /** Whether it is time to call `pauseIfDue`. Cheap enough for an inner loop, which an `await` is not. */
  get mayBeDue(): boolean {
    if (this.#spent < this.#nextClockRead) return false;
    this.#nextClockRead = this.#spent + STEPS_BETWEEN_CLOCK_READS;
    return true;
  }

  async pauseIfDue(): Promise<void> {
    if (this.#pace) await this.#pace();
    if (performance.now() < this.#sliceEnd) return;
    await setImmediate();
    this.#signal?.throwIfAborted();
    if (this.#pace) await this.#pace();
    this.#sliceEnd = performance.now() + SLICE_MS;
  }
}
