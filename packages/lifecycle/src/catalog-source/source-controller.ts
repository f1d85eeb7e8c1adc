import {
  keyOf,
  kinds,
  MANAGED_SELECTOR,
  ownerReferenceTo,
  parseKey,
  type CatalogSource,
  type KubeObject,
} from '@olm-ts/api';
import { describeProblem } from '@olm-ts/catalog';
import { isOwnedBySource } from '@olm-ts/content-store';
import { defineCache, writeStatus } from '@olm-ts/controller-kit';
import { isConflict } from '@olm-ts/kube';
import {
  catalogSourceStatus,
  expandImageTemplate,
  imageTemplateOf,
  pollingOf,
  type SourceObservation,
} from '@olm-ts/v0-rules';
import {
  catalogSourceCache,
  namespaceCache,
  serviceAccountCache,
  serviceCache,
} from '../runtime/caches.ts';
import type { Context, Controller } from '../runtime/context.ts';
import { removeCatalogPod, runCatalogPod } from './catalog-pods.ts';
import type { SourceState } from './catalogs/follower.ts';
import { catalogPodCache } from './pods.ts';

const policyCache = defineCache(kinds.NetworkPolicy, {
  labelSelector: MANAGED_SELECTOR,
  metadataOnly: true,
});

async function templateOf({ client, signal }: Context, source: CatalogSource) {
  const template = imageTemplateOf(source);
  if (!template) return undefined;
  return expandImageTemplate(template, (await client.serverVersion({ signal })).gitVersion);
}

/** As in OLM v0, a legacy catalog's ConfigMap goes when its CatalogSource does. */
async function ownConfigMap(
  { client, signal }: Context,
  { source, configMap, isHandOver }: SourceState,
) {
  if (!configMap || isHandOver) return false;
  const live = await client.get(kinds.ConfigMap, configMap, { metadataOnly: true, signal });
  if (!live || isOwnedBySource(live, source)) return false;
  const { ownerReferences = [], resourceVersion } = live.metadata;
  const metadata = {
    resourceVersion,
    ownerReferences: [...ownerReferences, ownerReferenceTo(source)],
  };
  await client.patch(kinds.ConfigMap, configMap, { metadata }, { signal });
  return true;
}

/** Chunks that came with no checksum are trusted as first read, and never with other content. */
async function pinChunks({ client, signal }: Context, { source, missingPin = {} }: SourceState) {
  const { annotations = {}, resourceVersion } = source.metadata;
  const isPinned = Object.entries(missingPin).every(
    ([key, pin]) => annotations[key]?.split('=')[0] === pin.split('=')[0],
  );
  if (isPinned) return false;
  const metadata = { resourceVersion, annotations: missingPin };
  await client.patch(kinds.CatalogSource, source.metadata, { metadata }, { signal });
  return true;
}

function observationOf({ catalog, problem, path, configMap }: SourceState): SourceObservation {
  const content = catalog && {
    digest: catalog.digest,
    problems: catalog.problems.map(describeProblem),
  };
  return { content, problem, path, configMap };
}

/** Runs a pod for each catalog that needs one, and reports on what the catalog store has read. */
export const catalogSourceController: Controller = {
  name: 'catalog-source',
  concurrency: 4,
  setUp(context, enqueue) {
    const { client, signal, settings } = context;
    const lastChecks = new Map<string, number>();
    const namespaces = context.cache(namespaceCache);
    const isGoing = ({ metadata }: CatalogSource) =>
      metadata.deletionTimestamp ??
      namespaces.get({ name: metadata.namespace })?.metadata.deletionTimestamp;

    function enqueueOwner(current: KubeObject | undefined, previous: KubeObject | undefined) {
      const { namespace, ownerReferences = [] } = (current ?? previous)?.metadata ?? {};
      for (const { kind, name } of ownerReferences) {
        if (kind === kinds.CatalogSource.kind) enqueue(keyOf({ name, namespace }));
      }
    }
    context.catalogs.onChange((name) => enqueue(keyOf(name)));
    context
      .cache(catalogSourceCache)
      .onChange((source) => source && enqueue(keyOf(source.metadata)));
    context.cache(catalogPodCache).onChange(enqueueOwner);
    context.cache(serviceCache).onChange(enqueueOwner);
    if (!settings.only) context.cache(policyCache).onChange(enqueueOwner);
    context
      .cache(serviceAccountCache)
      .onChange((current, previous) => current ?? enqueueOwner(current, previous));

    return async (key) => {
      const state: SourceState | undefined = context.catalogs.get(parseKey(key));
      if (!state || isGoing(state.source)) return void lastChecks.delete(key);
      const { source, path, catalog } = state;
      const { image } = source.spec;

      const template = await templateOf(context, source);
      if (template?.unresolved.length === 0 && template.image !== image) {
        const patch = { spec: { image: template.image } };
        return void (await client.patch(kinds.CatalogSource, source.metadata, patch, { signal }));
      }
      // The change to the ConfigMap brings this key back, with a newer version to report.
      if (!settings.only && (await ownConfigMap(context, state))) return;
      if (await pinChunks(context, state)) return;

      const report = async (more: SourceObservation, live = source) => {
        const observed = { ...observationOf(state), template, ...more };
        const status = catalogSourceStatus(source, observed, new Date());
        if (status) await writeStatus(context, live, status);
      };
      if (path?.way !== 'node' || !image) {
        await report({});
        // Until a pull has worked, it is not known that the pod can be spared.
        if (catalog || !image) await removeCatalogPod(context, source);
        return;
      }

      const outcome = await runCatalogPod(context, source, image, lastChecks.get(key)).catch(
        async (error: Error) => {
          if (!isConflict(error))
            await report({ problem: `Cannot run the catalog's pod: ${error.message}` });
          throw error;
        },
      );
      lastChecks.set(key, outcome.checkedAt);
      await report({ polled: outcome.polled }, outcome.source);
      const { intervalMs } = pollingOf(source);
      return intervalMs
        ? { requeueAfterMs: outcome.checkedAt + intervalMs - Date.now() }
        : undefined;
    };
  },
};
