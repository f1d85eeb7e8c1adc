import { CatalogError } from '@olm-ts/catalog';
import type { StorePolicy } from '../source.ts';

type Resource = keyof StorePolicy['catalogRoomMiB'];
type Amounts = Record<Resource, number>;

const MIB = 2 ** 20;
/** The last part of the total is kept for namespaces that hold little, so that two cannot fill it. */
const RESERVED = 1 / 5;
const LITTLE = 1 / 16;

/** A catalog does not fit now. */
export class NoRoomError extends CatalogError {
  /** Whether there is room for what the load had taken and asked for when it was stopped. */
  readonly fitsNow: () => boolean;

  constructor(message: string, fitsNow: () => boolean) {
    super('CATALOG_TOO_LARGE', message);
    this.fitsNow = fitsNow;
  }
}

/** What one catalog holds. */
interface Account {
  /** @throws NoRoomError */
  readonly hold: (resource: Resource, bytes: number) => void;
  /** Gives everything back. Later calls of `hold` count for nothing. */
  readonly close: () => void;
}

/** Counts the memory and disk that each namespace's catalogs hold, and refuses what is too much. */
export class Room {
  readonly #limits: StorePolicy['catalogRoomMiB'];
  readonly #ownerKind: string;
  readonly #total: Amounts = { memory: 0, disk: 0 };
  readonly #namespaces = new Map<string, Amounts>();

  constructor(limits: StorePolicy['catalogRoomMiB'], ownerKind: string) {
    this.#ownerKind = ownerKind;
    this.#limits = limits;
  }

  open(namespace: string): Account {
    const held: Amounts = { memory: 0, disk: 0 };
    let isClosed = false;
    const hold = (resource: Resource, bytes: number) => {
      if (isClosed) return;
      const passed = bytes > 0 && this.#limitPassed(namespace, resource, bytes);
      if (passed) {
        const needed = held[resource] + bytes;
        throw new NoRoomError(
          this.#refusal(namespace, resource, passed),
          () => !this.#limitPassed(namespace, resource, needed),
        );
      }
      held[resource] += bytes;
      this.#add(namespace, resource, bytes);
    };
    function close(): void {
      hold('memory', -held.memory);
      hold('disk', -held.disk);
      isClosed = true;
    }
    return { hold, close };
  }

  #add(namespace: string, resource: Resource, bytes: number): void {
    const held = this.#namespaces.get(namespace) ?? { memory: 0, disk: 0 };
    held[resource] += bytes;
    this.#total[resource] += bytes;
    if (held.memory > 0 || held.disk > 0) this.#namespaces.set(namespace, held);
    else this.#namespaces.delete(namespace);
  }

  #limitPassed(namespace: string, resource: Resource, bytes: number) {
    const { perNamespace, total } = this.#limits[resource];
    const own = ((this.#namespaces.get(namespace)?.[resource] ?? 0) + bytes) / MIB;
    if (own > perNamespace) return 'perNamespace';
    const open = own > perNamespace * LITTLE ? total * (1 - RESERVED) : total;
    return (this.#total[resource] + bytes) / MIB > open ? 'total' : undefined;
  }

  #refusal(namespace: string, resource: Resource, limit: 'perNamespace' | 'total'): string {
    const [whose, flag] =
      limit === 'total'
        ? ['all namespaces but the global one', 'total']
        : [`namespace ${namespace}`, 'per-namespace'];
    return (
      `The catalog does not fit in the ${this.#limits[resource][limit]} MiB of ${resource} for the ` +
      `catalogs of ${whose}, where content that is being replaced counts too. Make it smaller, ` +
      `delete another ${this.#ownerKind}, or ask an administrator to raise --catalog-${resource}-${flag}. ` +
      'It loads by itself once there is room.'
    );
  }
}
