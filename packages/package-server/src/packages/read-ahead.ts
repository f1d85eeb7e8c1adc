import { pause } from '@olm-ts/kube';
import type { Catalogs, PackageIndex } from './package-index.ts';

const LOOK_EVERY_MS = 500;
/** A process that was busier than this since the last look has better things to do. */
const IDLE_UTILIZATION = 0.1;

/** Reads descriptions while the process is idle, so that the first list need not wait for them. */
export async function readAhead(
  index: PackageIndex,
  catalogs: Catalogs,
  signal: AbortSignal,
): Promise<void> {
  const done = new WeakSet<object>();
  while (!signal.aborted) {
    const before = performance.eventLoopUtilization();
    await pause(LOOK_EVERY_MS, signal);
    if (performance.eventLoopUtilization(before).utilization > IDLE_UTILIZATION) continue;
    for (const { catalog } of catalogs.list()) {
      // Neither a tenant's share nor a remote server is spent on what nobody has asked for.
      if (!catalog?.documents || catalog.meter || done.has(catalog)) continue;
      done.add(catalog);
      await index.prepare(catalog, signal);
    }
  }
}
