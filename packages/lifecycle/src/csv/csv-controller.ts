import {
  CSV_FINALIZER,
  exceededLimit,
  isCopiedCsv,
  kinds,
  parseKey,
  type ClusterServiceVersion,
} from '@olm-ts/api';
import { ComponentMemory, removeDeployments } from '@olm-ts/applier';
import { changedFinalizers, watchSource } from '@olm-ts/controller-kit';
import { csvOwner, lineageOf } from '@olm-ts/installer';
import { handOver, subscriptionOf } from '@olm-ts/v0-rules';
import { admitCsv } from '../operator-group/admit-csv.ts';
import { csvCache, subscriptionCache } from '../runtime/caches.ts';
import type { Controller, Runtime } from '../runtime/context.ts';
import { isInTransit } from '../runtime/other-api.ts';
import { servesCsv } from '../runtime/scope.ts';
import { advanceCsv, keepServing } from './advance-csv.ts';
import { COMPONENT_CACHES } from './caches.ts';
import { clearUpAfter, goneOwners, lateWrites, retireCsv } from './cleanup.ts';
import { createClusterReader } from './cluster-reader.ts';
import { recordProgress } from './run-phases.ts';
import { csvWatches, type Waiting } from './watches.ts';

/** The key under which the controller looks for what CSVs left while it was away. */
const AT_START = '*';

/** Runs each ClusterServiceVersion: installs it, keeps it healthy, and clears up after it. */
export const csvController: Controller = {
  name: 'csv',
  concurrency: 8,
  setUp(runtime, enqueue) {
    const { collectsGarbage } = runtime.scope;
    const waiting: Waiting = new Map();
    /** The CSVs that were deleted because an upgrade replaced them. */
    const replaced = new Set<string>();
    const inTransit = new Set<string>();
    const memories = new Map<string, ComponentMemory>();
    const { requests, components } = csvWatches(runtime, waiting);
    const reader = createClusterReader(runtime, (cache) => components(cache)(runtime, enqueue));
    if (collectsGarbage) enqueue(AT_START);

    async function reconcile(key: string) {
      if (key === AT_START) return enqueue(await goneOwners(runtime));
      if (isInTransit(runtime.otherApi, parseKey(key))) return void inTransit.add(key);
      inTransit.delete(key);
      const cached = runtime.cache(csvCache).get(parseKey(key));
      if (!cached) {
        waiting.delete(key);
        memories.delete(key);
        const isReplaced = replaced.delete(key);
        return collectsGarbage ? clearUpAfter(runtime, parseKey(key), isReplaced) : undefined;
      }
      if (isCopiedCsv(cached) || !servesCsv(runtime, cached)) return;
      if (cached.metadata.deletionTimestamp || cached.status?.phase === 'Deleting') {
        const isReplaced = cached.status?.phase === 'Deleting';
        if (isReplaced) replaced.add(key);
        return retireCsv(runtime, cached, isReplaced);
      }

      const admission = await admitCsv(cached, runtime);
      const csv = await enrol(runtime, cached, admission.annotations);
      if (admission.ok) {
        const memory = memories.get(key) ?? new ComponentMemory();
        memories.set(key, memory);
        const advance = isOverLimits(runtime, csv) ? keepServing : advanceCsv;
        return advance({ runtime, reader, waiting, memory }, csv, admission.group);
      }

      if (admission.removeDeployments)
        await removeDeployments(runtime, csvOwner(csv), reader.cached);
      const message = `${admission.message}. ${admission.remedy}`;
      const failure = { phase: 'Failed', reason: admission.reason, message } as const;
      // Its successor may fit the group that it does not.
      const lineage = lineageOf(csv, runtime.cache(csvCache).list(csv.metadata.namespace));
      await recordProgress(runtime, csv, [handOver(csv.status ?? {}, lineage) ?? failure]);
    }

    const watches = [
      ...requests,
      components(COMPONENT_CACHES),
      collectsGarbage && lateWrites,
      watchSource(runtime.otherApi, () => [...inTransit]),
    ];
    return { watches, reconcile };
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
  { client, scope, signal }: Runtime,
  csv: ClusterServiceVersion,
  wanted: Record<string, string>,
): Promise<ClusterServiceVersion> {
  const { resourceVersion, annotations: had = {} } = csv.metadata;
  const changed = Object.keys({ ...had, ...wanted }).filter((name) => had[name] !== wanted[name]);
  const finalizers = scope.holdsFinalizers && changedFinalizers(csv, CSV_FINALIZER, true);
  if (changed.length === 0 && !finalizers) return csv;

  const metadata = {
    resourceVersion,
    annotations: Object.fromEntries(changed.map((name) => [name, wanted[name] ?? null])),
    ...(finalizers && { finalizers }),
  };
  return client.patch(kinds.ClusterServiceVersion, csv.metadata, { metadata }, { signal });
}
