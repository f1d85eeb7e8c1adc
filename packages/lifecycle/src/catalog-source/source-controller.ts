import {
  kinds,
  MANAGED_SELECTOR,
  ownerReferenceTo,
  parseKey,
  type CatalogSource,
} from '@olm-ts/api';
import { describeProblem } from '@olm-ts/catalog';
import {
  catalogPodCache,
  catalogServiceName,
  createPodRunner,
  removeCatalogPod,
} from '@olm-ts/content-store';
import { GRPC_PORT } from '@olm-ts/content-store/pod-layout';
import { defineCache, ownersOf, watch, watchSource, writeStatus } from '@olm-ts/controller-kit';
import {
  catalogSourceStatus,
  expandImageTemplate,
  imageTemplateOf,
  type SourceObservation,
} from '@olm-ts/v0-rules';
import {
  catalogSourceCache,
  namespaceCache,
  serviceAccountCache,
  serviceCache,
} from '../runtime/caches.ts';
import type { CatalogState, Context, Controller } from '../runtime/context.ts';
import { sourceOf, storeRuntimeOf } from './stores.ts';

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
  { source, configMap, isHandOver }: CatalogState,
) {
  if (!configMap || isHandOver) return false;
  const live = await client.get(kinds.ConfigMap, configMap, { metadataOnly: true, signal });
  if (!live) return false;
  const { ownerReferences = [], resourceVersion } = live.metadata;
  if (ownerReferences.some(({ uid }) => uid === source.metadata.uid)) return false;
  const metadata = {
    resourceVersion,
    ownerReferences: [...ownerReferences, ownerReferenceTo(source)],
  };
  await client.patch(kinds.ConfigMap, configMap, { metadata }, { signal });
  return true;
}

/** Chunks that came with no checksum are trusted as first read, and never with other content. */
async function pinChunks({ client, signal }: Context, { source, missingPin = {} }: CatalogState) {
  const { annotations = {}, resourceVersion } = source.metadata;
  const isPinned = Object.entries(missingPin).every(
    ([key, pin]) => annotations[key]?.split('=')[0] === pin.split('=')[0],
  );
  if (isPinned) return false;
  const metadata = { resourceVersion, annotations: missingPin };
  await client.patch(kinds.CatalogSource, source.metadata, { metadata }, { signal });
  return true;
}

/** Runs a pod for each catalog that needs one, and reports on what the catalog store has read. */
export const catalogSourceController: Controller = {
  name: 'catalog-source',
  concurrency: 4,
  setUp(context) {
    const { client, signal, scope } = context;
    const runtime = storeRuntimeOf(context);
    const pods = createPodRunner(runtime);
    const namespaces = context.cache(namespaceCache);
    const isGoing = ({ metadata }: CatalogSource) =>
      metadata.deletionTimestamp ??
      namespaces.get({ name: metadata.namespace })?.metadata.deletionTimestamp;

    async function reconcile(key: string) {
      const state = context.catalogs.get(parseKey(key));
      if (!state || isGoing(state.source)) return pods.forget(parseKey(key));
      const { source, catalog, problem, path, configMap, signature } = state;
      const { image } = source.spec;
      const template = await templateOf(context, source);
      if (template?.unresolved.length === 0 && template.image !== image) {
        const patch = { spec: { image: template.image } };
        return void (await client.patch(kinds.CatalogSource, source.metadata, patch, { signal }));
      }
      // The change to the ConfigMap brings this key back, with a newer version to report.
      if (scope.collectsGarbage && (await ownConfigMap(context, state))) return;
      if (await pinChunks(context, state)) return;

      const content = sourceOf(source);
      const observed: SourceObservation = {
        content: catalog && {
          digest: catalog.digest,
          problems: catalog.problems.map(describeProblem),
        },
        service: { name: catalogServiceName(content), port: GRPC_PORT },
        problem,
        path,
        signature,
        configMap,
        template,
      };
      async function report(more: SourceObservation, live = source): Promise<void> {
        const status = catalogSourceStatus(source, { ...observed, ...more }, new Date());
        if (status) await writeStatus(context, live, status);
      }
      if (path?.way !== 'node' || !image) {
        await report({});
        // Until a pull has worked, it is not known that the pod can be spared.
        if (catalog || !image) await removeCatalogPod(runtime, content);
        return;
      }

      return pods.run(content, {
        image,
        polledAt: Date.parse(source.status?.latestImageRegistryPoll ?? '') || 0,
        report: (news, owner) => report(news, owner as CatalogSource),
      });
    }

    return {
      for: catalogSourceCache,
      owns: [catalogPodCache, serviceCache, ...(scope.collectsGarbage ? [policyCache] : [])],
      watches: [
        watchSource(context.catalogs, (name) => name),
        watch(
          serviceAccountCache,
          (account) => ownersOf(account, kinds.CatalogSource),
          (current) => !current,
        ),
      ],
      reconcile,
    };
  },
};
