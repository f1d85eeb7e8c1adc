import { randomUUID } from 'node:crypto';
import { setMaxListeners } from 'node:events';
import { hostname } from 'node:os';
import {
  KubeError,
  pause,
  runAsLeader,
  untilReachable,
  withinScope,
  type InformerHealth,
  type KubeClient,
} from '@olm-ts/kube';
import { cacheErrorReporter } from './cache-errors.ts';
import { createCacheSet, type CacheSetOptions } from './cache-set.ts';
import { prepareController, type Controller } from './controller.ts';
import { createEventRecorder } from './events.ts';
import type { Logger, Runtime, Telemetry } from './runtime.ts';
import { runtimeForTerm } from './term.ts';

/** What a set of controllers shares. */
export interface ManagerOptions extends CacheSetOptions {
  readonly client: KubeClient;
  /** The `source.component` of its Events. Default `name`. */
  readonly component?: string;
  /** By default warnings and errors go to the console. */
  readonly log?: Logger;
  readonly telemetry?: Telemetry;
  /** Stops the controllers, as `stop` does. */
  readonly signal?: AbortSignal | undefined;
}

/** What to run, and when. */
export interface StartOptions<Context extends Runtime> {
  /**
   * Each starts once the caches that it asks for have synced, and after those listed before it. So
   * one with a long first list goes last. Those in an inner list start together. A function
   * holds back those after it until it resolves.
   */
  readonly controllers: readonly (
    Controller<Context> | readonly Controller<Context>[] | ((term: AbortSignal) => Promise<void>)
  )[];
  /**
   * These start before all others, with only their own caches, and have the process to themselves
   * until they are idle or for a quarter of a second. `leading` does not count them.
   */
  readonly early?: readonly Controller<Context>[];
  /** For reading ahead. It is called after `early`, and whenever another replica is seen to lead. */
  readonly warmUp?: (() => void) | undefined;
  /**
   * Only the replica that holds this Lease reconciles. Without one, this process always does. A
   * replica that loses it stands by with its caches, and sets the controllers up anew once it leads.
   */
  readonly lease?: { readonly namespace: string; readonly name: string } | undefined;
  /** Is awaited each time before the Lease is asked for, and repeated while the cluster is away. */
  readonly beforeLease?: () => Promise<void>;
  /** Makes the controllers' context for one term. The runtime's signal aborts if the Lease is lost. */
  readonly contextOf?: (runtime: Runtime) => Context;
}

/** Controllers that were started. */
export interface Running {
  /** Resolves once this process leads and the first controllers reconcile. */
  readonly leading: Promise<void>;
  /** Whether the controllers run now. */
  isLeading(): boolean;
  /** Settles when the controllers have ended for good. A lost Lease does not end them. */
  readonly stopped: Promise<void>;
  /** The keys that each controller has yet to reconcile. */
  queueDepths(): Record<string, number>;
  cacheHealth(): InformerHealth[];
  /** Resolves once all controllers run and have nothing to do, except retries that are not yet due. */
  idle(): Promise<void>;
  /** Lets the reconciles in progress end, then releases the Lease. */
  stop(): Promise<void>;
}

/** Runs a set of controllers over shared caches. */
export interface Manager {
  /** For what every replica does, whether it leads or not. */
  readonly runtime: Runtime;
  /** Call it once. It resolves when the caches asked of `runtime` so far have synced. */
  start(options: StartOptions<Runtime>): Promise<Running>;
  start<Context extends Runtime>(
    options: StartOptions<Context> & Required<Pick<StartOptions<Context>, 'contextOf'>>,
  ): Promise<Running>;
  /**
   * Runs more controllers, for a feature that has come into use. They start together, after the
   * first of `start`'s, in this term as the leader and in every later one.
   */
  readonly add: <Context extends Runtime>(
    controllers: readonly Controller<Context>[],
    contextOf: (runtime: Runtime) => Context,
  ) => void;
}

type Prepared = ReturnType<typeof prepareController>;
/** Sets up controllers that were added. */
type Addition = (leader: Runtime) => Prepared[];

const HEAD_START_MS = 250;

const ignore = () => undefined;
const CONSOLE: Logger = {
  debug: ignore,
  info: ignore,
  warn: (fields, message) => console.warn(message, fields),
  error: (fields, message) => console.error(message, fields),
};

