import { keyOf, parseKey, type KubeObject } from '@olm-ts/api';
import type { Informer } from '@olm-ts/kube';
import type { Controller, Reconcile, Reconciler } from './controller.ts';
import type { Runtime } from './runtime.ts';
import { flattenKeys, watchChanges, type Keys, type Watch, type Watchable } from './watches.ts';

/** What one source object should have in other namespaces. */
export interface FanOutPlan {
  readonly targets: 'all' | ReadonlySet<string>;
  /** When this changes every target is visited again; otherwise, only those that came or went. */
  readonly signature: string;
  /** When to plan again although nothing has changed. */
  readonly requeueAfterMs?: number | undefined;
}

/** One source in one namespace. */
export interface Visit<Plan> {
  readonly source: { readonly namespace: string; readonly name: string };
  readonly target: string;
  /** Absent once the source is gone. */
  readonly plan: Plan | undefined;
}

/** What a fan-out does. `for` and `watches` queue sources, and `visitOn` queues `visitKey`s. */
export interface FanOutReconciler<Plan> extends Pick<Reconciler, 'for' | 'watches' | 'reads'> {
  readonly visitOn: readonly Watch[];
  readonly namespaces: Pick<Informer<KubeObject>, 'list' | 'onChange'> & Watchable;
  /** Undefined for a source that is gone, or not this controller's. */
  plan(key: string, previous: Plan | undefined): Plan | undefined | Promise<Plan | undefined>;
  /** Whether a source without a plan is to be cleaned up after. It may only be waiting for one. */
  isGone(key: string): boolean;
  /** The namespaces that hold something of a source. */
  holders(key: string): string[];
  visit(visit: Visit<Plan>): Promise<void>;
}

/** The key of one source's work in one namespace. */
export function visitKey(sourceKey: string, target = ''): string {
  return `${target}/${sourceKey}`;
}

/** The plans of a running fan-out, and the visits that it has still to make. */
export class FanOut<Plan extends FanOutPlan> {
  readonly #plans = new Map<string, Plan>();
  readonly #unplanned = new Set<string>();
  readonly #unvisited = new Set<string>();
  readonly #visiting = new Set<string>();
  readonly #reconciler: FanOutReconciler<Plan>;
  #enqueueSource?: (keys: Keys) => void;
  #enqueueVisit?: (keys: Keys) => void;
  /** Called when a backlog of visits begins and when it ends. */
  onBacklog?: () => void;

  constructor(setUp: (fanOut: FanOut<Plan>) => FanOutReconciler<Plan>) {
    this.#reconciler = setUp(this);
  }

