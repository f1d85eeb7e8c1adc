import type { KubeObject, ObjectName, ResourceType } from '@olm-ts/api';
import { backoffMs, pause } from '../backoff.ts';
import type { Page } from '../client/collections.ts';
import type { KubeClient } from '../client/kube-client.ts';
import type { ListOptions } from '../client/options.ts';
import { ApiError, hasStatus, KubeError, toError } from '../errors.ts';
import { Cache, type CacheOptions, type ChangeListener } from './cache.ts';

export interface InformerOptions<T, U> extends CacheOptions<T, U> {
  /** Objects per list request. Lower it for kinds with large objects. */
  readonly pageSize?: number | undefined;
  /** A page that turns out larger is asked for again with fewer objects. */
  readonly maxPageBytes?: number | undefined;
  /** Lists in place of `client.pages`, for a kind that has a quicker way to a current list. */
  listWith?(client: KubeClient, options: ListOptions): AsyncIterable<Page<T>>;
  /** A watch silent for this long is reopened. Default 90 s; servers send a bookmark a minute. */
  readonly maxSilenceMs?: number | undefined;
}

export interface InformerHealth {
  /** The first list is in the store. */
  readonly synced: boolean;
  /** Changes are not arriving, so the store may be behind. */
  readonly stale: boolean;
  /** Why it is stale, if something failed. */
  readonly error?: Error;
}

const DEFAULT_SILENCE_MS = 90_000;
/** A watch that lasted this long worked, and resets the backoff. */
const STEADY_WATCH_MS = 1000;
const REFILL_PAUSE_MS = 1000;
/** A namespace that keeps changing while over its share is read for a tenth of the time at most. */
const REFILL_REST_FACTOR = 9;

/** A live, indexed cache of one kind, which also sees its own client's writes at once. */
export class Informer<T extends KubeObject = KubeObject, U extends KubeObject = T> {
  readonly type: ResourceType<T>;
  readonly #client: KubeClient;
  readonly #options: InformerOptions<T, U>;
  readonly #cache: Cache<T, U>;
  /** For each namespace that is being refilled, whether it has changed since the last try began. */
  readonly #refillsDue = new Map<string, boolean>();
  /** The namespaces that wait for their turn to be refilled, since the pool has room again. */
  readonly #waitingForRoom = new Set<string>();
  #health: InformerHealth = { synced: false, stale: true };
  #run: { signal: AbortSignal; synced: Promise<void> } | undefined;

  constructor(client: KubeClient, type: ResourceType<T>, options: InformerOptions<T, U> = {}) {
    this.type = type;
    this.#client = client;
    this.#options = options;
    this.#cache = new Cache(options);
  }

