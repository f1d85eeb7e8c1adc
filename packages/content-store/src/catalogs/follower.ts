import type { KubeObject, Metadata, ObjectName } from '@olm-ts/api';
import type { Catalog, LoadOptions } from '@olm-ts/catalog';
import { Informer, onAbort } from '@olm-ts/kube';
import { ImageRefusedError, type SignatureVerdict } from '../pulling/image-policy.ts';
import { retryPauseMs } from '../pulling/retry-pause.ts';
import type { ContentSource, PullPath, StoreRuntime } from '../source.ts';
import { Shares } from './shares.ts';

/** What is known of a source's catalog. */
export interface Findings {
  /** The last content that could be read. It outlives a failure. */
  readonly catalog?: Catalog;
  /** Why the source cannot be read now. With neither field, it is still loading. */
  readonly problem?: string;
  readonly path?: PullPath;
  /** Of the image as it was last seen, if a policy covers the catalog. */
  readonly signature?: SignatureVerdict | undefined;
  /** The ConfigMap that was read. */
  readonly configMap?: Required<ObjectName> & Pick<Metadata, 'uid' | 'resourceVersion'>;
  /** The CLI stored the catalog as chunks, with every bundle whole inside it. */
  readonly isHandOver?: boolean;
  /** The annotation that would tie the owner to the chunks that were read. */
  readonly missingPin?: Record<string, string>;
}

/** What it takes to keep one source's content current. */
export interface Follower {
  readonly runtime: StoreRuntime;
  readonly shares: Shares;
  /** As it was when following began. A change that matters starts another follower. */
  readonly source: ContentSource;
  /** Aborts when the follower is to stop. */
  readonly signal: AbortSignal;
  /** The owner as it is now. */
  owner(): KubeObject;
  readonly owners: Pick<Informer<KubeObject>, 'onChange'>;
  state(): Findings;
  /** The catalog that the next one replaces, if that is still in memory. */
  readonly previous: () => Catalog | undefined;
  /** Changes the given fields. The store closes each catalog once it is no longer in use. */
  publish(findings: Findings): void;
}

/** What a failure shows of a source. */
export function findingsOf(error: unknown): Findings {
  const { message: problem } = error as Error;
  return error instanceof ImageRefusedError ? { problem, signature: error.verdict } : { problem };
}

const LONG_WAIT_MS = 30_000;

/** Runs a load within its namespace's share, and says so if its turn is long in coming. */
export async function loadInTurn<T extends Findings>(
  follower: Follower,
  load: (options: LoadOptions) => Promise<T>,
): Promise<T> {
  const { shares, source, signal } = follower;
  const problem =
    `It waits for other catalogs of namespace ${source.namespace}, of which only a few load at once. ` +
    'Correct or delete those that never finish loading.';
  const timer = setTimeout(() => {
    if (!follower.state().problem) follower.publish({ problem });
  }, LONG_WAIT_MS);
  return shares
    .load(source.namespace, signal, (options) => {
      clearTimeout(timer);
      return load(options);
    })
    .finally(() => clearTimeout(timer));
}

/** Publishes what `load` finds. Until it succeeds, each failure is published and tried again. */
export async function loadUntilDone(
  follower: Follower,
  load: (options: LoadOptions) => Promise<Findings>,
): Promise<void> {
  const { shares, signal } = follower;
  for (let failures = 0; !signal.aborted; failures++) {
    try {
      const found = await loadInTurn(follower, load);
      return follower.publish({ problem: undefined, ...found });
    } catch (error) {
      follower.publish(findingsOf(error));
      await shares.pauseAfter(error, retryPauseMs(failures, error), signal);
    }
  }
}

/** Runs one task at a time: starting another stops the one before. */
export function latestTask(follower: Follower) {
  let current = new AbortController();
  const stop = () => current.abort();
  onAbort(follower.signal, stop);
  return {
    stop,
    start(task: (follower: Follower) => Promise<void>): void {
      stop();
      if (follower.signal.aborted) return;
      current = new AbortController();
      const { signal } = current;
      // What a task finds after it was stopped is dropped.
      const publish = (findings: Findings) =>
        signal.aborted ? void findings.catalog?.close() : follower.publish(findings);
      task({ ...follower, signal, publish }).catch((error: unknown) => publish(findingsOf(error)));
    },
  };
}
