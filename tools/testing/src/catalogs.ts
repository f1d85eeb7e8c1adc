import { findCondition, kinds, typeMeta } from '@olm-ts/api';
import { bundleFromManifests, splitIntoChunks } from '@olm-ts/bundle';
import { renderBundle } from '@olm-ts/catalog';
import { pinOf } from '@olm-ts/content-store/chunks';
import { boundedName, contentHash } from '@olm-ts/naming';
import { operatorGroup, subscription } from './objects.ts';

/** A bundle of the package that `csv` is named after. */
export function bundle(csv, manifests = [], properties = []) {
  return bundleFromManifests([csv, ...manifests], { package: csv.spec.displayName, properties });
}

/** A file-based catalog in which each package has one channel, `stable`, in the order given. */
export function catalogDocuments(bundles) {
  const packages = [...new Set(bundles.map((each) => each.package))];
  return packages.flatMap((name) => {
    const own = bundles.filter((each) => each.package === name);
    const names = own.map(({ csv }) => csv.metadata.name);
    const entries = own.map(({ csv }, index) => ({
      name: names[index],
      replaces: names[index - 1],
      skips: csv.spec.skips,
    }));
    return [
      { schema: 'olm.package', name, defaultChannel: 'stable' },
      { schema: 'olm.channel', package: name, name: 'stable', entries },
      ...own.map((each) => renderBundle(each)),
    ];
  });
}

/** Creates or updates the CatalogSource `catalog` of a namespace, as the CLI hands a catalog over. */
async function publish({ client }, namespace, bundles, moreDocuments = []) {
  const text = [...catalogDocuments(bundles), ...moreDocuments]
    .map((each) => JSON.stringify(each))
    .join('\n');
  const name = boundedName(['catalog', contentHash(text)]);
  const chunks = await splitIntoChunks(Buffer.from(text), { name, namespace });
  for (const chunk of chunks.toReversed()) await client.apply(chunk);
  await client.apply({
    ...typeMeta(kinds.CatalogSource),
    metadata: { name: 'catalog', namespace, annotations: pinOf(chunks[0]) },
    spec: { sourceType: 'configmap', configMap: name },
  });
}

/** A new namespace with a catalog and a group, and shorthands for the objects in it. */
export async function tenant(cluster, bundles, { group = undefined, withoutGroup = false } = {}) {
  const { client } = cluster;
  const namespace = await cluster.namespace();
  if (!withoutGroup)
    await client.apply(operatorGroup(namespace, { targetNamespaces: [namespace], ...group }));
  await publish(cluster, namespace, bundles);
  const until = (type, name, check = undefined) => cluster.until(type, { name, namespace }, check);

  const self = {
    namespace,
    until,
    get: (type, name) => client.get(type, { name, namespace }),
    list: (type) => client.list(type, { namespace }),
    names: async (type) => (await self.list(type)).map(({ metadata }) => metadata.name),
    patch: (type, name, patch) => client.patch(type, { name, namespace }, patch),
    delete: (type, name) => client.delete(type, { name, namespace }),
    publish: (next, more = []) => publish(cluster, namespace, next, more),
    subscribe: (name, spec = {}) =>
      client.apply(subscription(namespace, name, spec), { force: true }),

    /** Waits for a Subscription to be Ready with this version, and for any older CSV to go. */
    async ready(name, version = '1.0.0', csvName = `${name}.v${version}`) {
      const ready = await until(
        kinds.Subscription,
        name,
        (live) =>
          live?.status?.installedCSV === csvName &&
          findCondition(live.status.conditions, 'Ready').status === 'True',
      );
      const { replaces } = (await self.get(kinds.ClusterServiceVersion, csvName)).spec;
      if (replaces) await until(kinds.ClusterServiceVersion, replaces, (live) => !live);
      return ready;
    },

    /** Waits for a Subscription's condition to match, and returns the condition. */
    async condition(name, type, pattern = /(?:)/) {
      const find = (live) => findCondition(live?.status?.conditions, type);
      const text = (each) => `${each.status} ${each.reason} ${each.message}`;
      return find(
        await until(
          kinds.Subscription,
          name,
          (live) => find(live) && pattern.test(text(find(live))),
        ),
      );
    },

    /** Waits for a Subscription's plan for a version to reach a phase, and returns the plan. */
    async plan(name, version, phase) {
      const planFor = async (isNew) => {
        const isCurrent = ({ status }) =>
          status?.currentCSV === `${name}.v${version}` && isNew(status.installPlanRef.name);
        const { status } = await until(kinds.Subscription, name, (live) => live && isCurrent(live));
        return until(kinds.InstallPlan, status.installPlanRef.name, (live) =>
          [phase, 'Complete'].includes(live?.status?.phase),
        );
      };
      const first = await planFor(() => true);
      if (first.status.phase === phase) return first;
      // The Subscription still named the plan that installed this version before.
      const { metadata } = await planFor((each) => each !== first.metadata.name);
      return until(kinds.InstallPlan, metadata.name, (live) => live?.status?.phase === phase);
    },

    async approve(name, version) {
      const { metadata } = await self.plan(name, version, 'RequiresApproval');
      await self.patch(kinds.InstallPlan, metadata.name, { spec: { approved: true } });
    },
  };
  return self;
}
