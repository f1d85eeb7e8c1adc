import type { KubeObject } from '@olm-ts/api';

/** The most that a cache keeps for one namespace. */
export interface Share {
  readonly objects: number;
  /** Of memory, as estimated after `transform`. */
  readonly bytes: number;
}

export type ShareOf = (namespace: string) => Share | undefined;

/** What the heap spends on any value or key, beside its text. JSON's `{}` is far cheaper. */
const BYTES_PER_VALUE = 32;

/** Estimates the memory that parsed JSON takes. It does not recurse, as the nesting is untrusted. */
function heapBytes(root: unknown): number {
  let bytes = 0;
  for (const pending = [root]; pending.length > 0; bytes += BYTES_PER_VALUE) {
    const value = pending.pop();
    if (typeof value === 'string') bytes += value.length;
    else if (Array.isArray(value)) for (const item of value) pending.push(item);
    else if (value && typeof value === 'object') {
      for (const entry of Object.entries(value)) pending.push(...entry);
    }
  }
  return bytes;
}

/** A cache, as a `SharePool` sees it. */
interface PoolMember {
  bytes(): number;
  /** What its fullest namespace holds. */
  largest(): number;
  /** Drops what is past the pool's `limit`. */
  shed(): void;
}

/**
 * A total for the shares of all namespaces in several caches. Once it is passed, one limit is lowered
 * for all shares until they fit. So those who hold the most give way, whoever came first.
 */
export class SharePool {
  readonly bytes: number;
  readonly #members = new Set<PoolMember>();
  readonly #listeners = new Set<() => void>();
  #limit = Infinity;

  constructor(bytes: number) {
    this.bytes = bytes;
  }

  /** The most bytes that any share may hold for now. */
  get limit(): number {
    return this.#limit;
  }

  join(member: PoolMember): void {
    this.#members.add(member);
  }

  /** Calls `listener` when the limit is lifted. Returns a function that stops. */
  onRoom(listener: () => void): () => void {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }

  /** Call it after a cache has grown. */
  squeeze(): void {
    while (this.#limit > 0 && this.#used() > this.bytes) {
      const largest = Math.max(...[...this.#members].map((member) => member.largest()));
      // Small steps leave the pool well over half full, so that `relax` does not undo them at once.
      this.#limit = Math.floor(0.75 * Math.min(largest, this.#limit));
      for (const member of this.#members) member.shed();
    }
  }

  /** Call it after objects were deleted. */
  relax(): void {
    if (this.#limit === Infinity || this.#used() > this.bytes / 2) return;
    this.#limit = Infinity;
    for (const listener of this.#listeners) listener();
  }

  #used(): number {
    let bytes = 0;
    for (const member of this.#members) bytes += member.bytes();
    return bytes;
  }
}

/** Counts what each namespace uses of its share. It keeps nothing per object. */
export class Shares {
  readonly #shareOf: ShareOf | undefined;
  readonly #pool: SharePool | undefined;
  readonly #used = new Map<string, Share>();
  #bytes = 0;

  constructor(shareOf: ShareOf | undefined, pool: SharePool | undefined) {
    this.#shareOf = shareOf;
    this.#pool = pool;
  }

  /** What all namespaces with a share use. */
  get bytes(): number {
    return this.#bytes;
  }

  get largest(): number {
    return [...this.#used.values()].reduce((most, { bytes }) => Math.max(most, bytes), 0);
  }

  /** Counts an object if it fits, and says whether it did. */
  take(object: KubeObject): boolean {
    return this.#count(object, 1);
  }

  release(object: KubeObject): void {
    this.#count(object, -1);
  }

  bytesUsedBy(namespace = ''): number {
    return this.#used.get(namespace)?.bytes ?? 0;
  }

  /** The objects past the pool's limit, the latest first. Release each before you ask for the next. */
  *excessOf<T extends KubeObject>(store: { list(namespace: string): T[] }): Generator<T> {
    const isOver = (namespace: string) => this.bytesUsedBy(namespace) > this.#limit;
    for (const namespace of [...this.#used.keys()].filter(isOver))
      for (const object of store.list(namespace).reverse()) if (isOver(namespace)) yield object;
  }

  get #limit(): number {
    return this.#pool?.limit ?? Infinity;
  }

  #count(object: KubeObject, sign: 1 | -1): boolean {
    const { namespace } = object.metadata;
    const share = namespace && this.#shareOf?.(namespace);
    if (!share) return true;
    const used = this.#used.get(namespace);
    const objects = (used?.objects ?? 0) + sign;
    const change = sign * heapBytes(object);
    const bytes = (used?.bytes ?? 0) + change;
    if (sign > 0 && (objects > share.objects || bytes > Math.min(share.bytes, this.#limit)))
      return false;
    if (objects > 0) this.#used.set(namespace, { objects, bytes });
    else this.#used.delete(namespace);
    this.#bytes += change;
    return true;
  }
}
