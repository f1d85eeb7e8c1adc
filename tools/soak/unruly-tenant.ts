import { setTimeout as sleep } from 'node:timers/promises';
import { kinds, typeMeta } from '@olm-ts/api';
import { olmCrds } from '@olm-ts/api/crds';
import { splitIntoChunks } from '@olm-ts/bundle/chunks';
import { waitFor } from '@olm-ts/kube';
import { abuses, createAll } from '@olm-ts/testing/abuses';
import { bundle, jsonLines, soundPackage } from '@olm-ts/testing/catalog-documents';
import { CATALOG_LABELS, catalogSource } from '@olm-ts/testing/images';
import { operatorGroup, subscription } from '@olm-ts/testing/objects';
import { startUnrulyServer } from '@olm-ts/testing/unruly-server';

const REWRITE_MS = 100;
/** The two that hang come last. They keep their turns, which would only spare the controller. */
const SERVERS = { endless: 5, dropping: 15, swollen: 20, dripping: 1, silent: 1 };

/** Each bundle that the rule is tried on costs nearly as much as a rule may. */
function costlyCatalog() {
  const rule = `${'[1,2,3,4,5,6,7,8,9].all(x, '.repeat(4)}true${')'.repeat(4)} && false`;
  const others = Array.from({ length: 300 }, (_, n) => soundPackage(`other${n}`));
  return jsonLines([
    ...soundPackage('costly', { type: 'olm.constraint', value: { cel: { rule } } }),
    ...others.flat(),
  ]);
}

function swollenCatalog() {
  const value = (n) => [n, ...Array(200_000).fill({})];
  return jsonLines(
    Array.from({ length: 20 }, (_, n) => bundle('p', `1.0.${n}`, { type: 'x', value: value(n) })),
  );
}

const floodSpec = (namespace) => ({
  name: 'costly',
  source: 'catalog',
  sourceNamespace: namespace,
});

/**
 * The same flood, hidden from the controller, which shows what the API server alone costs. Its
 * Subscriptions are of a copy of their CRD, and the rest lack what the controller selects by.
 */
export async function prepareUnwatchedFlood(client, namespace) {
  const group = 'unwatched.test';
  const crd = olmCrds().find(({ spec }) => spec.names.kind === 'Subscription');
  const metadata = { name: `subscriptions.${group}` };
  await client.create({ ...crd, metadata, spec: { ...crd.spec, group } });
  await waitFor(client, kinds.CustomResourceDefinition, metadata, (live) =>
    live?.status?.conditions?.some(({ type }) => type === 'Established'),
  );
  await client.create({ ...typeMeta(kinds.Namespace), metadata: { name: namespace } });
  const hidden = abuses(namespace, { spec: floodSpec(namespace) }).map((object) => {
    const labels = Object.entries(object.metadata.labels ?? {});
    return {
      ...object,
      ...(object.kind === 'Subscription' && { apiVersion: `${group}/v1alpha1` }),
      ...(object.kind === 'Event' && { reason: 'Unwatched' }),
      metadata: {
        ...object.metadata,
        labels: Object.fromEntries(labels.map(([key, value]) => [`un${key}`, value])),
      },
    };
  });
  return () => createAll(client, hidden);
}

/** Burdens the controller with catalogs until `stop`, and with objects during `flood`. */
export async function misbehave(client, registry, namespace) {
  const addSource = (name, spec) => client.create(catalogSource(namespace, spec, { name }));
  async function addChunks(name, bytes) {
    const chunks = await splitIntoChunks(bytes, { name, namespace });
    for (const chunk of chunks.reverse()) await client.create(chunk);
    await addSource(name, { sourceType: 'configmap', configMap: name });
  }
  await client.create({ ...typeMeta(kinds.Namespace), metadata: { name: namespace } });
  await client.create(operatorGroup(namespace, { targetNamespaces: [namespace] }));

  await addChunks('catalog', Buffer.from(costlyCatalog()));
  await client.create(subscription(namespace, 'costly'));
  const rewrite = (round) =>
    client.apply({
      ...typeMeta(kinds.ConfigMap),
      metadata: { name: 'rewritten', namespace },
      data: {
        customResourceDefinitions: `# ${round}\n${'- {a: b}\n'.repeat(10_000)}`,
        clusterServiceVersions: '',
        packages: '',
      },
    });
  await addSource('rewritten', { sourceType: 'configmap', configMap: 'rewritten' });
  let isStopped = false;
  const rewriting = (async () => {
    for (let round = 0; !isStopped; round++) await Promise.all([rewrite(round), sleep(REWRITE_MS)]);
  })();

  const swollen = swollenCatalog();
  await addChunks('chunks-0', Buffer.from(swollen));
  await addChunks('chunks-1', Buffer.alloc(200 * 2 ** 20, 'x'));
  const image = await registry.add(
    'swollen:1',
    { 'configs/catalog.json': swollen },
    CATALOG_LABELS,
  );
  for (let n = 0; n < 4; n++) await addSource(`image-${n}`, { image });
  const servers = [];
  for (const [kind, count] of Object.entries(SERVERS)) {
    const server = await startUnrulyServer(kind);
    servers.push(server);
    for (let n = 0; n < count; n++) await addSource(`${kind}-${n}`, { address: server.address });
  }

  // In a second namespace: one that is past its share of objects is no longer resolved.
  const crowded = `${namespace}-objects`;
  await client.create({ ...typeMeta(kinds.Namespace), metadata: { name: crowded } });

  return {
    flood: () => createAll(client, abuses(crowded, { spec: floodSpec(namespace) })),
    /** How many CatalogSources of each kind say what. */
    async outcomes() {
      const counts = {};
      for (const { metadata, status } of await client.list(kinds.CatalogSource, { namespace })) {
        const says = status?.message?.slice(0, 60) ?? status?.connectionState?.lastObservedState;
        const key = `${metadata.name.split('-')[0]}: ${says}`;
        counts[key] = (counts[key] ?? 0) + 1;
      }
      return counts;
    },
    async stop() {
      isStopped = true;
      await rewriting;
      for (const server of servers) server.stop();
    },
  };
}
