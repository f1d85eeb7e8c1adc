import { keyOf, type KubeObject, type ObjectName, type ResourceType } from '@olm-ts/api';
import { onAbort, type ChangeListener } from '@olm-ts/kube';
import type { CacheDefinition, Runtime } from './runtime.ts';

/** What to reconcile: a key, an object or its name, any collection of those, or nothing. */
export type Keys = string | ObjectName | KubeObject | Iterable<Keys> | undefined | false;

/** Turns the events of one source into keys. Make one with `watch`, `watchChanges` or `watchSource`. */
export type Watch = (runtime: Runtime, enqueue: (keys: Keys) => void) => void;

/** A cache's definition, or its informer. */
export type Watchable = { readonly type: Pick<ResourceType, 'kind' | 'namespaced'> } & (
  { readonly holds?: KubeObject } | { list(): KubeObject[] }
);

type Held<C> = C extends { list(): (infer U)[] }
  ? U
  : C extends { readonly holds?: infer U }
    ? NonNullable<U>
    : never;

interface Source<Event extends unknown[]> {
  onChange(listener: (...event: Event) => void): unknown;
}

/** The keys that `keys` names. An object's key is `namespace/name`, or its name if it has no namespace. */
export function flattenKeys(keys: Keys): string[] {
  if (keys === undefined || keys === false) return [];
  if (typeof keys === 'string') return [keys];
  if (Symbol.iterator in keys) return [...keys].flatMap(flattenKeys);
  return [keyOf('metadata' in keys ? keys.metadata : keys)];
}

/** The informer of a watchable cache, which the controller then waits for. */
export function informerOf(runtime: Runtime, cache: Watchable) {
  return 'onChange' in cache ? cache : runtime.cache(cache as CacheDefinition<KubeObject>);
}

/**
 * Maps the events of anything that has an `onChange`, such as a store of your own, to keys.
 * If `onChange` returns a function, that is called when the controller stops.
 */
export function watchSource<Event extends unknown[]>(
  source: Source<Event>,
  keysOf: (...event: NoInfer<Event>) => Keys,
): Watch {
  return ({ signal }, enqueue) => {
    const unsubscribe = source.onChange((...event) => {
      if (!signal.aborted) enqueue(keysOf(...event));
    });
    if (typeof unsubscribe === 'function') onAbort(signal, unsubscribe as () => void);
  };
}

/** Maps each change in the caches to keys. `current` is undefined for a deletion, `previous` for an addition. */
export function watchChanges<C extends Watchable>(
  caches: C | readonly C[],
  keysOf: (current: Held<C> | undefined, previous: Held<C> | undefined) => Keys,
): Watch {
  return (runtime, enqueue) => {
    for (const cache of [caches].flat() as C[]) {
      const informer = informerOf(runtime, cache) as Source<Parameters<ChangeListener<Held<C>>>>;
      informer.onChange((current, previous) => enqueue(keysOf(current, previous)));
    }
  };
}

/**
 * Maps each changed object to keys, as it was and as it is, so a former owner hears of it too.
 * With `when`, only the changes that it accepts count.
 */
export function watch<C extends Watchable>(
  caches: C | readonly C[],
  keysOf: (object: Held<C>) => Keys,
  when?: (current: Held<C> | undefined, previous: Held<C> | undefined) => boolean,
): Watch {
  return watchChanges(
    caches,
    (current, previous) =>
      (when?.(current, previous) ?? true) &&
      [previous, current].map((object) => (object ? keysOf(object) : undefined)),
  );
}

/** The owners of one kind that an object's `ownerReferences` name. */
export function ownersOf({ metadata }: KubeObject, type: Watchable['type']): ObjectName[] {
  const namespace = type.namespaced ? metadata.namespace : undefined;
  return (metadata.ownerReferences ?? [])
    .filter(({ kind }) => kind === type.kind)
    .map(({ name }) => ({ name, namespace }));
}
