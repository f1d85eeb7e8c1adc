import type { Event, KubeObject, ResourceType } from '@olm-ts/api';
import type { Informer, InformerOptions, KubeClient, Share } from '@olm-ts/kube';

type LogMethod = (fields: object, message: string) => void;

/** The part of pino's interface that is used here. */
export type Logger = Record<'debug' | 'info' | 'warn' | 'error', LogMethod>;

/** What happens in the controllers and cannot be read from a cache afterwards. */
export interface Telemetry {
  reconciled?(controller: string, key: string, seconds: number, error?: unknown): void;
  cacheFailed?(kind: string): void;
}

/** What a Kubernetes Event says. */
export interface EventDetails {
  readonly type: 'Normal' | 'Warning';
  readonly reason: string;
  readonly message: string;
}

/** A cache of objects of type `T`, kept as `U`. Make one with `defineCache`. */
export interface CacheDefinition<
  T extends KubeObject,
  U extends KubeObject = T,
> extends InformerOptions<T, U> {
  readonly type: ResourceType<T>;
  /** Watches every namespace, even when the other caches watch one. */
  readonly allNamespaces?: boolean;
  /** What it keeps for one namespace. Only kinds that tenants cannot write may be `unlimited`. */
  readonly share?: Share | 'unlimited';
  /** Decisions rest on what it lacks, so `shares` tells when a namespace is over its share. */
  readonly mustBeWhole?: boolean;
  /** Never set. It tells the compiler what the cache holds. */
  readonly holds?: U;
}

type CacheLookup = <T extends KubeObject, U extends KubeObject>(
  definition: CacheDefinition<T, U>,
) => Informer<T, U>;

/** What every replica has, whether it leads or not. */
export interface Runtime {
  readonly client: KubeClient;
  readonly log: Logger;
  readonly telemetry: Telemetry;
  /** Aborts when the controllers stop. */
  readonly signal: AbortSignal;
  /**
   * The one informer for a definition, started on first use. A controller waits for those that it
   * asks for during set-up.
   */
  readonly cache: CacheLookup;
  /** The same informer, neither started nor waited for. It is empty until another asks for it. */
  readonly peek: CacheLookup;
  /** The `onError` for an informer of this kind. It counts each error, and logs a few. */
  readonly errorHandlerFor: (type: { readonly kind: string }) => (error: Error) => void;
  readonly shares: {
    /** Why a cache that must be whole misses objects of a namespace, if one does. */
    excessIn(namespace: string): string | undefined;
    onChange(listener: (namespace: string) => void): () => void;
  };
  /** Records an Event in the background. Losing one never fails a reconcile. */
  readonly recordEvent: (object: KubeObject, event: EventDetails) => void;
  /** The body of an Event, for one that you name and write yourself. */
  readonly eventOn: (object: KubeObject, event: EventDetails) => Omit<Event, 'metadata'>;
}
