import { pause } from '@olm-ts/kube';

/** A namespace may use this much at full speed, which loads the community catalog several times. */
const BURST_MS = 5000;
/** After that, it gets this part of the time. */
const RATE = 0.2;

/**
 * Shares the one thread between namespaces, for one kind of work. Time spent waiting for the network
 * or the disk is free.
 */
export class TimeShares {
  /** When each namespace will have earned back all that it used. */
  readonly #settledAt = new Map<string, number>();
  #running: { readonly namespace: string; readonly since: number } | undefined;

  /** Charges for work that cannot be timed. */
  charge(namespace: string, ms: number): void {
    const now = performance.now();
    if (!this.#settledAt.has(namespace))
      for (const [each, at] of this.#settledAt) if (at < now) this.#settledAt.delete(each);
    this.#settledAt.set(namespace, Math.max(this.#settledAt.get(namespace) ?? 0, now) + ms / RATE);
  }

  /** Waits while the namespace is past its share, then times what runs until the thread is free. */
  async pace(namespace: string, signal: AbortSignal): Promise<void> {
    const isTimed = this.#stopTiming();
    const waitMs = (this.#settledAt.get(namespace) ?? 0) - performance.now() - BURST_MS / RATE;
    if (waitMs > 0) {
      await pause(waitMs, signal);
      this.#stopTiming();
    }
    signal.throwIfAborted();
    this.#running = { namespace, since: performance.now() };
    // A tick runs once no promise is left to continue, which is when the work waits for something.
    if (!isTimed || waitMs > 0) queueMicrotask(() => process.nextTick(() => this.#stopTiming()));
  }

  #stopTiming(): boolean {
    const running = this.#running;
    this.#running = undefined;
    if (running) this.charge(running.namespace, performance.now() - running.since);
    return running !== undefined;
  }
}
