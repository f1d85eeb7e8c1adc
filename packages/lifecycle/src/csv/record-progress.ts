import type { ClusterServiceVersion, CsvStatus } from '@olm-ts/api';
import { writeStatus } from '@olm-ts/controller-kit';
import { afterTransition, worthRecording, type Transition } from '@olm-ts/v0-rules';
import { csvCache } from '../runtime/caches.ts';
import type { Runtime } from '../runtime/context.ts';

/** Records the transitions of one pass in one write, and an Event for each. */
export async function recordProgress(
  runtime: Runtime,
  csv: ClusterServiceVersion,
  path: readonly Transition[],
  fields: CsvStatus = {},
): Promise<CsvStatus> {
  const now = new Date();
  let status = csv.status ?? {};
  const moves: Transition[] = [];
  for (const transition of worthRecording(status, path)) {
    const next = afterTransition(status, transition, now);
    if (next.conditions !== status.conditions) moves.push(transition);
    status = next;
  }

  // A label that was added meanwhile is no reason to lose this pass's history to a conflict.
  const { uid, generation } = csv.metadata;
  const latest = runtime.cache(csvCache).get(csv.metadata) ?? csv;
  const unchanged = latest.metadata.uid === uid && latest.metadata.generation === generation;
  await writeStatus(runtime, unchanged ? latest : csv, { ...status, ...fields });

  for (const { phase, reason, message } of moves) {
    if (reason === 'DetectedClusterChange') continue;
    runtime.recordEvent(csv, { type: phase === 'Failed' ? 'Warning' : 'Normal', reason, message });
  }
  return status;
}
