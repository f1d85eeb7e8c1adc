import { hasContent, type Fingerprint } from './fingerprint.ts';
import type { NamespaceFilter } from './settings.ts';

/** One request for a copy. `status` writes its status. */
export type CopyWrite = 'create' | 'update' | 'status' | 'delete';

/** One original, as far as its copies are concerned. */
export interface CopySource {
  readonly origin: string;
  /** Where copies belong: see `copyTargets`. */
  readonly targets: 'all' | ReadonlySet<string>;
  /** Narrows `targets`. */
  readonly selects?: NamespaceFilter | undefined;
  /** What they hold. Without it copying is paused: copies are only deleted. */
  readonly wanted?: Fingerprint | undefined;
  /** The original's phase may soon pass, so it is not worth a write in every namespace. */
  readonly passing?: boolean;
}

/** What one namespace holds under the original's name. */
export interface CopySlot {
  readonly namespace: string;
  /** The namespace's labels. */
  readonly labels?: Readonly<Record<string, string>> | undefined;
  /** The namespace is terminating or missing, or a real CSV has the name. */
  readonly closed?: boolean;
  readonly copy?: Fingerprint | undefined;
  /** Someone else was seen to write the copy's status, so its times and history count too. */
  readonly edited?: boolean;
}

/** The fewest writes, in order, that bring one namespace in line with one original. */
export function planCopy(source: CopySource, slot: CopySlot): CopyWrite[] {
  const { origin, targets, selects, wanted, passing } = source;
  const { namespace, labels, closed, copy, edited } = slot;
  if (closed || (copy && copy.origin !== origin)) return [];
  const isTarget = targets === 'all' || targets.has(namespace);
  if (namespace === origin || !isTarget || selects?.(namespace, labels) === false) {
    return copy ? ['delete'] : [];
  }
  if (!wanted) return [];
  if (!copy) return passing ? [] : ['create', 'status'];

  const writes: CopyWrite[] = hasContent(copy, wanted) ? [] : ['update'];
  // An original that flaps back to the same phase has new times, which alone are not worth a write.
  const stale = edited ? copy.status !== wanted.status : copy.state !== wanted.state;
  return stale && !passing ? [...writes, 'status'] : writes;
}
