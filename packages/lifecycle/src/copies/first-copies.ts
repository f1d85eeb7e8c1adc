import { kinds, type KubeObject } from '@olm-ts/api';
import { createPacer, watch } from '@olm-ts/controller-kit';
import { lastDetailOf, OLM_CONFIG_NAME, type CopyDetail } from '@olm-ts/copied-csv';
import { annotatedTargets } from '@olm-ts/tenancy';
import pLimit from 'p-limit';
import * as caches from '../runtime/caches.ts';
import type { Context, Controller } from '../runtime/context.ts';
import { copyCache } from './copy-cache.ts';
import { planOf, plannedWrites } from './copy-controller.ts';
import { enrolledOriginals } from './copy-detail.ts';
import { writeCopy } from './write-copy.ts';

const COPIES_AT_ONCE = 12;
const WRITES_PER_COPY = 2;

export const FIRST_COPIES_CACHES = [
  caches.csvCache,
  caches.namespaceCache,
  caches.olmConfigCache,
  caches.operatorGroupCache,
  caches.subscriptionCache,
];

const lastChangedFirst = (a: KubeObject, b: KubeObject) =>
  Number(b.metadata.resourceVersion) - Number(a.metadata.resourceVersion);

/** Creates the copies that a namespace lacks, and tells whether there were any. */
async function fill(
  context: Context,
  namespace: string,
  detail: CopyDetail,
  pace: (writes: number) => Promise<void>,
): Promise<boolean> {
  const { client, signal } = context;
  const serving = enrolledOriginals(context).filter((csv) => {
    const targets = annotatedTargets(csv);
    return !csv.metadata.deletionTimestamp && (targets === 'all' || targets.includes(namespace));
  });
  if (serving.length === 0) return false;
  const options = { namespace, metadataOnly: true, signal };
  const held = await client.list(kinds.ClusterServiceVersion, options);
  const names = new Set(held.map(({ metadata }) => metadata.name));
  const missing = serving.filter(({ metadata }) => !names.has(metadata.name));

  const created = await pLimit(COPIES_AT_ONCE).map(missing, async (csv) => {
    try {
      const plan = await planOf(context, csv, detail);
      await pace(WRITES_PER_COPY);
      const writes = plannedWrites(context, { source: csv.metadata, target: namespace, plan });
      if (!writes.includes('create')) return false;
      await writeCopy(context, writes, { name: csv.metadata.name, namespace }, plan);
      return true;
    } catch {
      // The controller of all copies comes to this one too, and retries and reports it.
      return false;
    }
  });
  return created.includes(true);
}

/**
 * Until thousands of copies have been read after a start, this serves the namespaces that came while
 * nobody led. It goes back from the newest, and stops at the first that lacks nothing.
 */
export const firstCopiesController: Controller = {
  name: 'first-copies',
  setUp(context) {
    const namespaces = context.cache(caches.namespaceCache);
    const configs = context.cache(caches.olmConfigCache);
    const isNeeded = () => !context.peek(copyCache).health.synced && !context.signal.aborted;
    const pace = createPacer(context.settings.copyWritesPerSecond, context.signal);
    return {
      reads: FIRST_COPIES_CACHES,
      watches: [
        watch(
          namespaces,
          () => 'newest',
          (current, previous) => !!current && !previous && isNeeded(),
        ),
      ],
      async reconcile() {
        for (const { metadata } of namespaces.list().sort(lastChangedFirst)) {
          const detail = lastDetailOf(configs.get({ name: OLM_CONFIG_NAME }));
          if (!detail || !isNeeded()) return;
          if (metadata.deletionTimestamp) continue;
          if (!(await fill(context, metadata.name, detail, pace))) return;
        }
      },
    };
  },
};
