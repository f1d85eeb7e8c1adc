import { setMaxListeners } from 'node:events';
import {
  cacheErrorReporter,
  createCacheSet,
  createEventRecorder,
  prepareController,
  type Logger,
} from '@olm-ts/controller-kit';
import { withinScope, type KubeClient } from '@olm-ts/kube';
import { startBundleStore, startCatalogStore } from './catalog-source/stores.ts';
import { CONTROLLERS } from './controllers.ts';
import type { CatalogStore, Runtime, Telemetry } from './runtime/context.ts';
import { createInstallPriority } from './runtime/install-priority.ts';
import { whenInCharge } from './runtime/leadership.ts';
import { scopeOf } from './runtime/scope.ts';
import { DEFAULT_SETTINGS, type Settings } from './runtime/settings.ts';

export interface OlmOptions {
  /** OLM's CRDs and `settings.namespace` must exist on its cluster. */
  readonly client: KubeClient;
  readonly settings?: Partial<Settings>;
  readonly log?: Logger;
  readonly telemetry?: Telemetry;
  /** Stops the engine, as `stop` does. */
  readonly signal?: AbortSignal;
}

export interface Olm {
  readonly runtime: Runtime;
  readonly catalogs: CatalogStore;
  /** Resolves once this process leads and installs. Copied CSVs follow once they are read. */
  readonly leading: Promise<void>;
  /** Settles when the engine ends. It rejects if the Lease was lost: start a new engine then. */
  readonly stopped: Promise<void>;
  /** The keys that each controller has yet to reconcile. */
  queueDepths(): Record<string, number>;
  cacheHealth: ReturnType<typeof createCacheSet>['health'];
  /** Resolves once the engine leads and has nothing to do, except retries that are not yet due. */
  idle(): Promise<void>;
  stop(): Promise<void>;
}

const ignore = () => undefined;
const SILENT: Logger = { debug: ignore, info: ignore, warn: ignore, error: ignore };

/** Runs OLM's reconcilers in this process. Resolves once it can read the cluster's catalogs. */
export async function startOlm(options: OlmOptions): Promise<Olm> {
  const { client, log = SILENT, telemetry = {} } = options;
  const settings = { ...DEFAULT_SETTINGS, ...options.settings };
  const scope = scopeOf(settings);
  const stopping = new AbortController();
  const signal = AbortSignal.any([stopping.signal, ...(options.signal ? [options.signal] : [])]);
  setMaxListeners(0, signal);

  const events = createEventRecorder(client, log, signal);
  const errorHandlerFor = cacheErrorReporter({ log, telemetry });
  const caches = createCacheSet(client, {
    namespace: scope.watchedNamespace,
    trusted: [settings.namespace, settings.globalCatalogNamespace],
    log,
    errorHandlerFor,
    signal,
    recordEvent: events.record,
  });
  const runtime = {
    client,
    settings,
    log,
    telemetry,
    signal,
    scope,
    cache: caches.cache,
    peek: caches.peek,
    errorHandlerFor,
    shares: caches.shares,
    recordEvent: events.record,
  };
  const catalogs = startCatalogStore(runtime);
  await caches.synced('all');

  let controllers: ReturnType<typeof prepareController>[] = [];
  let slowCaches: Promise<unknown> | undefined;
  let onLeading = (): void => undefined;
  const run = (slow: boolean) =>
    Promise.all(
      controllers.filter((each) => each.needsSlowCaches === slow).map(({ run }) => run()),
    );

  async function lead(term: AbortController): Promise<void> {
    setMaxListeners(0, term.signal);
    const leader = { ...runtime, signal: term.signal };
    const context = {
      ...leader,
      catalogs,
      bundles: startBundleStore(leader, catalogs),
      yieldToInstalls: createInstallPriority(leader),
    };
    controllers = scope.duties
      .flatMap((duty) => CONTROLLERS[duty])
      .map((controller) => prepareController(controller, context));
    await caches.synced('quick', term.signal);
    log.info({}, 'reconciling');
    const running = [run(false)];
    slowCaches = caches.synced('all', term.signal);
    onLeading();
    try {
      await slowCaches;
      log.info({}, 'reconciling copied CSVs');
      running.push(run(true));
    } catch (error) {
      term.abort();
      throw error;
    } finally {
      // The Lease is held until the last reconcile has ended.
      await Promise.all(running);
    }
  }

  const stopped = whenInCharge(runtime, (leadership) => withinScope(leadership, lead))
    .catch((error: unknown) => {
      if (!signal.aborted) throw error;
    })
    .finally(() => stopping.abort());
  const leading = new Promise<void>((resolve, reject) => {
    onLeading = resolve;
    stopped.then(() => reject(new Error('OLM stopped before it began to lead.')), reject);
  });
  // A caller need not await either.
  leading.catch(ignore);

  return {
    runtime,
    catalogs,
    leading,
    stopped,
    cacheHealth: caches.health,
    queueDepths: () => Object.fromEntries(controllers.map(({ name, queue }) => [name, queue.size])),
    async idle() {
      await leading;
      await slowCaches?.catch(ignore);
      // One controller's writes give work to another, so all must be idle at the same moment.
      while (!signal.aborted && controllers.some(({ queue }) => !queue.isIdle)) {
        await Promise.all(controllers.map(({ queue }) => queue.onIdle()));
      }
      await events.flushed();
    },
    async stop() {
      stopping.abort();
      await stopped;
    },
  };
}
