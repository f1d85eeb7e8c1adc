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

/** Counts what each namespace uses of its share. It keeps nothing per object. */
export class Shares {
  readonly #shareOf: ShareOf | undefined;
  readonly #used = new Map<string, Share>();

  constructor(shareOf: ShareOf | undefined) {
    this.#shareOf = shareOf;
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

  #count(object: KubeObject, sign: 1 | -1): boolean {
    const { namespace } = object.metadata;
    const share = namespace && this.#shareOf?.(namespace);
    if (!share) return true;
    const used = this.#used.get(namespace);
    const objects = (used?.objects ?? 0) + sign;
    const bytes = (used?.bytes ?? 0) + sign * heapBytes(object);
    if (sign > 0 && (objects > share.objects || bytes > share.bytes)) return false;
    if (objects > 0) this.#used.set(namespace, { objects, bytes });
    else this.#used.delete(namespace);
    return true;
  }
}
