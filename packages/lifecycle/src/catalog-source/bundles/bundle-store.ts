import { keyOf, type CatalogEntry, type CatalogSource } from '@olm-ts/api';
import type { Catalog } from '@olm-ts/catalog';
import { isOlmsOwn, unpackTimingOf } from '@olm-ts/content-store';
import { pause } from '@olm-ts/kube';
import { operatorGroupCache } from '../../runtime/caches.ts';
import type { BundleState, BundleStore, CatalogStore } from '../../runtime/content.ts';
import type { Runtime } from '../../runtime/context.ts';
import type { Trouble } from '../pods.ts';
import { retryPauseMs } from '../retry-pause.ts';
import { isStored, readStoredBundle } from './bundle-chunks.ts';
import { GRACE_MS, startCollector } from './collector.ts';
import { BundleFetcher } from './fetch-bundle.ts';

/** Most fetches are over by then, which spares their Subscription two changes of status. */
const QUICK_FETCH_MS = 400;

/** One namespace's wish for one bundle. It lapses unless it is repeated. */
interface Request {
  readonly namespace: string;
  readonly entry: CatalogEntry;
  /** Inline content is fetched again when its catalog has changed. */
  readonly catalog: Catalog | undefined;
  state: BundleState;
  /** Of the chunks, if this process saw them made. Chunks that it only found prove nothing. */
  checksum?: string | undefined;
  askedAt: number;
  failures: number;
  /** Fetching, or pausing after a failure. */
  isBusy: boolean;
}

export function createBundleStore(runtime: Runtime, catalogs: CatalogStore): BundleStore {
  const { settings, signal } = runtime;
  const fetcher = new BundleFetcher(runtime, catalogs);
  const groups = runtime.cache(operatorGroupCache);
  const requests = new Map<string, Request>();
  const listeners = new Set<(namespace: string) => void>();

  function announce({ namespace }: Request): void {
    if (!signal.aborted) for (const listener of listeners) listener(namespace);
  }

  async function attempt(request: Request, source: CatalogSource, onSettled: () => void) {
    const { entry, namespace } = request;
    const { timeoutMs, minRetryMs } = unpackTimingOf(
      groups.list(namespace),
      settings.bundleUnpackTimeoutMs,
    );
    function settle(state: BundleState): void {
      request.state = state;
      request.askedAt = Date.now();
      onSettled();
      announce(request);
    }
    const what = entry.image ?? entry.name;
    const onTrouble = ({ cause, awaitsNode }: Trouble) =>
      settle(
        awaitsNode
          ? { status: 'pending', message: `Unpacking ${what} waits. ${cause}` }
          : { status: 'failed', message: `Cannot unpack ${what}: ${cause}` },
      );

    request.isBusy = true;
    try {
      const { stored, checksum } = await fetcher.fetch({ source, entry, timeoutMs, onTrouble });
      request.checksum = checksum ?? request.checksum;
      request.failures = 0;
      request.isBusy = false;
      settle({ status: 'ready', stored });
    } catch (error) {
      const { name, message } = error as Error;
      const late = `DeadlineExceeded: the pull took over ${timeoutMs / 1000} s.`;
      onTrouble({ cause: name === 'TimeoutError' ? late : message });
      await pause(Math.max(retryPauseMs(request.failures++, error), minRetryMs), signal);
      // Whoever still wants the bundle now asks again, and that starts the next attempt.
      request.isBusy = false;
      request.askedAt = Date.now();
      announce(request);
    }
  }

  const requestsFor = (setKey: string) =>
    [...requests].filter(
      ([, { state }]) => state.status === 'ready' && keyOf(state.stored) === setKey,
    );

  startCollector(runtime, {
    isWanted: (stored) => fetcher.isWriting(stored.name) || requestsFor(keyOf(stored)).length > 0,
    isUnpacking: () => [...requests.values()].some(({ isBusy }) => isBusy),
    release(stored, namespace) {
      for (const [key, request] of requestsFor(keyOf(stored))) {
        if (request.namespace === namespace) requests.delete(key);
      }
    },
    forgetLapsed(isPlanned) {
      const waiting = new Set(
        [...requests.values()].filter((r) => r.isBusy).map((r) => r.namespace),
      );
      for (const [key, { namespace, askedAt, state }] of requests) {
        const isLive = waiting.has(namespace) || Date.now() - askedAt < GRACE_MS;
        if (!isLive && !(state.status === 'ready' && isPlanned(state.stored))) requests.delete(key);
      }
    },
  });

  return {
    async request(source, entry, namespace) {
      const { uid, generation } = source.metadata;
      const key = [namespace, uid, generation, entry.package, entry.name, entry.image].join(' ');
      const known = requests.get(key);
      const catalog = entry.image ? undefined : catalogs.get(source.metadata)?.catalog;
      const isCurrent = known && known.catalog === catalog;
      const pending = {
        status: 'pending',
        message: `Unpacking ${entry.image ?? entry.name}.`,
      } as const;
      const request: Request = isCurrent
        ? known
        : { namespace, entry, catalog, state: pending, askedAt: 0, failures: 0, isBusy: false };
      requests.set(key, request);
      request.askedAt = Date.now();

      if (request.state.status === 'ready') {
        if (isStored(runtime, source, request.state.stored)) return request.state;
        request.state = pending;
      }
      if (!request.isBusy) {
        const settled = new AbortController();
        void attempt(request, source, () => settled.abort());
        if (request.state === pending) await pause(QUICK_FETCH_MS, settled.signal);
      }
      return request.state;
    },
    read: (stored) =>
      readStoredBundle(
        runtime,
        stored,
        (found) =>
          isOlmsOwn(stored, settings) ||
          requestsFor(keyOf(stored)).some(([, { checksum }]) => checksum && checksum === found),
      ),
    onChange(listener) {
      listeners.add(listener);
      return () => listeners.delete(listener);
    },
  };
}
