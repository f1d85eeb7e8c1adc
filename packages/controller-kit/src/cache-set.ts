import { kinds, typeMeta, type KubeObject, type ResourceType } from '@olm-ts/api';
import { Informer, onAbort, toError, type InformerOptions, type KubeClient } from '@olm-ts/kube';
import type { CacheDefinition, Runtime } from './runtime.ts';
import { DEFAULT_SHARE, describeExcess, MAX_PAGE_BYTES, OVER_SHARE_REASON } from './shares.ts';

/** Declares a cache. Controllers that import the same definition share its watch. */
export function defineCache<T extends KubeObject, U extends KubeObject = T>(
  type: ResourceType<T>,
  options: Omit<CacheDefinition<T, U>, 'type'> = {},
): CacheDefinition<T, U> {
  return { type, ...options };
}

export function createCacheSet(
  client: KubeClient,
  {
    namespace: watchedNamespace,
    trusted,
    log,
    errorHandlerFor,
    signal,
    recordEvent,
  }: Pick<Runtime, 'log' | 'signal' | 'recordEvent' | 'errorHandlerFor'> & {
    namespace: string | undefined;
    trusted: string[];
  },
) {
  const informers = new Map<{ readonly slowToSync?: boolean }, Informer<never, KubeObject>>();
  /** By namespace, what is wrong with each cache that must be whole and is not. */
  const excesses = new Map<string, Set<string>>();
  const listeners = new Set<(namespace: string) => void>();

  function shareOptions<T extends KubeObject, U extends KubeObject>(
    definition: CacheDefinition<T, U>,
  ): InformerOptions<T, U> {
    const { type, labelSelector, share = DEFAULT_SHARE, mustBeWhole } = definition;
    if (share === 'unlimited') return {};
    return {
      maxPageBytes: MAX_PAGE_BYTES,
      shareOf: (namespace) => (trusted.includes(namespace) ? undefined : share),
      onShareChange(namespace, isOver) {
        const message = describeExcess(namespace, type, share, labelSelector);
        if (isOver) {
          log.warn({ namespace, kind: type.kind }, message);
          const subject = {
            ...typeMeta(kinds.Namespace),
            metadata: { name: namespace, namespace },
          };
          recordEvent(subject, { type: 'Warning', reason: OVER_SHARE_REASON, message });
        }
        if (!mustBeWhole) return;
        const messages = excesses.get(namespace) ?? new Set<string>();
        if (isOver) excesses.set(namespace, messages.add(message));
        else if (messages.delete(message) && messages.size === 0) excesses.delete(namespace);
        for (const listener of listeners) listener(namespace);
      },
    };
  }

  const shares: Runtime['shares'] = {
    excessIn: (namespace) => [...(excesses.get(namespace) ?? [])].sort()[0],
    onChange: (listener) => void listeners.add(listener),
  };

  function cache<T extends KubeObject, U extends KubeObject>(
    definition: CacheDefinition<T, U>,
  ): Informer<T, U> {
    const existing = informers.get(definition);
    if (existing) return existing as unknown as Informer<T, U>;
    const { type, allNamespaces, slowToSync, share, mustBeWhole, ...options } = definition;
    const namespace = type.namespaced && !allNamespaces ? watchedNamespace : undefined;
    const informer = new Informer(client, type, {
      namespace,
      onError: errorHandlerFor(type),
      ...shareOptions(definition),
      ...options,
    });
    informers.set(definition, informer as unknown as Informer<never, KubeObject>);
    // `synced` reports a failure to start.
    if (!slowToSync) informer.start(signal).catch(() => undefined);
    return informer;
  }

  /** The caches outlive `until`, which ends only the wait. */
  function synced(which: 'quick' | 'all', until = signal): Promise<unknown> {
    const awaited = [...informers].filter(([{ slowToSync }]) => which === 'all' || !slowToSync);
    return new Promise((resolve, reject) => {
      onAbort(until, () => reject(toError(until.reason)));
      Promise.all(awaited.map(([, informer]) => informer.start(signal))).then(resolve, reject);
    });
  }

  return {
    cache,
    peek: cache,
    shares,
    synced,
    health: () => [...informers.values()].map(({ health }) => health),
  };
}
