import { keyOf, kinds, parseKey, type Event } from '@olm-ts/api';
import { defineCache, watch } from '@olm-ts/controller-kit';
import { copySettingsOf, NOTICE_REASON, OLM_CONFIG_NAME, planNotice } from '@olm-ts/copied-csv';
import { isOpen } from '../operator-group/tenancy-view.ts';
import { csvCache, olmConfigCache } from '../runtime/caches.ts';
import type { Controller } from '../runtime/context.ts';

function subjectOf({ metadata, involvedObject }: Event): string {
  return keyOf({ namespace: metadata.namespace, name: involvedObject.name ?? '' });
}

const noticeCache = defineCache(kinds.Event, {
  fieldSelector: `reason=${NOTICE_REASON},involvedObject.kind=${kinds.ClusterServiceVersion.kind}`,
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
      const existing = cache(noticeCache).byIndex('csv', key);
      const { stale, missing } = planNotice(csv, existing, disabled);
      for (const { metadata } of stale) await client.delete(kinds.Event, metadata, { signal });
      if (!csv || !missing) return;
      const { message } = missing;
      const event = context.eventOn(csv, { type: 'Warning', reason: NOTICE_REASON, message });
      const metadata = { namespace, name: missing.name };
      await client.create({ ...event, metadata }, { signal });
    },
  }),
};
