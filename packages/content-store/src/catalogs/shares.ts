import { CatalogError, type Catalog, type LoadOptions, type ReadOptions } from '@olm-ts/catalog';
import { TimeShares } from '@olm-ts/controller-kit';
import { onAbort, pause } from '@olm-ts/kube';
import type { StoreRuntime } from '../source.ts';
import { NoRoomError, Room } from './room.ts';

/** How many loads, and how many reads of descriptions, one namespace has under way. */
const AT_ONCE = { load: 3, read: 4 };
/** The requests, status write and resolution that follow from any load, however small. */
const LOAD_MS = 20;
/** A followed source's connection or watch. */
const SOURCE_BYTES = 64 * 1024;
/** A meter sees a gRPC reply only once it is whole, so one may be only this part of the share. */
const MESSAGE_PART = 1 / 8;
const READ_DEADLINE_MS = 5000;
/** A server that failed to describe one package is not asked about the others for this long. */
const UNAVAILABLE_MS = 30_000;

/** Holds the catalogs of each namespace but the global one to a share of memory, disk and time. */
export class Shares {
  readonly #runtime: StoreRuntime;
  readonly #room: Room;
  readonly #time = new TimeShares();
  readonly #underWay = new Map<string, number>();
  readonly #waiting = new Set<() => void>();

  constructor(runtime: StoreRuntime) {
    this.#runtime = runtime;
    this.#room = new Room(runtime.settings.catalogRoomMiB, runtime.ownerType.kind);
  }

  /** The largest gRPC reply that a namespace's catalog may send. */
  messageBytes(namespace: string): number {
    const { perNamespace } = this.#runtime.settings.catalogRoomMiB.memory;
    return this.#isExempt(namespace) ? Infinity : Math.floor(perNamespace * 2 ** 20 * MESSAGE_PART);
  }

  /** Counts a source until `signal` aborts. @throws NoRoomError */
  admit(namespace: string, signal: AbortSignal): void {
    if (this.#isExempt(namespace)) return;
    const account = this.#room.open(namespace);
    account.hold('memory', SOURCE_BYTES);
    onAbort(signal, () => {
      account.close();
      // Later, so that a source that is only restarted keeps its place.
      queueMicrotask(() => this.#wake());
    });
  }

  /** Runs a load in its turn. Its catalog counts until it is closed. @throws NoRoomError */
  async load<T extends { catalog?: Catalog | undefined }>(
    namespace: string,
    signal: AbortSignal,
    load: (options: LoadOptions) => Promise<T>,
  ): Promise<T> {
    if (this.#isExempt(namespace)) return load({ signal });
    return this.#inTurn('load', namespace, signal, async () => {
      await this.#time.pace(namespace, signal);
      this.#time.charge(namespace, LOAD_MS);
      const { hold, close } = this.#room.open(namespace);
      let until = signal;
      let catalog: Catalog | undefined;
      try {
        const pace = () => this.#time.pace(namespace, until);
        const found = await load({ signal, meter: { hold, pace } });
        // Its readers go on using the meter after the follower that loaded it has stopped.
        until = this.#runtime.signal;
        catalog = found.catalog && this.#shared(namespace, found.catalog, close);
        return catalog ? { ...found, catalog } : found;
      } finally {
        if (!catalog) close();
      }
    });
  }

  /** Waits `ms` after a failure, or less if it lacked only room and that frees. */
  async pauseAfter(error: unknown, ms: number, signal: AbortSignal): Promise<void> {
    if (error instanceof NoRoomError) await this.#until(error.fitsNow, signal, ms);
    else await pause(ms, signal);
  }

  #isExempt(namespace: string): boolean {
    const { settings, limitsTenants } = this.#runtime;
    return !limitsTenants || namespace === settings.globalCatalogNamespace;
  }

  #shared(namespace: string, catalog: Catalog, release: () => void): Catalog {
    let outage: { error: Error; until: number } | undefined;
    const read = <T>(ask: (options: ReadOptions) => Promise<T>, options?: ReadOptions) =>
      this.#inTurn('read', namespace, options?.signal ?? this.#runtime.signal, async () => {
        if (outage && Date.now() < outage.until) throw outage.error;
        await catalog.meter?.pace();
        const signal = AbortSignal.timeout(READ_DEADLINE_MS);
        try {
          return await ask({ signal });
        } catch (cause) {
          if (!signal.aborted) throw cause;
          const message = `The registry server did not answer within ${READ_DEADLINE_MS / 1000} s.`;
          const error = new CatalogError('CATALOG_UNAVAILABLE', message, { cause });
          outage = { error, until: Date.now() + UNAVAILABLE_MS };
          throw error;
        }
      });
    return {
      ...catalog,
      csvOf: (bundle, options) => read((within) => catalog.csvOf(bundle, within), options),
      iconOf: (name, options) => read((within) => catalog.iconOf(name, within), options),
      close: async () => {
        release();
        this.#wake();
        await catalog.close();
      },
    };
  }

  async #inTurn<T>(
    kind: keyof typeof AT_ONCE,
    namespace: string,
    signal: AbortSignal,
    work: () => Promise<T>,
  ): Promise<T> {
    const key = `${kind} ${namespace}`;
    const count = () => this.#underWay.get(key) ?? 0;
    const take = () => count() < AT_ONCE[kind] && !!this.#underWay.set(key, count() + 1);
    if (!(await this.#until(take, signal))) signal.throwIfAborted();
    try {
      return await work();
    } finally {
      if (count() > 1) this.#underWay.set(key, count() - 1);
      else this.#underWay.delete(key);
      this.#wake();
    }
  }

  /** Waits in line until `succeeds`. False if it left the line first, which leaves nothing behind. */
  #until(succeeds: () => boolean, signal: AbortSignal, ms?: number): Promise<boolean> {
    if (signal.aborted) return Promise.resolve(false);
    return new Promise((resolve) => {
      const leave = (hasSucceeded: boolean) => {
        this.#waiting.delete(check);
        clearTimeout(timer);
        unlink();
        resolve(hasSucceeded);
      };
      const check = () => void (succeeds() && leave(true));
      const timer = ms === undefined ? undefined : setTimeout(leave, ms, false);
      const unlink = onAbort(signal, () => leave(false));
      this.#waiting.add(check);
      check();
    });
  }

  #wake(): void {
    for (const check of this.#waiting) check();
  }
}
