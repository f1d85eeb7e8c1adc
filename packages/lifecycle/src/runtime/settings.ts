import type { StorePolicy } from '@olm-ts/content-store';

export interface Settings extends StorePolicy {
  /** Namespaces that keep their copied CSVs while copies are disabled. */
  readonly protectedNamespaces: readonly string[];
  /** The most writes a second that copied CSVs may cost the API server. */
  readonly copyWritesPerSecond: number;
  readonly bundleUnpackTimeoutMs: number;
  /** How long a failing InstallPlan is retried before it is marked Failed. */
  readonly installPlanRetryMs: number;
  /** How long an uninstall waits for another Subscription to take the operator over. */
  readonly uninstallGraceMs: number;
  /** The time by which maintenance windows are judged. By default, the system's. */
  readonly windowClock?: () => Date;
  /**
   * Serves only the Subscriptions in `namespace` that name `catalogSource` there. The engine then
   * takes no Lease and adds no finalizers, because it will not be there to remove them.
   */
  readonly only?: { readonly namespace: string; readonly catalogSource: string };
}

export const DEFAULT_SETTINGS: Settings = {
  namespace: 'olm',
  globalCatalogNamespace: 'olm',
  pull: 'auto',
  allowedRegistries: [],
  insecureRegistries: [],
  protectedNamespaces: [],
  copyWritesPerSecond: 1000,
  catalogRoomMiB: {
    memory: { perNamespace: 64, total: 160 },
    disk: { perNamespace: 2048, total: 5120 },
  },
  bundleUnpackTimeoutMs: 600_000,
  installPlanRetryMs: 60_000,
  uninstallGraceMs: 10_000,
};
