import { isCopiedCsv, keyOf, type ObjectName } from '@olm-ts/api';
import { isSameJson } from '@olm-ts/controller-kit';
import { copySettingsOf, OLM_CONFIG_NAME, planCopy, type CopyWrite } from '@olm-ts/copied-csv';
import { defineFanOut } from '../operator-group/define-fan-out.ts';
import type { Visit } from '../operator-group/fan-out.ts';
import { isOpen } from '../operator-group/tenancy-view.ts';
import { csvCache, olmConfigCache, subscriptionCache } from '../runtime/caches.ts';
import type { Runtime } from '../runtime/context.ts';
import { copyCache, findCopy, knownCopy, originalKeyOf, type KnownCopy } from './copy-cache.ts';
import { describeCopies, type CopySpread } from './describe-copies.ts';
import { createPacer } from './pacer.ts';
import { writeCopy } from './write-copy.ts';

const NOWHERE = new Set<string>();

/** The writes that one visit needs, judged from the caches. */
export function plannedWrites(
  runtime: Runtime,
  { original, target, spread }: Visit<CopySpread>,
  edited = false,
): CopyWrite[] {
  const name = { name: original.name, namespace: target };
  const copy = findCopy(runtime, name)?.fingerprint;
  const closed = !isOpen(runtime, target) || (!copy && isTaken(runtime, name));
  const source = spread ?? { origin: original.namespace, targets: NOWHERE };
  return planCopy(source, { namespace: target, closed, copy, edited });
}

/** Whether a real CSV has the name, or an install is about to give it one. */
function isTaken(runtime: Runtime, name: ObjectName): boolean {
  if (runtime.cache(csvCache).get(name)) return true;
  const subscriptions = runtime.cache(subscriptionCache).list(name.namespace);
  return subscriptions.some(({ status }) => status?.currentCSV === name.name);
}

/** Keeps one current copy of each operator's CSV in each namespace that it serves. */
export const copies = defineFanOut<CopySpread>({
  name: 'copies',
  concurrency: 24,
  setUp(context, fanOut) {
    const csvs = context.cache(csvCache);
    const known = context.cache(copyCache);
    const pace = createPacer(context);
    const writing = new Set<string>();
    const edited = new Set<string>();

    /** Any original of that name may want a place that has become free. */
    function offer({ name, namespace = '' }: ObjectName) {
      for (const { metadata } of csvs.byIndex('name', name)) {
        if (metadata.namespace !== namespace) fanOut.revisit(keyOf(metadata), namespace);
      }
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
      fanOut.revisit(originalKeyOf(current), current.metadata.namespace ?? '');
    }

    known.onChange(onCopyChange);
    csvs.onChange((current, previous) => {
      if (current && isCopiedCsv(current)) onCopyChange(knownCopy(current));
      else if (previous && !current) offer(previous.metadata);
    });
    context.cache(subscriptionCache).onChange((current, previous) => {
      const name = previous?.status?.currentCSV;
      if (name && name !== current?.status?.currentCSV) offer({ ...previous.metadata, name });
    });
    context.cache(olmConfigCache).onChange((current, previous) => {
      if ((current ?? previous)?.metadata.name !== OLM_CONFIG_NAME) return;
      if (isSameJson(copySettingsOf(current), copySettingsOf(previous))) return;
      for (const { metadata } of csvs.list()) fanOut.recheck(keyOf(metadata));
    });

    async function visit(visit: Visit<CopySpread>) {
      const name = { name: visit.original.name, namespace: visit.target };
      const key = keyOf(name);
      const plan = () => plannedWrites(context, visit, edited.has(key));
      const { length } = plan();
      if (length > 0) await pace(length);
      // The namespace may have changed during the wait.
      const writes = length > 0 ? plan() : [];
      if (writes.length === 0) return;

      // Answering the events of our own writes could loop, if admission changes each of them.
      writing.add(key);
      try {
        const place = { namespace: visit.target, copy: findCopy(context, name) };
        const written = await writeCopy(context, writes, place, visit.spread);
        if (writes.includes('status')) edited.delete(key);
        const seen = findCopy(context, name);
        if (!seen || seen.metadata.resourceVersion === written) return;
        edited.add(key);
        fanOut.revisit(originalKeyOf(seen), visit.target);
      } finally {
        writing.delete(key);
      }
    }

    return {
      describe: (csv, previous) => describeCopies(context, csv, previous),
      holders: (key) =>
        known.byIndex('original', key).map(({ metadata }) => metadata.namespace ?? ''),
      visit,
    };
  },
});
