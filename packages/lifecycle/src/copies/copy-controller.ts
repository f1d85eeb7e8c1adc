import {
  isCopiedCsv,
  keyOf,
  kinds,
  type ClusterServiceVersion,
  type ObjectName,
} from '@olm-ts/api';
import {
  createPacer,
  defineFanOut,
  isSameJson,
  visitKey,
  watchChanges,
  watchSource,
  type Visit,
} from '@olm-ts/controller-kit';
import {
  copySettingsOf,
  knownCopy,
  OLM_CONFIG_NAME,
  originalKeyOf,
  planCopies,
  planCopy,
  type CopyDetail,
  type CopyPlan,
  type KnownCopy,
} from '@olm-ts/copied-csv';
import { admit, reachOf } from '@olm-ts/tenancy';
import { onAdmissionChange } from '../operator-group/admit-csv.ts';
import { isOpen, operatorSources, tenancyView } from '../operator-group/tenancy-view.ts';
import { csvCache, namespaceCache, olmConfigCache, subscriptionCache } from '../runtime/caches.ts';
import type { Context, Runtime } from '../runtime/context.ts';
import { copyCache, findCopy } from './copy-cache.ts';
import { copyDetail } from './copy-detail.ts';
import { createSlowLane } from './slow-lane.ts';
import { writeCopy } from './write-copy.ts';

const NOWHERE = new Set<string>();
/** Nobody waits for a change of detail that nobody asked for, and it touches every copy. */
const REWRITES = { atOnce: 2, writesPerSecond: 100 };

/** The writes that one visit needs, judged from the caches. */
export function plannedWrites(runtime: Runtime, visit: Visit<CopyPlan>, edited = false) {
  const { source, target, plan = { origin: source.namespace, targets: NOWHERE } } = visit;
  const name = { name: source.name, namespace: target };
  const copy = findCopy(runtime, name)?.fingerprint;
  const closed = !isOpen(runtime, target) || (!copy && isTaken(runtime, name));
  const labels = runtime.cache(namespaceCache).get({ name: target })?.metadata.labels;
  return planCopy(plan, { namespace: target, labels, closed, copy, edited });
}

/** Whether a real CSV has the name, or an install is about to give it one. */
function isTaken(runtime: Runtime, name: ObjectName): boolean {
  if (runtime.cache(csvCache).get(name)) return true;
  const subscriptions = runtime.cache(subscriptionCache).list(name.namespace);
  return subscriptions.some(({ status }) => status?.currentCSV === name.name);
}

/** Where one original has copies, and what they hold. */
export function planOf(
  runtime: Runtime,
  csv: ClusterServiceVersion,
  detail: CopyDetail,
  previous?: CopyPlan,
) {
  const { client, settings, signal } = runtime;
  const admission = admit(csv, csv.metadata.namespace, tenancyView(runtime));
  const member = { ...csv, metadata: { ...csv.metadata, annotations: admission.annotations } };
  return planCopies(member, {
    reach: reachOf(csv, admission),
    config: runtime.cache(olmConfigCache).get({ name: OLM_CONFIG_NAME }),
    detail,
    protectedNamespaces: settings.protectedNamespaces,
    previous,
    // The cache lacks only the icon and the description, as a `Minimal` copy does.
    wholeSpec: async () =>
      detail === 'Minimal'
        ? csv.spec
        : (await client.get(kinds.ClusterServiceVersion, csv.metadata, { signal }))?.spec,
    now: () => new Date(),
  });
}

