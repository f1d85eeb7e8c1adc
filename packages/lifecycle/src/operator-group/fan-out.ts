import { isCopiedCsv, keyOf, parseKey, type ClusterServiceVersion } from '@olm-ts/api';
import type { Reconcile } from '@olm-ts/controller-kit';
import { csvCache, namespaceCache } from '../runtime/caches.ts';
import type { Context } from '../runtime/context.ts';
import { servesCsv } from '../runtime/scope.ts';
import { onAdmissionChange } from './admit-csv.ts';
import { servesGroupsIn } from './tenancy-view.ts';

/** What one operator should have in other namespaces. */
export interface Spread {
  readonly targets: 'all' | ReadonlySet<string>;
  /** When this changes every target is visited again; otherwise, only those that came or went. */
  readonly signature: string;
  readonly recheckAfterMs?: number | undefined;
}

/** One operator in one namespace. */
export interface Visit<S> {
  readonly original: { readonly namespace: string; readonly name: string };
  readonly target: string;
  /** Absent once the operator is gone. */
  readonly spread: S | undefined;
}

export interface Handlers<S> {
  describe(csv: ClusterServiceVersion, previous: S | undefined): S | Promise<S>;
  /** The namespaces that hold something of the CSV with this key. */
  holders(csvKey: string): string[];
  visit(visit: Visit<S>): Promise<void>;
}

/**
 * Spreads something of each operator over its targets, in two queues. The first works out what an
 * operator should have; the second visits one operator in one namespace. So work grows with what
 * changed, and a namespace that refuses a write holds up no other.
 */
export class FanOut<S extends Spread> {
  readonly #spreads = new Map<string, S>();
  readonly #undescribed = new Set<string>();
  readonly #unvisited = new Set<string>();
  readonly #visiting = new Set<string>();
  readonly #context: Context;
  readonly #enqueueCsv: (key: string) => void;
  #enqueueVisit?: (key: string) => void;
  #handlers?: Handlers<S>;
  /** Called when a backlog of visits begins and when it ends. */
  onBacklog?: () => void;

  constructor(context: Context, enqueueCsv: (key: string) => void) {
    this.#context = context;
    this.#enqueueCsv = enqueueCsv;
  }

  start(enqueueVisit: (key: string) => void, setUp: () => Handlers<S>): void {
    this.#enqueueVisit = enqueueVisit;
    this.#handlers = setUp();
    onAdmissionChange(this.#context, (key) => this.recheck(key));
    this.#context.cache(csvCache).onChange((current, previous) => {
      const csv = current ?? previous;
      if (csv) this.recheck(keyOf(csv.metadata));
    });
    this.#context.cache(namespaceCache).onChange((current, previous) => {
      if (!current || current.metadata.uid === previous?.metadata.uid) return;
      const { name } = current.metadata;
      for (const key of this.#spreads.keys()) if (this.reaches(key, name)) this.revisit(key, name);
    });
  }

  reaches(csvKey: string, namespace: string): boolean {
    const targets = this.#spreads.get(csvKey)?.targets;
    return targets === 'all' || !!targets?.has(namespace);
  }

  recheck(csvKey: string): void {
    this.#undescribed.add(csvKey);
    this.#enqueueCsv(csvKey);
  }

  revisit(csvKey: string, target: string): void {
    const key = `${target}/${csvKey}`;
    const begins = !this.hasBacklog;
    this.#unvisited.add(key);
    this.#enqueueVisit?.(key);
    if (begins) this.onBacklog?.();
  }

  /** Whether some operator's visits are still to be worked out. */
  get isDescribing(): boolean {
    return this.#undescribed.size > 0;
  }

  get hasBacklog(): boolean {
    return this.#unvisited.size + this.#visiting.size > 0;
  }

  /** The visits that are running, due or to be retried. */
  *backlog(): Iterable<Visit<S>> {
    for (const key of this.#visiting) yield this.#visitOf(key);
    for (const key of this.#unvisited) yield this.#visitOf(key);
  }

  async describe(key: string): ReturnType<Reconcile> {
    const csv = this.#original(key);
    const previous = this.#spreads.get(key);
    try {
      if (csv && !previous && !servesCsv(this.#context, csv)) return;
      const spread = csv && (await this.#handlers?.describe(csv, previous));
      if (spread) this.#spreads.set(key, spread);
      else this.#spreads.delete(key);
      for (const target of this.#affected(key, spread, previous)) this.revisit(key, target);
      if (spread?.recheckAfterMs) return { requeueAfterMs: spread.recheckAfterMs };
    } finally {
      this.#undescribed.delete(key);
    }
  }

  async visit(key: string): Promise<void> {
    const visit = this.#visitOf(key);
    const csvKey = keyOf(visit.original);
    // An operator that is still to be described is not gone, and one outside this install not ours.
    const isGone = () =>
      !this.#original(csvKey) && servesGroupsIn(this.#context, visit.original.namespace);
    this.#unvisited.delete(key);
    this.#visiting.add(key);
    try {
      if (visit.spread ?? isGone()) await this.#handlers?.visit(visit);
      // What was being created when the operator changed had no holder yet, so was not revisited.
      if (this.#spreads.get(csvKey) !== visit.spread) this.revisit(csvKey, visit.target);
    } catch (error) {
      this.#unvisited.add(key);
      throw error;
    } finally {
      this.#visiting.delete(key);
      if (!this.hasBacklog) this.onBacklog?.();
    }
  }

  #visitOf(key: string): Visit<S> {
    const { namespace: target, name: csvKey } = parseKey(key);
    return { original: parseKey(csvKey), target, spread: this.#spreads.get(csvKey) };
  }

  #original(key: string): ClusterServiceVersion | undefined {
    const csv = this.#context.cache(csvCache).get(parseKey(key));
    return csv && !csv.metadata.deletionTimestamp && !isCopiedCsv(csv) ? csv : undefined;
  }

  #affected(key: string, spread: S | undefined, previous: S | undefined): Iterable<string> {
    const [are, were] = [spread?.targets ?? new Set<string>(), previous?.targets];
    if (were && spread?.signature === previous?.signature) {
      if (are === 'all' && were === 'all') return [];
      if (are !== 'all' && were !== 'all') {
        return [...are, ...were].filter((name) => are.has(name) !== were.has(name));
      }
    }
    const namespaces = () => this.#context.cache(namespaceCache).list();
    const targets = are === 'all' ? namespaces().map(({ metadata }) => metadata.name) : are;
    return [...targets, ...(this.#handlers?.holders(key) ?? [])];
  }
}
