import { setImmediate as yieldToEventLoop } from 'node:timers/promises';
import { keyOf, type KubeObject, type Metadata, type ObjectName } from '@olm-ts/api';
import type { Page, WatchEvent } from '../client/collections.ts';
import type { Scope } from '../client/options.ts';
import type { Write } from '../client/write-feed.ts';
import { toError } from '../errors.ts';
import { OwnWrites } from './own-writes.ts';
import { scopeMatcher } from './scope.ts';
import { Shares, type ShareOf, type SharePool } from './shares.ts';
import { Store, type Indexes } from './store.ts';

export type ChangeListener<T> = (current: T | undefined, previous: T | undefined) => void;

export interface CacheOptions<T, U> extends Scope {
  /**
   * Keeps only what you need of each object, under the same name; `undefined` keeps nothing.
   * If it throws, the object's last good state stays. `managedFields` are dropped before it runs.
   */
  readonly transform?: ((object: T) => U | undefined) | undefined;
  readonly indexes?: Indexes<U> | undefined;
  /**
   * Limits what is kept for each namespace. Objects past its share are left out, as if they did not
   * exist, and are read again once there is room. Ask `isOverShare` before you rely on an absence.
   */
  readonly shareOf?: ShareOf | undefined;
  /** A total that these shares have in common with those of other caches. */
  readonly sharePool?: SharePool | undefined;
  /** Called when a namespace goes over its share, and when it fits again. */
  readonly onShareChange?: ((namespace: string, isOver: boolean) => void) | undefined;
  /**
   * Receives failed lists and watches, and whatever a transform, index or listener throws. Without
   * it, such a throw becomes a process warning.
   */
  readonly onError?: ((error: Error) => void) | undefined;
}

type Change<U> = readonly [current: U | undefined, previous: U | undefined];

/** A list that is being read, and is not yet in the store. */
interface Listing<U extends KubeObject> {
  readonly listed: Store<U>;
  readonly shares: Shares;
  readonly over: Set<string>;
}

const CHANGES_PER_TURN = 1000;

/** A copy, since `delete` would turn the metadata into a hash table several times the size. */
function withoutManagedFields({ managedFields, ...metadata }: Metadata): Metadata {
  return metadata;
}

/** Merges lists, watch events and the client's own writes into one store. It does no I/O. */
export class Cache<T extends KubeObject, U extends KubeObject> {
  readonly store: Store<U>;
  readonly #listeners = new Set<ChangeListener<U>>();
  readonly #options: CacheOptions<T, U>;
  readonly #inScope: (object: KubeObject) => boolean;
  readonly #ownWrites = new OwnWrites();
  readonly #shares: Shares;
  /** How many objects were left out, for each namespace that is over its share. */
  readonly #leftOut = new Map<string, number>();
  /** For each namespace that is being read again, the names that have changed since that began. */
  readonly #refills = new Map<string, Set<string>>();
  #listing: Listing<U> | undefined;

