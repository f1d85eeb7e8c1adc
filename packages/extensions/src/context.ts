import type { ClusterCatalog } from '@olm-ts/api';
import type { CatalogStore } from '@olm-ts/content-store';
import type { Claim } from '@olm-ts/installer';
import type { Runtime } from '@olm-ts/lifecycle';
import type { RecordCache } from './records.ts';

/** How OLM v1's API is served. */
export interface ExtensionOptions {
  /** Secrets in OLM's namespace with the logins for every ClusterCatalog and its bundles. */
  readonly pullSecrets?: readonly string[] | undefined;
  /** Serves the catalogs' content over HTTPS. Without it, nothing answers at their `status.urls`. */
  readonly catalogServer?:
    | {
        readonly port: number;
        /** A `kubernetes.io/tls` Secret in OLM's namespace. */
        readonly certificateSecret: string;
      }
    | undefined;
}

/** What the controllers of the two kinds have. */
export interface Context extends Runtime {
  readonly options: ExtensionOptions;
  readonly catalogs: CatalogStore<ClusterCatalog>;
  readonly records: RecordCache;
  /** By extension, what it has checked for and is about to record. */
  readonly claims: Map<string, Claim>;
  readonly upstream: { isRunning(): boolean; onChange(listener: () => void): unknown };
}
