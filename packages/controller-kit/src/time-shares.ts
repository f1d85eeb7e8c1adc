import { pause } from '@olm-ts/kube';

/** A namespace may use this much at full speed, which loads the community catalog several times. */
const BURST_MS = 5000;
/** After that, it gets this part of the time. */
const RATE = 0.2;
/** A namespace that has lately used less than this is light, as one with an ordinary install is. */
const LIGHT_MS = 500;
/** Light work is mostly requests, so it counts as under way for this long after each step. */
const UNDER_WAY_MS = 1000;
/** Meanwhile the others get one turn after each pause. Each of its requests would wait behind them. */
const TURN_MS = 15;
const PAUSE_MS = 250;

/** When light work of any kind last took a step. One for the process, as the thread is. */
let lastLight = { namespace: '', at: -Infinity };

/**
 * Shares the one thread between namespaces, for one kind of work. Time spent waiting for the network
 * or the disk is free.
 */
export class TimeShares {
  /** When each namespace will have earned back all that it used. */
  readonly #settledAt = new Map<string, number>();
  #running: { readonly namespace: string; readonly since: number } | undefined;
  #turnEnd = -Infinity;

  /** Charges for work that cannot be timed. */
  charge(namespace: string, ms: number): void {
    const now = performance.now();
    if (!this.#settledAt.has(namespace))
      for (const [each, at] of this.#settledAt) if (at < now) this.#settledAt.delete(each);
    this.#settledAt.set(namespace, Math.max(this.#settledAt.get(namespace) ?? 0, now) + ms / RATE);
  }

  /** Waits if the namespace is past its share or must give way, then times what runs next. */
  async pace(namespace: string, signal: AbortSignal): Promise<void> {
    const isTimed = this.#stopTiming();
    const waitMs = this.#waitMs(namespace);
    if (waitMs > 0) {
      await pause(waitMs, signal);
      this.#stopTiming();
      // Those that waited together share one turn.
      const now = performance.now();
      if (now > this.#turnEnd + PAUSE_MS / 2) this.#turnEnd = now + TURN_MS;
    }
    signal.throwIfAborted();
    this.#running = { namespace, since: performance.now() };
    // A tick runs once no promise is left to continue, which is when the work waits for something.
    if (!isTimed || waitMs > 0) queueMicrotask(() => process.nextTick(() => this.#stopTiming()));
  }

  #waitMs(namespace: string): number {
    const now = performance.now();
    const owedMs = ((this.#settledAt.get(namespace) ?? 0) - now) * RATE;
    if (owedMs < LIGHT_MS) {
      lastLight = { namespace, at: now };
      return 0;
    }
    const givesWay =
      now > this.#turnEnd && lastLight.namespace !== namespace && now < lastLight.at + UNDER_WAY_MS;
    return Math.max((owedMs - BURST_MS) / RATE, givesWay ? PAUSE_MS : 0);
  }

  #stopTiming(): boolean {
    const running = this.#running;
    this.#running = undefined;
    if (running) this.charge(running.namespace, performance.now() - running.since);
    return running !== undefined;
  }
}