/** Makes the manager for one set of controllers. Nothing is read until a cache is asked for. */
export function createManager(options: ManagerOptions): Manager {
  const { client, name, component = name, log = CONSOLE, telemetry = {} } = options;
  const stopping = new AbortController();
  const signal = AbortSignal.any([stopping.signal, ...(options.signal ? [options.signal] : [])]);
  setMaxListeners(0, signal);

  const { flushed, ...events } = createEventRecorder({ client, log, signal }, component);
  const errorHandlerFor = cacheErrorReporter({ log, telemetry });
  const base = { client, log, telemetry, signal, errorHandlerFor, ...events };
  const { synced, health, ...caches } = createCacheSet(base, options);
  const runtime: Runtime = { ...base, ...caches };

  const additions: Addition[] = [];
  let launchAddition: ((addition: Addition) => void) | undefined;
  const add: Manager['add'] = (controllers, contextOf) => {
    const addition: Addition = (leader) => {
      const context = contextOf(leader);
      return controllers.map((each) => prepareController(each, context));
    };
    additions.push(addition);
    launchAddition?.(addition);
  };

  async function start(plan: StartOptions<Runtime>): Promise<Running> {
    await synced(signal).catch((error: unknown) => {
      stopping.abort();
      throw error;
    });
    const prepared: Prepared[] = [];
    const first = milestone();
    let all = milestone();
    let termSignal: AbortSignal | undefined;

    async function lead(term: AbortController): Promise<void> {
      setMaxListeners(0, term.signal);
      const leader = runtimeForTerm(runtime, term.signal);
      const context = plan.contextOf?.(leader) ?? leader;
      const running: Promise<unknown>[] = [];
      async function launch(group: Prepared[]): Promise<void> {
        prepared.push(...group);
        await synced(term.signal);
        log.info({ controllers: group.map((each) => each.name) }, 'reconciling');
        running.push(...group.map(({ run }) => run()));
      }
      function launchBeside(addition: Addition): void {
        if (term.signal.aborted) return;
        const onError = (err: unknown) =>
          term.signal.aborted || log.error({ err }, 'added controllers could not start');
        running.push(launch(addition(leader)).catch(onError));
      }
      try {
        if (plan.early?.length) {
          const early = plan.early.map((each) => prepareController(each, context));
          await launch(early);
          const idle = Promise.all(early.map(({ queue }) => queue.onIdle()));
          await Promise.race([idle, pause(HEAD_START_MS, term.signal)]);
        }
        plan.warmUp?.();
        for (const entry of plan.controllers) {
          if (typeof entry === 'function') {
            await entry(term.signal);
            continue;
          }
          await launch([entry].flat().map((each) => prepareController(each, context)));
          if (termSignal !== term.signal) additions.forEach(launchBeside);
          launchAddition = launchBeside;
          termSignal = term.signal;
          first.reach();
        }
        all.reach();
      } catch (error) {
        term.abort();
        throw error;
      } finally {
        // The Lease is held until the last reconcile has ended.
        for (let awaited = 0; awaited < running.length;) {
          awaited = running.length;
          await Promise.all(running);
        }
      }
    }

    async function run(): Promise<void> {
      const work = (leadership: AbortSignal) => withinScope(leadership, lead);
      if (!plan.lease) return work(signal);
      const { lease, beforeLease, warmUp: onFollow } = plan;
      const identity = `${hostname()}_${randomUUID()}`;
      const onError = (err: Error) => log.warn({ err }, 'waiting for the API server');
      while (!signal.aborted) {
        if (beforeLease) await untilReachable(beforeLease, { signal, onError });
        try {
          return await runAsLeader(client, { ...lease, identity, signal, onFollow }, work);
        } catch (err) {
          if (!(err instanceof KubeError && err.code === 'LEADERSHIP_LOST')) throw err;
          log.warn({ err }, 'standing by until the Lease is held again');
          prepared.length = 0;
          // Whoever waits for the term that has ended looks again.
          all.reach();
          all = milestone();
        }
      }
    }

    const stopped = run()
      .catch((error: unknown) => {
        if (!signal.aborted) throw error;
      })
      .finally(() => stopping.abort());
    const neverLed = () => Promise.reject(new Error(`${name} stopped before it began to lead.`));
    const leading = Promise.race([first.reached, stopped.then(neverLed)]);
    // A caller need not await either.
    leading.catch(ignore);

    return {
      leading,
      stopped,
      isLeading: () => termSignal?.aborted === false,
      cacheHealth: health,
      queueDepths: () => Object.fromEntries(prepared.map((each) => [each.name, each.queue.size])),
      async idle() {
        await leading;
        for (let awaited; awaited !== all && !signal.aborted;) {
          awaited = all;
          await Promise.race([all.reached, stopped.catch(ignore)]);
          // One controller's writes give work to another, so all must be idle at the same moment.
          while (!signal.aborted && prepared.some(({ queue }) => !queue.isIdle)) {
            await Promise.all(prepared.map(({ queue }) => queue.onIdle()));
          }
        }
        await flushed();
      },
      async stop() {
        stopping.abort();
        await stopped;
      },
    };
  }

  return { runtime, start, add };
}

/** `Promise.withResolvers` is not in Node 20. */
function milestone() {
  let reach = (): void => undefined;
  const reached = new Promise<void>((resolve) => (reach = resolve));
  return { reach, reached };
}
