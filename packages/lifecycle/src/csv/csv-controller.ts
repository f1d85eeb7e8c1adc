import {
  CSV_FINALIZER,
  exceededLimit,
  isCopiedCsv,
  kinds,
  parseKey,
  type ClusterServiceVersion,
} from '@olm-ts/api';
import { WHILE_OVER_SHARE } from '@olm-ts/controller-kit';
import { lineageOf } from '@olm-ts/installer';
import { handOver, subscriptionOf } from '@olm-ts/v0-rules';
import { admitCsv } from '../operator-group/admit-csv.ts';
import { csvCache, subscriptionCache } from '../runtime/caches.ts';
import type { Controller, Runtime } from '../runtime/context.ts';
import { servesCsv } from '../runtime/scope.ts';
import { advanceCsv } from './advance-csv.ts';
import { clearUpAfter, removeDeployments, retireCsv } from './cleanup.ts';
import { createClusterReader } from './cluster-reader.ts';
import { CsvMemory } from './csv-memory.ts';
import { goneOwners, onLateWrite } from './labelled-owners.ts';
import { recordProgress } from './record-progress.ts';
import { watchForCsvs } from './triggers.ts';

/** The key under which the controller looks for what CSVs left while it was away. */
const AT_START = '*';

/** Runs each ClusterServiceVersion: installs it, keeps it healthy, and clears up after it. */
export const csvController: Controller = {
  name: 'csv',
  concurrency: 8,
  setUp(runtime, enqueue) {
    const triggers = watchForCsvs(runtime, enqueue);
    const reader = createClusterReader(runtime, triggers);
    const { watchful } = triggers;
    const memories = new Map<string, CsvMemory>();
    if (!runtime.settings.only) {
      onLateWrite(runtime, enqueue);
      enqueue(AT_START);
    }

    return async (key) => {
      if (key === AT_START) return (await goneOwners(runtime)).forEach(enqueue);
      const cached = runtime.cache(csvCache).get(parseKey(key));
      if (!cached) {
        watchful.delete(key);
        memories.delete(key);
        if (runtime.settings.only) return;
        return clearUpAfter(runtime, parseKey(key));
      }
      if (isCopiedCsv(cached) || !servesCsv(runtime, cached)) return;
      if (cached.metadata.deletionTimestamp || cached.status?.phase === 'Deleting') {
        return retireCsv(runtime, cached);
      }

      const admission = await admitCsv(cached, runtime);
      const csv = await enrol(runtime, cached, admission.annotations);
      if (admission.ok) {
        if (isOverLimits(runtime, csv)) return WHILE_OVER_SHARE;
        const memory = memories.get(key) ?? new CsvMemory();
        memories.set(key, memory);
        return advanceCsv({ runtime, reader, watchful, memory }, csv, admission.group);
      }

      if (admission.removeDeployments) await removeDeployments(runtime, csv, reader.cached);
      const message = `${admission.message}. ${admission.remedy}`;
      const failure = { phase: 'Failed', reason: admission.reason, message } as const;
      // Its successor may fit the group that it does not.
      const lineage = lineageOf(csv, runtime.cache(csvCache).list(csv.metadata.namespace));
      await recordProgress(runtime, csv, [handOver(csv.status ?? {}, lineage) ?? failure]);
    };
  },
};

/** What runs is left as it is, rather than rebuilt from a part of what was asked for. */
function isOverLimits(runtime: Runtime, csv: ClusterServiceVersion): boolean {
  const { namespace } = csv.metadata;
  const subscription = subscriptionOf(csv, runtime.cache(subscriptionCache).list(namespace));
  return Boolean(
    runtime.shares.excessIn(namespace) ?? (subscription && exceededLimit(subscription)),
  );
}

/** Gives a CSV its group's annotations and the finalizer, unless it has them. */
async function enrol(
  { client, settings, signal }: Runtime,
  csv: ClusterServiceVersion,
  wanted: Record<string, string>,
): Promise<ClusterServiceVersion> {
  const { resourceVersion, annotations: had = {}, finalizers = [] } = csv.metadata;
  const changed = Object.keys({ ...had, ...wanted }).filter((name) => had[name] !== wanted[name]);
  const unheld = !settings.only && !finalizers.includes(CSV_FINALIZER);
  if (changed.length === 0 && !unheld) return csv;

  const metadata = {
    resourceVersion,
    annotations: Object.fromEntries(changed.map((name) => [name, wanted[name] ?? null])),
    ...(unheld && { finalizers: [...finalizers, CSV_FINALIZER] }),
  };
  return client.patch(kinds.ClusterServiceVersion, csv.metadata, { metadata }, { signal });
}
