import type { CatalogSource } from '@olm-ts/api';
import type { LoadOptions } from '@olm-ts/catalog';
import { onAbort } from '@olm-ts/kube';
import type { SourceObservation } from '@olm-ts/v0-rules';
import type { CatalogState } from '../../runtime/content.ts';
import type { Runtime } from '../../runtime/context.ts';
import { retryPauseMs } from '../retry-pause.ts';
import type { Shares } from './shares.ts';

/** What the store knows of a source beyond what resolution needs. */
export interface SourceState extends CatalogState, Pick<SourceObservation, 'path' | 'configMap'> {
  /** The CLI stored the catalog as chunks, with every bundle whole inside it. */
  readonly isHandOver?: boolean;
  /** The annotation that would tie the CatalogSource to the chunks that were read. */
  readonly missingPin?: Record<string, string>;
}

export type Findings = {
  [Key in Exclude<keyof SourceState, 'source'>]?: SourceState[Key] | undefined;
};

/** What it takes to keep one CatalogSource's content current. */
export interface Follower {
  readonly runtime: Runtime;
  readonly shares: Shares;
  /** As it was when following began. A change that matters starts another follower. */
  readonly source: CatalogSource;
  /** Aborts when the follower is to stop. */
  readonly signal: AbortSignal;
  state(): SourceState;
  /** Changes the given fields. The store closes each catalog once it is no longer in use. */
  publish(findings: Findings): void;
}

/** Publishes what `load` finds. Until it succeeds, each failure is published and tried again. */
export async function loadUntilDone(
  follower: Follower,
  load: (options: LoadOptions) => Promise<Findings>,
): Promise<void> {
  const { shares, source, signal } = follower;
  for (let failures = 0; !signal.aborted; failures++) {
    try {
      const found = await shares.load(source.metadata.namespace, signal, load);
      return follower.publish({ problem: undefined, ...found });
    } catch (error) {
      follower.publish({ problem: (error as Error).message });
      await shares.pauseAfter(error, retryPauseMs(failures, error), signal);
    }
  }
}

/** A follower that also stops when `signal` aborts, and whose later findings are then dropped. */
function narrowed(follower: Follower, signal: AbortSignal): Follower {
  return {
    ...follower,
    signal,
    publish(findings) {
      if (signal.aborted) void findings.catalog?.close();
      else follower.publish(findings);
    },
  };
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
      const scoped = narrowed(follower, current.signal);
      task(scoped).catch((error: Error) => scoped.publish({ problem: error.message }));
    },
  };
}
