import { kinds, labelledOwner, V1_LABELS, v1Kinds, type KubeObject } from '@olm-ts/api';
import { watch, watchChanges, watchSource, writeStatus } from '@olm-ts/controller-kit';
import type { Controller, Watchable } from '@olm-ts/controller-kit';
import { backoffMs } from '@olm-ts/kube';
import * as shared from '@olm-ts/lifecycle/shared';
import { askedConversion, extensionStatus } from '@olm-ts/v1-rules';
import { clusterCatalogCache, extensionCache } from '../caches.ts';
import type { Context } from '../context.ts';
import { convertExtension, isConverting } from '../conversion/convert.ts';
import { createContent, UNPACKING } from './content.ts';
import { recordOf, type ExtensionContext } from './context.ts';
import { createObjectWatcher } from './object-watcher.ts';
import { advanceExtension } from './reconcile.ts';
import { removeExtension } from './removal.ts';
import type { Known } from './upkeep.ts';

/** A pull that is over by then is not worth a status of its own. */
const QUIET_UNPACK_MS = 5000;
/** The bundle store drops a bundle that is not asked for within 30 s. */
const RETRY_MS = { first: 500, longest: 20_000 };
/** A check that reads many custom resources is followed by a longer pause. */
const REST_FACTOR = 9;

/** The key is an extension's name. */
export const extensionController: Controller<Context> = {
  name: 'cluster-extension',
  concurrency: 8,
  ignoresNamespaces: true,
  setUp(base, enqueue) {
    const extensions = base.cache(extensionCache);
    const knowledge = new Map<string, Known>();
    /** The extensions that have met a setback: how often in a row, and since when for that reason. */
    const stuck = new Map<string, { count: number; reason: string; since: number }>();

    const ownersOf = (kind: string, { metadata }: KubeObject) => [
      metadata.labels?.[V1_LABELS.ownerName],
      labelledOwner(metadata, v1Kinds.ClusterExtension.kind)?.name,
      base.records.byIndex('object', `${kind} ${metadata.name}`).map((each) => each.extension),
    ];
    const watchObjects = (cache: Watchable) =>
      watch(cache, (object: KubeObject) => ownersOf(cache.type.kind, object));
    const context: ExtensionContext = {
      ...base,
      content: createContent(base),
      objects: createObjectWatcher(base, (cache) => watchObjects(cache)(base, enqueue)),
      reader: shared.createClusterReader(base, (cache) =>
        watch(cache, () => extensions.list())(base, enqueue),
      ),
    };

    async function reconcile(name: string) {
      if (context.upstream.isRunning()) return;
      const cached = extensions.get({ name });
      const record = recordOf(context, name);
      const isAnother =
        record &&
        (record.namespace !== cached?.spec.namespace ||
          record.package !== cached.spec.source.catalog?.packageName);
      const converts = cached && !isAnother && isConverting(context, cached, record);
      if (!cached || (cached.metadata.deletionTimestamp && !converts) || isAnother) {
        for (const memory of [knowledge, stuck]) memory.delete(name);
        context.content.forget(name);
        const isLeaving = cached?.metadata.deletionTimestamp !== undefined;
        return removeExtension(context, name, isLeaving ? cached : undefined);
      }

      const start = Date.now();
      const pass = await (converts ? convertExtension : advanceExtension)(
        context,
        cached,
        knowledge,
      );
      if (!pass) return;
      const { extension, facts, waits } = pass;
      const { setback, upkeep, target } = facts;
      let isQuiet = !setback && !upkeep;
      if (setback) {
        const before = stuck.get(name);
        const since = before?.reason === setback.reason ? before.since : start;
        const count = before?.count ?? 0;
        stuck.set(name, { count: count + 1, reason: setback.reason, since });
        isQuiet = setback.reason === UNPACKING && Date.now() - since < QUIET_UNPACK_MS;
        // All that resolution depends on is watched.
        const isWatched = 'setback' in target && setback === target.setback;
        const restMs = Math.min((Date.now() - start) * REST_FACTOR, RETRY_MS.longest);
        if (setback.progress === 'Retrying' && !isWatched)
          waits.push(Math.max(backoffMs(count, RETRY_MS.first, RETRY_MS.longest), restMs));
      } else stuck.delete(name);

      if (!isQuiet)
        await writeStatus(context, extension, extensionStatus(extension, facts, new Date()));
      return waits.length > 0 ? { requeueAfterMs: Math.max(Math.min(...waits), 1) } : undefined;
    }

    const waitingFor = (...reasons: string[]) =>
      [...stuck].flatMap(([name, { reason }]) => (reasons.includes(reason) ? name : []));
    const needOthers = () => waitingFor('MissingDependency', 'MissingApi', 'OwnerConflict');
    const withSkipped = () =>
      [...knowledge].flatMap(([name, { skipped }]) => (skipped.size > 0 ? name : []));
    const installedIn = (namespace: string | undefined) =>
      extensions.list().filter(({ spec }) => !namespace || spec.namespace === namespace);
    const { kind } = kinds.CustomResourceDefinition;
    return {
      for: extensionCache,
      watches: [
        ...shared.COMPONENT_CACHES.map(watchObjects),
        watch(base.records, ({ extension }) => [extension, needOthers()]),
        watch(shared.crdCache, (crd) => [ownersOf(kind, crd), needOthers(), withSkipped()]),
        watchChanges(shared.csvCache, needOthers),
        watch(
          [shared.csvCache, shared.subscriptionCache, shared.operatorGroupCache],
          ({ metadata }) => installedIn(metadata.namespace).filter(askedConversion),
        ),
        watchChanges(shared.namespaceCache, (namespace) => [
          waitingFor('NamespaceNotFound'),
          namespace?.metadata.deletionTimestamp && installedIn(namespace.metadata.name),
        ]),
        watchChanges(clusterCatalogCache, () => extensions.list()),
        watchSource(context.catalogs, () => extensions.list()),
        ...shared.watchPolicies(base, installedIn),
        watchSource(context.content, (name) => name),
        watchSource(context.upstream, () => extensions.list()),
      ],
      reads: [shared.installPlanCache],
      reconcile,
    };
  },
};
