import { isCopiedCsv, keyOf, kinds, parseKey, type Event } from '@olm-ts/api';
import { defineCache, watch } from '@olm-ts/controller-kit';
import { copySettingsOf, OLM_CONFIG_NAME } from '@olm-ts/copied-csv';
import { boundedName } from '@olm-ts/naming';
import { annotatedTargets } from '@olm-ts/tenancy';
import { isOpen } from '../operator-group/tenancy-view.ts';
import { csvCache, olmConfigCache } from '../runtime/caches.ts';
import type { Controller } from '../runtime/context.ts';

const REASON = 'DisabledCopiedCSVs';

function subjectOf({ metadata, involvedObject }: Event): string {
  return keyOf({ namespace: metadata.namespace, name: involvedObject.name ?? '' });
}

const noticeCache = defineCache(kinds.Event, {
  fieldSelector: `reason=${REASON},involvedObject.kind=${kinds.ClusterServiceVersion.kind}`,
  indexes: { csv: (event) => [subjectOf(event)] },
});

/** Keeps one Warning Event on each global operator for as long as copies are disabled. */
export const noticeController: Controller = {
  name: 'disabled-copies-events',
  setUp: (context) => ({
    for: csvCache,
    watches: [
      watch(noticeCache, subjectOf),
      watch(
        olmConfigCache,
        () => context.cache(csvCache).list(),
        (current, previous) =>
          copySettingsOf(current).disabled !== copySettingsOf(previous).disabled,
      ),
    ],
    async reconcile(key) {
      const { cache, client, signal } = context;
      const { namespace, name } = parseKey(key);
      if (!isOpen(context, namespace)) return;
      const csv = cache(csvCache).get({ namespace, name });
      const { disabled } = copySettingsOf(cache(olmConfigCache).get({ name: OLM_CONFIG_NAME }));
      const isDue = disabled && !!csv && !isCopiedCsv(csv) && annotatedTargets(csv) === 'all';

      const existing = cache(noticeCache).byIndex('csv', key);
      const kept = isDue && existing.find((each) => each.involvedObject.uid === csv.metadata.uid);
      for (const notice of existing) {
        if (notice !== kept) await client.delete(kinds.Event, notice.metadata, { signal });
      }
      if (!isDue || kept) return;
      const message = `CSV copying disabled for ${key}`;
      const event = context.eventOn(csv, { type: 'Warning', reason: REASON, message });
      const metadata = { namespace, name: boundedName([name, 'copying-disabled']) };
      await client.create({ ...event, metadata }, { signal });
    },
  }),
};