  /**
   * Resolves once the first list is in the store, and keeps the store current until `signal` aborts.
   * Rejects if that list is refused (no login, permission or such kind); anything else is retried.
   * Calling it while it runs opens nothing more.
   */
  start(signal: AbortSignal): Promise<void> {
    if (this.#run && !this.#run.signal.aborted) return this.#run.synced;
    const synced = new Promise<void>((resolve, reject) => {
      const unsubscribe = this.#client.onWrite(this.type, (write) => this.#cache.applyWrite(write));
      const stopRefills = this.#options.sharePool?.onRoom(() => void this.#refillAll(signal));
      this.#follow(signal, resolve)
        .catch((error: unknown) => {
          if (this.#run?.synced === synced) {
            this.#run = undefined;
            this.#health = { ...this.#health, stale: true };
          }
          reject(toError(error));
        })
        .finally(() => {
          unsubscribe();
          stopRefills?.();
        });
    });
    this.#run = { signal, synced };
    return synced;
  }

  get health(): InformerHealth {
    return this.#health;
  }

  get size(): number {
    return this.#cache.store.size;
  }

  /** Whether objects of this namespace are missing, because it has more than its share. */
  isOverShare(namespace: string): boolean {
    return this.#cache.isOverShare(namespace);
  }

  /** Cached objects are shared: copy one before you change it. */
  get({ name, namespace }: ObjectName): U | undefined {
    return this.#cache.store.get({ name, namespace: this.type.namespaced ? namespace : '' });
  }

  list(namespace?: string): U[] {
    return this.#cache.store.list(namespace);
  }

  byIndex(index: string, key: string): U[] {
    return this.#cache.store.byIndex(index, key);
  }

  /** Reports what is cached as additions, then every change. Returns a function that stops. */
  onChange(listener: ChangeListener<U>): () => void {
    return this.#cache.listen(listener);
  }

  /** Lists, then watches from where the list or the last watch ended. It ends only by throwing. */
  async #follow(signal: AbortSignal, onSynced: () => void): Promise<never> {
    const { maxSilenceMs = DEFAULT_SILENCE_MS, ...scope } = this.#options;
    const options = { ...scope, signal, onThrottled: (error: Error) => this.#markStale(error) };
    let resourceVersion: string | undefined;
    let listed = false;
    for (let failures = 0; ; failures++) {
      let watchingSince = Infinity;
      let retryAfterMs = 0;
      try {
        if (resourceVersion === undefined) {
          const pages =
            this.#options.listWith?.(this.#client, options) ??
            this.#client.pages(this.type, options);
          resourceVersion = await this.#cache.applyList(pages);
          this.#health = { synced: true, stale: false };
          listed = true;
          onSynced();
        }
        const watching = { ...options, maxSilenceMs, resourceVersion };
        const events = await this.#client.watch(this.type, watching);
        this.#health = { synced: true, stale: false };
        watchingSince = Date.now();
        for await (const event of events) {
          resourceVersion = event.object.metadata.resourceVersion;
          if (this.#cache.applyEvent(event))
            void this.#refill(event.object.metadata.namespace, signal);
        }
      } catch (error) {
        signal.throwIfAborted();
        if (error instanceof KubeError && error.code === 'CLIENT_CLOSED') throw error;
        if (!listed && isRefusal(error)) throw error;
        if (needsList(error)) resourceVersion = undefined;
        if (error instanceof ApiError) retryAfterMs = error.retryAfterMs;
        if (hasStatus(error, 410)) this.#health = { ...this.#health, stale: true };
        else this.#markStale(toError(error));
      }
      if (Date.now() - watchingSince >= STEADY_WATCH_MS) failures = 0;
      await pause(Math.max(backoffMs(failures, 100, 15_000), retryAfterMs), signal);
    }
  }

  /** After a change that may have made room, reads what a namespace's share left out. */
  async #refill(namespace: string | undefined, signal: AbortSignal): Promise<void> {
    if (!namespace || !this.isOverShare(namespace)) return;
    const isRunning = this.#refillsDue.has(namespace);
    this.#refillsDue.set(namespace, true);
    if (isRunning) return;
    const options = { ...this.#options, namespace, signal };
    await pause(REFILL_PAUSE_MS, signal);
    while (!signal.aborted && this.#refillsDue.get(namespace) && this.isOverShare(namespace)) {
      this.#refillsDue.set(namespace, false);
      const start = Date.now();
      try {
        await this.#cache.refill(namespace, this.#client.pages(this.type, options));
      } catch (error) {
        this.#refillsDue.set(namespace, true);
        if (!signal.aborted) this.#options.onError?.(toError(error));
      }
      await pause(Math.max(REFILL_PAUSE_MS, (Date.now() - start) * REFILL_REST_FACTOR), signal);
    }
    this.#refillsDue.delete(namespace);
  }

  /** One at a time, since each may read a full share. */
  async #refillAll(signal: AbortSignal): Promise<void> {
    const isRunning = this.#waitingForRoom.size > 0;
    for (const namespace of this.#cache.namespacesOverShare()) {
      this.#waitingForRoom.add(namespace);
      // One whose turn is under way loses its place when that ends, so it goes round again now.
      if (this.#refillsDue.has(namespace)) this.#refillsDue.set(namespace, true);
    }
    if (isRunning) return;
    for (const namespace of this.#waitingForRoom) {
      await this.#refill(namespace, signal);
      this.#waitingForRoom.delete(namespace);
    }
  }

  #markStale(error: Error): void {
    this.#health = { synced: this.#health.synced, stale: true, error };
    this.#options.onError?.(error);
  }
}

/** Waiting cannot help with these. */
function isRefusal(error: unknown): boolean {
  if (error instanceof KubeError) return error.code !== 'CLUSTER_UNREACHABLE';
  return !(error instanceof ApiError) || hasStatus(error, 400, 403, 404, 405);
}

/** The server no longer has, or never had, the history that the watch asked for. */
function needsList(error: unknown): boolean {
  return hasStatus(error, 404, 410, 500, 504);
}