  constructor(options: CacheOptions<T, U>) {
    this.store = new Store(options.indexes);
    this.#options = options;
    this.#inScope = scopeMatcher(options);
    this.#shares = new Shares(options.shareOf, options.sharePool);
    // A list mostly holds the very objects of the store, so only the larger of the two counts.
    options.sharePool?.join({
      bytes: () => Math.max(this.#shares.bytes, this.#listing?.shares.bytes ?? 0),
      largest: () => Math.max(this.#shares.largest, this.#listing?.shares.largest ?? 0),
      shed: () => this.#shed(),
    });
  }

  namespacesOverShare(): string[] {
    return [...this.#leftOut.keys()];
  }

  isOverShare(namespace: string): boolean {
    return this.#leftOut.has(namespace);
  }

  listen(listener: ChangeListener<U>): () => void {
    this.#listeners.add(listener);
    for (const object of this.store.list()) this.#announce([object, undefined], [listener]);
    return () => this.#listeners.delete(listener);
  }

  /** Reads a whole list aside, then swaps it in at once. Resolves with its resource version. */
  async applyList(pages: AsyncIterable<Page<T>>): Promise<string> {
    const { listed, over, resourceVersion } = await this.#readAside(pages);
    this.#ownWrites.reach(resourceVersion);
    this.#refills.clear();
    for (const namespace of this.#leftOut.keys()) if (!over.has(namespace)) this.#fits(namespace);
    for (const namespace of over) this.#leaveOut(namespace);
    const gone = this.store.list().filter(({ metadata }) => !listed.get(metadata));
    const changes = [...gone, ...listed.list()]
      .filter(({ metadata }) => !this.#ownWrites.isAhead(metadata))
      .filter(({ metadata }) => !this.#ownWrites.wasDeleted(metadata))
      .map(({ metadata }) => this.#put(metadata, listed.get(metadata)));
    await this.#announceInTurns(changes);
    this.#options.sharePool?.relax();
    return resourceVersion;
  }

  /** Adds what was left out of a namespace, while the watch goes on. It stops once that is full. */
  async refill(namespace: string, pages: AsyncIterable<Page<T>>): Promise<void> {
    const changed = new Set<string>();
    const leftOut = this.#leftOut.get(namespace);
    const mayGoOn = () =>
      this.#refills.get(namespace) === changed && this.#leftOut.get(namespace) === leftOut;
    this.#refills.set(namespace, changed);
    try {
      for await (const page of pages) {
        for (const object of page) {
          const { metadata } = object;
          if (!mayGoOn()) return;
          const isKnown = this.store.get(metadata) !== undefined || changed.has(metadata.name);
          if (isKnown || this.#ownWrites.wasDeleted(metadata)) continue;
          this.#change(metadata, this.#trim(object));
        }
      }
      if (mayGoOn()) this.#fits(namespace);
    } finally {
      this.#refills.delete(namespace);
    }
  }

  /** Says whether the event may have let a namespace that was over its share fit again. */
  applyEvent({ type, object }: WatchEvent<T>): boolean {
    const { metadata } = object;
    const wasKept = this.store.get(metadata) !== undefined;
    const used = this.#shares.bytesUsedBy(metadata.namespace);
    if (type === 'BOOKMARK') this.#ownWrites.reach(metadata.resourceVersion ?? '');
    else if (this.#ownWrites.admitEvent(metadata, type === 'DELETED')) {
      this.#change(metadata, type === 'DELETED' ? undefined : this.#trim(object));
    }
    if (type === 'DELETED') this.#options.sharePool?.relax();
    if (type !== 'MODIFIED') return type === 'DELETED';
    const isKept = this.store.get(metadata) !== undefined;
    return isKept && (!wasKept || this.#shares.bytesUsedBy(metadata.namespace) < used);
  }

  applyWrite(write: Write): void {
    if ('deleted' in write) {
      this.#ownWrites.recordDeletion(write.uid);
      const known = this.store.get(write.deleted);
      if (known?.metadata.uid === write.uid) this.#announce(this.#put(known.metadata, undefined));
    } else if (this.#ownWrites.recordWrite(write.object.metadata)) {
      const { apiVersion, kind } = write.object;
      const metadata = withoutManagedFields(write.object.metadata);
      const seen = { ...(!this.#options.metadataOnly && write.object), apiVersion, kind, metadata };
      // The writer is free to change the object that it got back.
      const kept = this.#inScope(write.object) ? this.#trim(structuredClone(seen) as T) : undefined;
      this.#change(metadata, kept);
    }
  }

  async #readAside(pages: AsyncIterable<Page<T>>) {
    const { shareOf, sharePool } = this.#options;
    const listed = new Store<U>();
    const shares = new Shares(shareOf, sharePool);
    const over = new Set<string>();
    let resourceVersion = '';
    this.#listing = { listed, shares, over };
    try {
      for await (const page of pages) {
        resourceVersion = page.resourceVersion;
        for (const object of page) {
          const known = this.store.get(object.metadata);
          const unchanged = known?.metadata.resourceVersion === object.metadata.resourceVersion;
          const kept = known && unchanged ? known : this.#trim(object);
          if (!kept || this.#ownWrites.wasDeleted(object.metadata)) continue;
          if (shares.take(kept)) listed.set(kept);
          else over.add(object.metadata.namespace ?? '');
        }
        sharePool?.squeeze();
      }
    } finally {
      this.#listing = undefined;
    }
    return { listed, over, resourceVersion };
  }

  #shed(): void {
    for (const { metadata } of this.#shares.excessOf(this.store)) {
      this.#leaveOut(metadata.namespace ?? '');
      this.#announce(this.#put(metadata, undefined));
    }
    if (!this.#listing) return;
    const { listed, shares, over } = this.#listing;
    for (const object of shares.excessOf(listed)) {
      over.add(object.metadata.namespace ?? '');
      shares.release(object);
      listed.delete(object.metadata);
    }
  }

  /** Stores and announces one object, and keeps the pool within its total. */
  #change(name: ObjectName, offered: U | undefined): void {
    this.#announce(this.#put(name, offered));
    this.#options.sharePool?.squeeze();
  }

  #trim(object: T): U | undefined {
    const metadata = withoutManagedFields(object.metadata);
    object.metadata = metadata;
    const { transform } = this.#options;
    try {
      return transform ? transform(object) : (object as KubeObject as U);
    } catch (error) {
      this.#report(`Cannot cache ${object.kind} ${keyOf(metadata)}`, error);
      return this.store.get(metadata);
    }
  }

  #leaveOut(namespace: string): void {
    const before = this.#leftOut.get(namespace) ?? 0;
    this.#leftOut.set(namespace, before + 1);
    if (before === 0) this.#options.onShareChange?.(namespace, true);
  }

  #fits(namespace: string): void {
    if (this.#leftOut.delete(namespace)) this.#options.onShareChange?.(namespace, false);
  }

  #put(name: ObjectName, offered: U | undefined): Change<U> | undefined {
    const { namespace = '' } = name;
    this.#refills.get(namespace)?.add(name.name);
    const previous = this.store.get(name);
    if (offered === previous) return undefined;
    if (previous) this.#shares.release(previous);
    const current = offered && this.#shares.take(offered) ? offered : undefined;
    if (current !== offered) this.#leaveOut(namespace);
    if (current === previous) return undefined;
    try {
      if (current) this.store.set(current);
      else this.store.delete(name);
      return [current, previous];
    } catch (error) {
      if (current) this.#shares.release(current);
      if (previous) this.#shares.take(previous);
      this.#report(`Cannot index ${keyOf(name)}`, error);
      return undefined;
    }
  }

  #announce(
    change: Change<U> | undefined,
    listeners: Iterable<ChangeListener<U>> = this.#listeners,
  ): void {
    if (!change) return;
    for (const listener of listeners) {
      try {
        listener(...change);
      } catch (error) {
        this.#report('A change listener failed', error);
      }
    }
  }

  /** Lets other work run between turns, so each object is announced as it is by then. */
  async #announceInTurns(changes: readonly (Change<U> | undefined)[]): Promise<void> {
    for (const [index, change] of changes.entries()) {
      if (index % CHANGES_PER_TURN === CHANGES_PER_TURN - 1) await yieldToEventLoop();
      const [listed, previous] = change ?? [];
      const object = listed ?? previous;
      const current = object && this.store.get(object.metadata);
      if (current !== previous) this.#announce([current, previous]);
    }
  }

  #report(what: string, cause: unknown): void {
    const { onError = (error) => process.emitWarning(error) } = this.#options;
    onError(new Error(`${what}: ${toError(cause).message}`, { cause }));
  }
}
