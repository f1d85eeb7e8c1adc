import { kinds, typeMeta, type KubeObject, type ResourceType } from '@olm-ts/api';
import { Informer, onAbort, SharePool, toError, type InformerOptions } from '@olm-ts/kube';
import type { CacheDefinition, Runtime } from './runtime.ts';
import { DEFAULT_SHARE, MAX_PAGE_BYTES, MIB, OVER_SHARE_REASON, totalOfShares } from './shares.ts';

/** Declares a cache. Controllers that import the same definition share its watch. */
export function defineCache<T extends KubeObject, U extends KubeObject = T>(
  type: ResourceType<T>,
  options: Omit<CacheDefinition<T, U>, 'type'> = {},
): CacheDefinition<T, U> {
  return { type, ...options };
}

/** How far the caches of one manager reach. */
export interface CacheSetOptions {
  /** What messages call the program. */
  readonly name: string;
  /** The one namespace to watch. By default all are. */
  readonly watchedNamespace?: string | undefined;
  /** Namespaces that no cache holds to a share. */
  readonly trustedNamespaces?: readonly string[];
}

type AnyInformer = Pick<Informer, 'start' | 'health'>;

export function createCacheSet(
  runtime: Pick<Runtime, 'client' | 'log' | 'signal' | 'recordEvent' | 'errorHandlerFor'>,
  { name, watchedNamespace, trustedNamespaces = [] }: CacheSetOptions,
) {
  const { client, log, signal, recordEvent, errorHandlerFor } = runtime;
  const informers = new Map<object, AnyInformer>();
  const started = new Set<AnyInformer>();
  /** By namespace, what is wrong with each cache that must be whole and is not. */
  const excesses = new Map<string, Map<object, string>>();
  const sharePool = new SharePool(totalOfShares());
  const listeners = new Set<(namespace: string) => void>();

  function shareOptions<T extends KubeObject, U extends KubeObject>(
    definition: CacheDefinition<T, U>,
  ): InformerOptions<T, U> {
    const { type, labelSelector, share = DEFAULT_SHARE, mustBeWhole } = definition;
    if (share === 'unlimited') return {};
    return {
      maxPageBytes: MAX_PAGE_BYTES,
      shareOf: (namespace) => (trustedNamespaces.includes(namespace) ? undefined : share),
      sharePool,
      onShareChange(namespace, isOver) {
        const selected = typeof labelSelector === 'string' ? ` that match ${labelSelector}` : '';
        const size =
          sharePool.limit < share.bytes
            ? `less than the usual ${share.bytes / MIB} MiB, since all namespaces together fill the ${Math.round(sharePool.bytes / MIB)} MiB that it has for them. Delete some here or elsewhere, or give it more memory.`
            : `${share.objects} objects or ${share.bytes / MIB} MiB. Delete some, or make them smaller.`;
        const message =
          `Namespace ${namespace} has more ${type.kind} objects${selected} than ${name} reads for one namespace: ` +
          size;
        if (isOver) {
          log.warn({ namespace, kind: type.kind }, message);
          const subject = {
            ...typeMeta(kinds.Namespace),
            metadata: { name: namespace, namespace },
          };
          recordEvent(subject, { type: 'Warning', reason: OVER_SHARE_REASON, message });
        }
        if (!mustBeWhole) return;
        const messages = excesses.get(namespace) ?? new Map<object, string>();
        if (isOver) excesses.set(namespace, messages.set(definition, message));
        else if (messages.delete(definition) && messages.size === 0) excesses.delete(namespace);
        for (const listener of listeners) listener(namespace);
      },
    };
  }

  const shares: Runtime['shares'] = {
    excessIn: (namespace) => [...(excesses.get(namespace)?.values() ?? [])].sort()[0],
    onChange(listener) {
      listeners.add(listener);
      return () => listeners.delete(listener);
    },
  };

  function peek<T extends KubeObject, U extends KubeObject>(
    definition: CacheDefinition<T, U>,
  ): Informer<T, U> {
    const existing = informers.get(definition);
    if (existing) return existing as Informer<T, U>;
    const { type, allNamespaces, share, mustBeWhole, ...options } = definition;
    const namespace = type.namespaced && !allNamespaces ? watchedNamespace : undefined;
    const informer = new Informer(client, type, {
      namespace,
      onError: errorHandlerFor(type),
      ...shareOptions(definition),
      ...options,
    });
    informers.set(definition, informer);
    return informer;
  }

  const cache: Runtime['cache'] = (definition) => {
    const informer = peek(definition);
    // `synced` reports a failure to start.
    if (!started.has(informer)) informer.start(signal).catch(() => undefined);
    started.add(informer);
    return informer;
  };

  /** Waits for the caches that were asked for so far. They outlive `until`, which ends only the wait. */
  function synced(until: AbortSignal): Promise<unknown> {
    return new Promise((resolve, reject) => {
      onAbort(until, () => reject(toError(until.reason)));
      Promise.all([...started].map((informer) => informer.start(signal))).then(resolve, reject);
    });
  }

  return { cache, peek, shares, synced, health: () => [...started].map(({ health }) => health) };
}
