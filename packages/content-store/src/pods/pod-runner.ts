import { keyOf, type KubeObject, type ObjectName } from '@olm-ts/api';
import { isConflict } from '@olm-ts/kube';
import type { ContentSource, StoreRuntime } from '../source.ts';
import { runCatalogPod } from './catalog-pods.ts';

interface PodRun {
  readonly image: string;
  /** When the registry was last asked, as far as the owner's status tells. */
  readonly polledAt?: number;
  /** Writes the status. `owner` is as it is now, since sealing a pod changes it. */
  readonly report: (
    news: { readonly problem?: string; readonly polled?: boolean },
    owner: KubeObject,
  ) => Promise<void>;
}

/** The part of a catalog's reconciler that runs its pod, reports on it and asks for the next poll. */
export function createPodRunner(runtime: StoreRuntime) {
  const lastChecks = new Map<string, number>();

  async function run(source: ContentSource, { image, polledAt = 0, report }: PodRun) {
    const key = keyOf(source.owner.metadata);
    const since = Math.max(lastChecks.get(key) ?? 0, polledAt);
    const { owner, polled, checkedAt } = await runCatalogPod(runtime, source, image, since).catch(
      async (error: Error) => {
        const problem = `Cannot run the catalog's pod: ${error.message}`;
        if (!isConflict(error)) await report({ problem }, source.owner);
        throw error;
      },
    );
    lastChecks.set(key, checkedAt);
    await report({ polled }, owner);
    const { pollIntervalMs } = source;
    return pollIntervalMs ? { requeueAfterMs: checkedAt + pollIntervalMs - Date.now() } : undefined;
  }

  return { run, forget: (owner: ObjectName) => void lastChecks.delete(keyOf(owner)) };
}
