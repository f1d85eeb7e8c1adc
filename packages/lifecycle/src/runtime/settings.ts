export interface Settings {
  /** Where OLM itself runs, and keeps its Lease. */
  readonly namespace: string;
  /** CatalogSources here are visible in every namespace. */
  readonly globalCatalogNamespace: string;
  /** Whether images are pulled by this process, through a node, or whichever is safe. */
  readonly pull: 'auto' | 'direct' | 'node';
  /** Hosts that `auto` may pull from directly for a catalog in any namespace. */
  readonly allowedRegistries: readonly string[];
  /** Hosts that are reached over plain HTTP. */
  readonly insecureRegistries: readonly string[];
  /** The controller's own image, which unpacks bundles and serves catalogs on the node path. */
  readonly helperImage?: string;
  /** Namespaces that keep their copied CSVs while copies are disabled. */
  readonly protectedNamespaces: readonly string[];
  /** The most writes a second that copied CSVs may cost the API server. */
  readonly copyWritesPerSecond: number;
  /** What the catalogs outside the global namespace may hold: in each namespace, and together. */
  readonly catalogRoomMiB: Readonly<
    Record<'memory' | 'disk', { readonly perNamespace: number; readonly total: number }>
  >;
  readonly bundleUnpackTimeoutMs: number;
  /** How long a failing InstallPlan is retried before it is marked Failed. */
  readonly installPlanRetryMs: number;
  /** How long an uninstall waits for another Subscription to take the operator over. */
  readonly uninstallGraceMs: number;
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
