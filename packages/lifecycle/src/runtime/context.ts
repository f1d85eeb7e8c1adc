import type { CatalogSource, ObjectName } from '@olm-ts/api';
import type * as store from '@olm-ts/content-store';
import type * as kit from '@olm-ts/controller-kit';
import type { OtherApi } from './other-api.ts';
import type { Settings } from './settings.ts';

/** What happens in the reconcilers and cannot be read from a cache afterwards. */
export interface Telemetry extends kit.Telemetry {
  resolved?(outcome: 'succeeded' | 'failed', seconds: number): void;
  planWarned?(): void;
}

/** What is known of a CatalogSource's content. */
export type CatalogState = store.CatalogState<CatalogSource>;
/** The content of every CatalogSource. */
export type CatalogStore = store.CatalogStore<CatalogSource>;

/** A set of controllers. */
export type Duty = 'installs' | 'journal' | 'operators' | 'copies' | 'notices';

/** What differs between the cluster's controller and an engine that serves one install and leaves. */
export interface Scope {
  /** The one namespace that the caches watch, or undefined for all. */
  readonly watchedNamespace: string | undefined;
  readonly watchesNamespace: (namespace: string | undefined) => boolean;
  /** Whether it reads this CatalogSource, and serves the Subscriptions that name it. */
  readonly servesCatalog: (source: ObjectName) => boolean;
  /** Whether it serves the InstallPlans and CSVs that none of its Subscriptions names. */
  readonly servesUnsubscribed: boolean;
  /** An engine that leaves would not be there to release them. */
  readonly holdsFinalizers: boolean;
  /** Whether it removes or adopts what others left: old plans, stale labels, a gone CSV's objects. */
  readonly collectsGarbage: boolean;
  /** Whether each namespace gets only a share of the memory, disk and time for catalogs. */
  readonly limitsTenants: boolean;
  readonly takesLease: boolean;
  /** Whether it watches the OLMConfig for the cluster's policies. */
  readonly followsConfig: boolean;
  /** Whether another install may follow one that has just ended. */
  readonly expectsMoreInstalls: boolean;
  /** Whether OLM's CRDs may have been added a moment ago. */
  readonly hasNewCrds: boolean;
  /** Which controllers run, in the order in which they start. */
  readonly duties: readonly Duty[];
}

/** What every replica has, whether it leads or not. */
export interface Runtime extends kit.Runtime {
  readonly settings: Settings;
  readonly scope: Scope;
  readonly telemetry: Telemetry;
}

/** How work that no install needs leaves the API server to installs. */
export interface InstallPriority {
  /** Waits for a turn to make writes that no install needs. With no install moving, that is now. */
  readonly yieldToInstalls: (writes: number) => Promise<void>;
  /**
   * Waits until no install is under way, without taking a turn. It gives up after `patienceMs`, or
   * after six times that while installs take step after step.
   */
  readonly awaitLull: (patienceMs: number) => Promise<void>;
}

/** What the leader's controllers have. */
export interface Context extends Runtime, InstallPriority {
  readonly catalogs: CatalogStore;
  readonly bundles: store.BundleStore<CatalogSource>;
  readonly otherApi: OtherApi;
}

export type Controller = kit.Controller<Context>;
