import { keyOf, type CatalogEntry, type KubeObject, type ObjectName } from '@olm-ts/api';
import type { Bundle } from '@olm-ts/bundle';
import type { Catalog } from '@olm-ts/catalog';
import { isSameJson } from '@olm-ts/controller-kit';
import { onAbort, pause } from '@olm-ts/kube';
import { contentHash } from '@olm-ts/naming';
import type { VerifiedImage } from '@olm-ts/signatures';
import type { CatalogStore } from '../catalogs/catalog-store.ts';
import { isOlmsOwn } from '../pods/evidence.ts';
import type { Trouble } from '../pods/observed-pods.ts';
import { olmConfigCache, readImageSettings } from '../pulling/image-policy.ts';
import { retryPauseMs } from '../pulling/retry-pause.ts';
import type { ContentSource, StoreRuntime } from '../source.ts';
import { isStored, readStoredBundle, type StoredBundle } from './bundle-chunks.ts';
import { GRACE_MS, startCollector } from './collector.ts';
import { createFetcher } from './fetch-bundle.ts';

/** Most fetches are over by then, which spares their requester two changes of status. */
const QUICK_FETCH_MS = 400;

/** How far a requested bundle is. */
export type BundleState =
  | { readonly status: 'pending'; readonly message: string }
  /** The store tries again by itself, with backoff. `message` names the image and the cause. */
  | { readonly status: 'failed'; readonly message: string }
  /** `verified` names the signers, if a policy asked for any. */
  | {
      readonly status: 'ready';
      readonly stored: StoredBundle;
      readonly verified?: VerifiedImage | undefined;
    };

/** Keeps bundles as chunks in their source's namespace, while they are requested or retained. */
export interface BundleStore<Owner> {
  /** Starts the fetch, unless it has begun, and returns without waiting for it. */
  request(owner: Owner, entry: CatalogEntry, forNamespace: string): Promise<BundleState>;
  /**
   * The content that was fetched for a ready request. Undefined if the chunks are gone or may be
   * someone else's; a new `request` then stores them again.
   */
  read(stored: StoredBundle): Promise<Bundle | undefined>;
  /** Sets the bundles that `holder` has yet to install. Undefined says that it was deleted. */
  retain(holder: Required<ObjectName>, bundles: readonly StoredBundle[] | undefined): void;
  /** Calls `listener` with the `forNamespace` of each request whose state changed. */
  onChange(listener: (namespace: string) => void): () => void;
}

interface BundleStoreOptions<Owner> {
  /** What is known of the catalog that an owner asks for bundles of. */
  readonly catalogs: Pick<CatalogStore<unknown>, 'get'>;
  readonly sourceOf: (owner: Owner) => ContentSource;
  /** How long an attempt for a namespace may take (0 is for ever), and the least pause after one. */
  readonly timingFor: (namespace: string) => { timeoutMs: number; minRetryMs: number };
}

/** One namespace's request for one bundle. It lapses unless it is repeated. */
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

/** Starts a bundle store. It writes, so only the leader may have one. */
export function createBundleStore<Owner extends KubeObject>(
  runtime: StoreRuntime,
  { catalogs, sourceOf, timingFor }: BundleStoreOptions<Owner>,
): BundleStore<Owner> {
  const { settings, signal } = runtime;
  const fetcher = createFetcher(runtime);
  const requests = new Map<string, Request>();
  const listeners = new Set<(namespace: string) => void>();

  function announce({ namespace }: Request): void {
    if (!signal.aborted) for (const listener of listeners) listener(namespace);
  }

  async function attempt(request: Request, source: ContentSource, onSettled: () => void) {
    const { entry, namespace } = request;
    const { timeoutMs, minRetryMs } = timingFor(namespace);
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
      const findings = catalogs.get(source.owner.metadata);
      const fetch = { source, entry, findings, timeoutMs, onTrouble };
      const { stored, checksum, verified } = await fetcher.fetch(fetch);
      request.checksum = checksum ?? request.checksum;
      request.failures = 0;
      request.isBusy = false;
      settle({ status: 'ready', stored, verified });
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

  const busyRequests = () => [...requests.values()].filter(({ isBusy }) => isBusy);

  const retain = startCollector(runtime, {
    isWanted: (stored) => fetcher.isWriting(stored.name) || requestsFor(keyOf(stored)).length > 0,
    isUnpacking: () => busyRequests().length > 0,
    release(stored, namespace) {
      for (const [key, request] of requestsFor(keyOf(stored))) {
        if (request.namespace === namespace) requests.delete(key);
      }
    },
    forgetLapsed(isRetained) {
      const waiting = new Set(busyRequests().map(({ namespace }) => namespace));
      for (const [key, { namespace, askedAt, state }] of requests) {
        const isLive = waiting.has(namespace) || Date.now() - askedAt < GRACE_MS;
        if (!isLive && !(state.status === 'ready' && isRetained(state.stored)))
          requests.delete(key);
      }
    },
  });

  const unsubscribe = runtime.peek(olmConfigCache).onChange((current, previous) => {
    if (!isSameJson(current?.spec, previous?.spec)) requests.forEach(announce);
  });
  onAbort(signal, unsubscribe);

  return {
    retain,
    async request(owner, entry, namespace) {
      const source = sourceOf(owner);
      const { uid, generation } = owner.metadata;
      // What was fetched or refused under other rules says nothing under these.
      const rules = contentHash(await readImageSettings(runtime));
      const key = [namespace, uid, generation, entry.package, entry.name, entry.image, rules].join(
        ' ',
      );
      const known = requests.get(key);
      const catalog = entry.image ? undefined : catalogs.get(owner.metadata)?.catalog;
      const isCurrent = known && known.catalog === catalog;
      const message = `Unpacking ${entry.image ?? entry.name}.`;
      const pending = { status: 'pending', message } as const;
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
    read(stored) {
      const isGenuine = (found: string | undefined) =>
        isOlmsOwn(stored, settings) ||
        requestsFor(keyOf(stored)).some(([, { checksum }]) => checksum && checksum === found);
      return readStoredBundle(runtime, stored, isGenuine);
    },
    onChange(listener) {
      listeners.add(listener);
      return () => listeners.delete(listener);
    },
  };
}
