import { getOrCreate } from '@olm-ts/api';
import { onAbort } from '@olm-ts/kube';
import type { Runtime } from './runtime.ts';

interface Source {
  onChange(listener: never): () => void;
}

/** The same source, except that what listens through it stops when `signal` aborts. */
function listeningUntil<S extends Source>(source: S, signal: AbortSignal): S {
  function onChange(listener: never) {
    const unsubscribe = source.onChange(listener);
    const unlink = onAbort(signal, unsubscribe);
    return () => [unsubscribe, unlink].forEach((undo) => undo());
  }
  return new Proxy(source, {
    get(target, name) {
      if (name === 'onChange') return onChange;
      const value: unknown = Reflect.get(target, name);
      return typeof value === 'function' ? (value.bind(target) as unknown) : value;
    },
  });
}

/** The runtime for one term as the leader. The caches outlive the term, and its listeners do not. */
export function runtimeForTerm(runtime: Runtime, signal: AbortSignal): Runtime {
  const views = new Map<Source, Source>();
  const viewOf = <S extends Source>(source: S) =>
    getOrCreate(views, source, () => listeningUntil(source, signal)) as S;
  return {
    ...runtime,
    signal,
    cache: (definition) => viewOf(runtime.cache(definition)),
    peek: (definition) => viewOf(runtime.peek(definition)),
    shares: viewOf(runtime.shares),
    recordEvent: (object, event) => void (signal.aborted || runtime.recordEvent(object, event)),
  };
}
