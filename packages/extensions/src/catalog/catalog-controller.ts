import { CATALOG_SERVICE, V1_LABELS, v1Kinds, type ClusterCatalog } from '@olm-ts/api';
import { describeProblem } from '@olm-ts/catalog';
import { catalogPodCache, createPodRunner, removeCatalogPod } from '@olm-ts/content-store';
import { watchSource, writeStatus, type Controller } from '@olm-ts/controller-kit';
import { serviceCache } from '@olm-ts/lifecycle/shared';
import { catalogStatus } from '@olm-ts/v1-rules';
import { clusterCatalogCache } from '../caches.ts';
import type { Context } from '../context.ts';
import { catalogSourceOf, inEffect, storeRuntimeFor } from '../stores.ts';

const MAX_LABEL_VALUE = 63;

const refOf = ({ spec }: ClusterCatalog) => spec.source.image?.ref ?? '';

/** Upstream has a webhook for this. Selectors here do not wait for it: they know the name. */
function labelByName({ client, signal }: Context, catalog: ClusterCatalog) {
  const { name, labels } = catalog.metadata;
  if (labels?.[V1_LABELS.catalogName] === name || name.length > MAX_LABEL_VALUE) return catalog;
  const metadata = { labels: { [V1_LABELS.catalogName]: name } };
  return client.patch(v1Kinds.ClusterCatalog, { name }, { metadata }, { signal });
}

/** Reports on what the catalog store has read, and runs a pod for a catalog that needs one. */
export const catalogController: Controller<Context> = {
  name: 'cluster-catalog',
  concurrency: 4,
  setUp(context) {
    const runtime = storeRuntimeFor(context, v1Kinds.ClusterCatalog);
    const all = context.cache(clusterCatalogCache);
    const pods = createPodRunner(runtime);

    async function reconcile(name: string) {
      const cached = all.get({ name });
      if (!cached || cached.metadata.deletionTimestamp) return pods.forget({ name });
      if (context.upstream.isRunning()) return;
      const owner = await labelByName(context, cached);
      if (owner.metadata.generation !== cached.metadata.generation) return;
      const state = context.catalogs.get({ name });
      if (state && state.source.metadata.generation !== owner.metadata.generation) return;
      const { catalog, problem, path } = state ? inEffect(state) : {};
      const served = refOf(state?.former?.source ?? owner);
      const pinned = catalog?.digest && `${served.replace(/[:@][^/]*$/, '')}@${catalog.digest}`;

      async function report(cause: string | undefined): Promise<void> {
        const facts = {
          resolvedRef: catalog && (pinned ?? served),
          problem: cause,
          signature: state?.signature,
          flaws: catalog?.problems.map(describeProblem) ?? [],
          baseUrl: `https://${CATALOG_SERVICE}.${context.settings.namespace}.svc/catalogs/${name}`,
        };
        const status = catalogStatus(owner, facts, new Date());
        if (status) await writeStatus(context, owner, status);
      }
      const source = catalogSourceOf(context, owner);
      if (path?.way !== 'node') {
        await report(problem);
        // Until a pull has worked, it is not known that the pod can be spared.
        if (!state || state.catalog) await removeCatalogPod(runtime, source);
        return;
      }

      return pods.run(source, {
        image: refOf(owner),
        report: (news) => report(news.problem ?? problem),
      });
    }

    return {
      for: clusterCatalogCache,
      owns: [catalogPodCache, serviceCache],
      watches: [
        watchSource(context.catalogs, ({ name }) => name),
        watchSource(context.upstream, () => all.list()),
      ],
      reconcile,
    };
  },
};