/** Keeps one current copy of each operator's CSV in each namespace that it serves. */
export const copies = defineFanOut<CopyPlan, Context>({
  name: 'copies',
  concurrency: 24,
  setUp(context, fanOut) {
    const csvs = context.cache(csvCache);
    const known = context.cache(copyCache);
    const pace = createPacer(context.settings.copyWritesPerSecond, context.signal);
    const detail = copyDetail(context);
    const rewrites = createSlowLane(REWRITES.atOnce, (key) => fanOut.revisit(key));
    const paceRewrites = createPacer(REWRITES.writesPerSecond, context.signal);
    const writing = new Set<string>();
    const edited = new Set<string>();

    /** Any original of that name may want a place that has become free. */
    function offer({ name, namespace }: ObjectName) {
      const others = csvs
        .byIndex('name', name)
        .filter((csv) => csv.metadata.namespace !== namespace);
      return others.map(({ metadata }) => visitKey(keyOf(metadata), namespace));
    }

    function onCopyChange(current?: KnownCopy, previous?: KnownCopy) {
      const copy = current ?? previous;
      if (!copy) return;
      const key = keyOf(copy.metadata);
      if (!current) {
        edited.delete(key);
        return offer(copy.metadata);
      }
      if (writing.has(key)) return;
      if (previous && current.fingerprint.status !== previous.fingerprint.status) edited.add(key);
      return visitKey(originalKeyOf(current), current.metadata.namespace);
    }

    async function update(visit: Visit<CopyPlan>, turn: string) {
      const name = { name: visit.source.name, namespace: visit.target };
      const key = keyOf(name);
      const planned = plannedWrites(context, visit, edited.has(key));
      const { length } = planned;
      if (length === 0) return;
      const changesDetail =
        planned.includes('update') &&
        findCopy(context, name)?.fingerprint.detail !== visit.plan?.wanted?.detail;
      if (changesDetail && detail.current().reason !== 'Configured') {
        if (!rewrites.enter(turn)) return;
        await paceRewrites(length);
      }
      await context.yieldToInstalls(length);
      await pace(length);
      // The namespace may have changed during the wait.
      const writes = plannedWrites(context, visit, edited.has(key));
      if (writes.length === 0) return;

      // Answering the events of our own writes could loop, if admission changes each of them.
      writing.add(key);
      try {
        const written = await writeCopy(context, writes, name, visit.plan);
        if (writes.includes('status')) edited.delete(key);
        const seen = findCopy(context, name);
        if (!seen || seen.metadata.resourceVersion === written) return;
        edited.add(key);
        fanOut.revisit(visitKey(originalKeyOf(seen), visit.target));
      } finally {
        writing.delete(key);
      }
    }

    return {
      ...operatorSources<CopyPlan>(context, (csv, previous) =>
        planOf(context, csv, detail.current().detail, previous),
      ),
      watches: [
        onAdmissionChange,
        watchSource(detail, () => csvs.list()),
        watchChanges(olmConfigCache, (current, previous) => {
          if ((current ?? previous)?.metadata.name !== OLM_CONFIG_NAME) return;
          return !isSameJson(copySettingsOf(current), copySettingsOf(previous)) && csvs.list();
        }),
      ],
      visitOn: [
        watchChanges(copyCache, onCopyChange),
        watchChanges(namespaceCache, (current, previous) => {
          const config = context.cache(olmConfigCache).get({ name: OLM_CONFIG_NAME });
          if (!current || !previous || !copySettingsOf(config).selector) return;
          if (isSameJson(current.metadata.labels, previous.metadata.labels)) return;
          return csvs
            .list()
            .map(({ metadata }) => visitKey(keyOf(metadata), current.metadata.name));
        }),
        watchChanges(csvCache, (current, previous) =>
          current
            ? isCopiedCsv(current) && onCopyChange(knownCopy(current))
            : previous && offer(previous.metadata),
        ),
        watchChanges(subscriptionCache, (current, previous) => {
          const name = previous?.status?.currentCSV;
          return (
            !!name && name !== current?.status?.currentCSV && offer({ ...previous.metadata, name })
          );
        }),
      ],
      holders: (key) =>
        known.byIndex('original', key).map(({ metadata }) => metadata.namespace ?? ''),
      visit(visit) {
        const turn = visitKey(keyOf(visit.source), visit.target);
        return update(visit, turn).finally(() => rewrites.leave(turn));
      },
    };
  },
});
