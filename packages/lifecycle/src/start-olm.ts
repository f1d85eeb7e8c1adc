import { createManager, type Logger, type Running } from '@olm-ts/controller-kit';
import type { KubeClient } from '@olm-ts/kube';
import { startBundleStore, startCatalogStore } from './catalog-source/stores.ts';
import { CONTROLLERS } from './controllers.ts';
import type { CatalogStore, Context, Runtime, Telemetry } from './runtime/context.ts';
import { createInstallPriority } from './runtime/install-priority.ts';
import { awaitHandOver, LEASE_NAME } from './runtime/leadership.ts';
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
    name: 'OLM',
    component: 'operator-lifecycle-manager',
    log: options.log ?? SILENT,
    watchedNamespace: scope.watchedNamespace,
    trustedNamespaces: [namespace, globalCatalogNamespace],
  });
  const runtime = { ...manager.runtime, settings, scope };
  const catalogs = startCatalogStore(runtime);
  const running = await manager.start<Context>({
    controllers: scope.duties.map((duty) => CONTROLLERS[duty]),
    lease: scope.takesLease ? { namespace, name: LEASE_NAME } : undefined,
    beforeLease: () => awaitHandOver(runtime),
    contextOf({ signal }) {
      const leader = { ...runtime, signal };
      const bundles = startBundleStore(leader, catalogs);
      return { ...leader, catalogs, bundles, ...createInstallPriority(leader) };
    },
  });
  return { ...running, runtime, catalogs };
}