  /** The reconciler of the first queue, which makes each source's plan. */
  sources(runtime: Runtime, enqueue: (keys: Keys) => void): Reconciler {
    this.#enqueueSource = enqueue;
    const { for: primary, watches = [], reads = [] } = this.#reconciler;
    const own = primary && watchChanges(primary, (current, previous) => current ?? previous);
    for (const start of [own, ...watches]) if (start) start(runtime, (keys) => this.replan(keys));
    return { reads, reconcile: (key) => this.#plan(key) };
  }

  /** The reconciler of the second queue, which visits one source in one namespace. */
  visits(runtime: Runtime, enqueue: (keys: Keys) => void): Reconciler {
    this.#enqueueVisit = enqueue;
    const { namespaces, visitOn, reads = [] } = this.#reconciler;
    const newNamespaces = watchChanges(namespaces, (current, previous) => {
      if (!current || current.metadata.uid === previous?.metadata.uid) return;
      const { name } = current.metadata;
      return [...this.#plans.keys()].map((key) => this.reaches(key, name) && visitKey(key, name));
    });
    for (const start of [...visitOn, newNamespaces]) start(runtime, (keys) => this.revisit(keys));
    return { reads, reconcile: (key) => this.#visit(key) };
  }

  reaches(sourceKey: string, namespace: string): boolean {
    const targets = this.#plans.get(sourceKey)?.targets;
    return targets === 'all' || !!targets?.has(namespace);
  }

  replan(sources: Keys): void {
    for (const key of flattenKeys(sources)) this.#unplanned.add(key);
    this.#enqueueSource?.(sources);
  }

  revisit(visitKeys: Keys): void {
    const wasIdle = !this.hasBacklog;
    for (const key of flattenKeys(visitKeys)) this.#unvisited.add(key);
    this.#enqueueVisit?.(visitKeys);
    if (wasIdle && this.hasBacklog) this.onBacklog?.();
  }

  /** Whether some source's visits are still to be worked out. */
  get isPlanning(): boolean {
    return this.#unplanned.size > 0;
  }

  get hasBacklog(): boolean {
    return this.#unvisited.size + this.#visiting.size > 0;
  }

  /** The visits that are running, due or to be retried. */
  *backlog(): Iterable<Visit<Plan>> {
    for (const key of this.#visiting) yield this.#visitOf(key);
    for (const key of this.#unvisited) yield this.#visitOf(key);
  }

  async #plan(key: string): ReturnType<Reconcile> {
    const previous = this.#plans.get(key);
    try {
      const plan = await this.#reconciler.plan(key, previous);
      if (plan) this.#plans.set(key, plan);
      else this.#plans.delete(key);
      this.revisit(this.#affected(key, plan, previous).map((target) => visitKey(key, target)));
      if (plan?.requeueAfterMs) return { requeueAfterMs: plan.requeueAfterMs };
    } finally {
      this.#unplanned.delete(key);
    }
  }

  async #visit(key: string): Promise<void> {
    const visit = this.#visitOf(key);
    const sourceKey = keyOf(visit.source);
    this.#unvisited.delete(key);
    this.#visiting.add(key);
    try {
      if (visit.plan ?? this.#reconciler.isGone(sourceKey)) await this.#reconciler.visit(visit);
      // What was being created when the plan changed had no holder yet, so was not revisited.
      if (this.#plans.get(sourceKey) !== visit.plan) this.revisit(key);
    } catch (error) {
      this.#unvisited.add(key);
      throw error;
    } finally {
      this.#visiting.delete(key);
      if (!this.hasBacklog) this.onBacklog?.();
    }
  }

  #visitOf(key: string): Visit<Plan> {
    const { namespace: target, name: sourceKey } = parseKey(key);
    return { source: parseKey(sourceKey), target, plan: this.#plans.get(sourceKey) };
  }

  #affected(key: string, plan: Plan | undefined, previous: Plan | undefined): string[] {
    const [are, were] = [plan?.targets ?? new Set<string>(), previous?.targets];
    if (were && plan?.signature === previous?.signature) {
      if (are === 'all' && were === 'all') return [];
      if (are !== 'all' && were !== 'all') {
        return [...are, ...were].filter((name) => are.has(name) !== were.has(name));
      }
    }
    const { namespaces } = this.#reconciler;
    const targets = are === 'all' ? namespaces.list().map(({ metadata }) => metadata.name) : are;
    return [...targets, ...this.#reconciler.holders(key)];
  }
}

/**
 * Spreads each source's work over its target namespaces, with two controllers: one plans, and the
 * other visits one source in one namespace. So work grows with what changed, and a namespace that
 * refuses a write holds up no other. `of` gives the running fan-out to a controller listed later.
 */
export function defineFanOut<
  Plan extends FanOutPlan,
  Context extends Runtime = Runtime,
>(definition: {
  readonly name: string;
  /** How many visits run at once. */
  readonly concurrency: number;
  setUp(context: Context, fanOut: FanOut<Plan>): FanOutReconciler<Plan>;
}) {
  const { name, concurrency } = definition;
  // Controllers that run together have one signal.
  const running = new WeakMap<AbortSignal, FanOut<Plan>>();
  function of({ signal }: Context): FanOut<Plan> {
    const fanOut = running.get(signal);
    if (!fanOut) throw new Error(`List the controllers of ${name} before those that use them.`);
    return fanOut;
  }

  const sources: Controller<Context> = {
    name: `${name}-sources`,
    concurrency: 2,
    setUp(context, enqueue) {
      running.set(context.signal, new FanOut((fanOut) => definition.setUp(context, fanOut)));
      return of(context).sources(context, enqueue);
    },
  };
  const visits: Controller<Context> = {
    name,
    concurrency,
    // A fan-out decides the order of its visits, and how many run.
    ignoresNamespaces: true,
    setUp: (context, enqueue) => of(context).visits(context, enqueue),
  };
  return { controllers: [sources, visits], of };
}
