import type { KubeObject } from '@olm-ts/api';
import type { CacheDefinition, EventDetails } from '@olm-ts/controller-kit';
import type { Informer, KubeClient } from '@olm-ts/kube';
import type { BundleStore, CatalogStore } from './content.ts';
import type { Settings } from './settings.ts';

type LogMethod = (fields: object, message: string) => void;

/** The part of pino's interface that is used here. */
export type Logger = Record<'debug' | 'info' | 'warn' | 'error', LogMethod>;

/** What happens in the reconcilers and cannot be read from a cache afterwards. */
export interface Telemetry {
  reconciled?(controller: string, key: string, seconds: number, error?: unknown): void;
  resolved?(outcome: 'succeeded' | 'failed', seconds: number): void;
  planWarned?(): void;
  cacheFailed?(kind: string): void;
}

/** What every replica has, whether it leads or not. */
export interface Runtime {
  readonly client: KubeClient;
  readonly settings: Settings;
  readonly log: Logger;
  readonly telemetry: Telemetry;
  /** Aborts when the engine stops. */
  readonly signal: AbortSignal;
  /**
   * The one informer for a definition, started on first use. Reconciling begins once those that
   * were asked for during set-up have synced, except those that are `slowToSync`.
   */
  cache<T extends KubeObject, U extends KubeObject>(
    definition: CacheDefinition<T, U>,
  ): Informer<T, U>;
  /** The `onError` for an informer of this kind. It counts each error, and logs a few. */
  readonly errorHandlerFor: (type: { readonly kind: string }) => (error: Error) => void;
  readonly shares: {
    /** Why the caches miss objects of a namespace, if they do. Nothing is installed there then. */
    excessIn(namespace: string): string | undefined;
    onChange(listener: (namespace: string) => void): void;
  };
  /** Records an Event in the background. Losing one never fails a reconcile. */
  recordEvent(object: KubeObject, event: EventDetails): void;
}

export interface Context extends Runtime {
  readonly catalogs: CatalogStore;
  readonly bundles: BundleStore;
  /** Waits for a turn to make writes that no install needs. With no install moving, that is now. */
  readonly yieldToInstalls: (writes: number) => Promise<void>;
}
