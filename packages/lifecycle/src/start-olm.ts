import { OLM_WRITER } from '@olm-ts/api';
import { createManager, type Logger, type Running } from '@olm-ts/controller-kit';
import type { KubeClient } from '@olm-ts/kube';
import { startBundleStore, startCatalogStore } from './catalog-source/stores.ts';
import { CONTROLLERS } from './controllers.ts';
import { firstCopiesController } from './copies/first-copies.ts';
import type { CatalogStore, Context, Runtime, Telemetry } from './runtime/context.ts';
import { createInstallPriority } from './runtime/install-priority.ts';
import { awaitHandOver, LEASE_NAME } from './runtime/leadership.ts';
import { NO_OTHER_API, type AddControllers, type OtherApi } from './runtime/other-api.ts';
import { scopeOf } from './runtime/scope.ts';
import { DEFAULT_SETTINGS, type Settings } from './runtime/settings.ts';
import { catalogsHadTheirTurn, warmCaches, warmFirstCaches } from './runtime/warm-caches.ts';

/** Starts a second API on every replica. */
export type StartOtherApi = (runtime: Runtime, addControllers: AddControllers) => OtherApi;

export interface OlmOptions {
  /** OLM's CRDs and `settings.namespace` must exist on its cluster. */
  readonly client: KubeClient;
  readonly settings?: Partial<Settings>;
  readonly log?: Logger;
  readonly telemetry?: Telemetry;
  /** A second API to serve, such as `extensionApi()` of `@olm-ts/extensions`. */
  readonly otherApi?: StartOtherApi | undefined;
  /** Stops the engine, as `stop` does. */
  readonly signal?: AbortSignal;
}

/** A started engine. It installs once it is `leading`. Copied CSVs follow once they are read. */
export interface Olm extends Running {
  readonly runtime: Runtime;
  readonly catalogs: CatalogStore;
}

const ignore = () => undefined;
const SILENT: Logger = { debug: ignore, info: ignore, warn: ignore, error: ignore };

/** Runs OLM's reconcilers in this process. Resolves once it can read the cluster's catalogs. */
export async function startOlm(options: OlmOptions): Promise<Olm> {
  const settings = { ...DEFAULT_SETTINGS, ...options.settings };
  const { namespace, globalCatalogNamespace } = settings;
  const scope = scopeOf(settings);
  const manager = createManager({
    ...options,
    client: options.client.writingAs(OLM_WRITER),
    name: 'OLM',
    component: 'operator-lifecycle-manager',
    log: options.log ?? SILENT,
    watchedNamespace: scope.watchedNamespace,
    trustedNamespaces: [namespace, globalCatalogNamespace],
  });
  const runtime = { ...manager.runtime, settings, scope };
  const catalogs = startCatalogStore(runtime);
  const otherApi = options.otherApi?.(runtime, manager.add) ?? NO_OTHER_API;
  const afterCatalogs = (signal: AbortSignal) => catalogsHadTheirTurn(catalogs, signal);
  const hasCopies = scope.duties.includes('copies');
  const running = await manager.start<Context>({
    early: hasCopies ? [firstCopiesController] : [],
    controllers: scope.duties.flatMap((duty) => [
      ...(duty === 'copies' ? [afterCatalogs] : []),
      CONTROLLERS[duty],
    ]),
    warmUp: hasCopies ? () => warmCaches(runtime, catalogs) : undefined,
    lease: scope.takesLease ? { namespace, name: LEASE_NAME } : undefined,
    async beforeLease() {
      await awaitHandOver(runtime);
      warmFirstCaches(runtime);
      await otherApi.ready;
    },
    contextOf(term) {
      const leader = { ...term, settings, scope };
      const bundles = startBundleStore(leader, catalogs);
      return { ...leader, catalogs, bundles, otherApi, ...createInstallPriority(leader) };
    },
  });
  return { ...running, runtime, catalogs };
}
