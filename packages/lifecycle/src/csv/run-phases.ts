import type { ClusterServiceVersion } from '@olm-ts/api';
import { installComponents, repairComponents, type ComponentWriter } from '@olm-ts/applier';
import { writeStatus } from '@olm-ts/controller-kit';
import type { ClusterView } from '@olm-ts/installer';
import { isForbidden, OwnedByAnotherError, retryOf } from '@olm-ts/kube';
import {
  afterInstall,
  afterTransition,
  assessCsv,
  needsOnlyRepairs,
  nextTransition,
  statusAfterPass,
  type Assessment,
  type CsvInstall,
  type Transition,
} from '@olm-ts/v0-rules';
import { csvCache } from '../runtime/caches.ts';
import type { Runtime } from '../runtime/context.ts';

interface Pass {
  readonly path: readonly Transition[];
  readonly assessment: Assessment;
  /** Set when the pass must be tried again, with backoff. */
  readonly retry?: Error | undefined;
}

/** Takes a CSV as far through its phases as it can go now, writing its objects on the way. */
export async function runPhases(
  writer: ComponentWriter & { install: CsvInstall },
  view: ClusterView,
  initial: Assessment,
): Promise<Pass> {
  const path: Transition[] = [];
  let status = writer.install.csv.status ?? {};
  let assessment = initial;
  const end = (retry?: Error) => ({ path, assessment, retry });
  const take = (transition: Transition) => {
    path.push(transition);
    status = afterTransition(status, transition, assessment.now);
  };

  try {
    if (assessment.components && needsOnlyRepairs(status, assessment)) {
      await repairComponents(writer, assessment.components);
    }
    for (let installed = false; ;) {
      const next = nextTransition(status, assessment);
      if (installed && (next?.phase === 'Pending' || next?.phase === 'InstallReady')) {
        return end(new Error(`What was just installed has changed again: ${next.message}`));
      }
      if (next) take(next);
      // A failure is shown before anything is done about it.
      if (next?.phase === 'Failed' || (!next && status.phase !== 'InstallReady')) return end();
      if (next) continue;

      await installComponents(writer, view);
      installed = true;
      assessment = assessCsv(writer.install, view, new Date());
      take(afterInstall());
    }
  } catch (error) {
    // Any other error, such as a stale cache or a busy server, says nothing about the CSV.
    if (!['backoff', 'slowly'].includes(retryOf(error))) throw error;
    const cause =
      error instanceof OwnedByAnotherError
        ? 'conflict'
        : isForbidden(error)
          ? 'forbidden'
          : 'other';
    take(afterInstall({ cause, message: (error as Error).message }));
    // Quotas and admission policies are not watched, and the server learns of new rights late.
    return end(error as Error);
  }
}

/** Records the transitions of one pass in one write, and an Event for each. */
export async function recordProgress(
  runtime: Runtime,
  csv: ClusterServiceVersion,
  path: readonly Transition[],
  assessment?: Assessment,
) {
  const { status, events } = statusAfterPass(csv.status ?? {}, path, new Date(), assessment);
  // A label that was added meanwhile is no reason to lose this pass's history to a conflict.
  const { uid, generation } = csv.metadata;
  const latest = runtime.cache(csvCache).get(csv.metadata) ?? csv;
  const unchanged = latest.metadata.uid === uid && latest.metadata.generation === generation;
  await writeStatus(runtime, unchanged ? latest : csv, status);
  for (const event of events) runtime.recordEvent(csv, event);
  return status;
}
