import { keyOf } from '@olm-ts/api';
import { csvName, extraName } from '../bundles.ts';

// Invariant 5: nothing is left that no install owns.

const describe = ({ kind, metadata }) => `${kind} ${keyOf(metadata)}`;
const ownerKinds = ({ metadata }) => [
  ...(metadata.ownerReferences ?? []).map(({ kind }) => kind),
  metadata.labels?.['olm.owner.kind'],
];

/** What a person or Kubernetes made, what belongs to that, and the CRD. */
function outlivesInstalls(world, object) {
  const { kind, metadata } = object;
  const lasting = ['Namespace', 'OperatorGroup', 'CatalogSource', 'CustomResourceDefinition'];
  return (
    lasting.includes(kind) ||
    ownerKinds(object).some((owner) => lasting.includes(owner)) ||
    (kind === 'APIService' && 'kube-aggregator.kubernetes.io/automanaged' in metadata.labels) ||
    (kind === 'ServiceAccount' && metadata.name === 'default') ||
    (kind === 'ConfigMap' && metadata.name.startsWith(`${world.id}-catalog-`)) ||
    // A cache that the controller sweeps on a timer.
    (kind === 'ConfigMap' && 'olm.stored-bundle' in (metadata.labels ?? {}))
  );
}

function isOwned(world, object, all) {
  const { kind, metadata } = object;
  const { name, namespace, labels = {}, ownerReferences = [] } = metadata;
  const site = world.sites.find((each) => each.namespace === namespace);
  const csvs = all.filter(
    (each) => each.kind === 'ClusterServiceVersion' && !each.metadata.labels?.['olm.copiedFrom'],
  );
  const extended = world.sites.filter(({ extensionName }) => extensionName);
  const releasesIn = (place) =>
    csvs
      .filter((csv) => !place || csv.metadata.namespace === place)
      .map((csv) => world.releaseNamed(csv.metadata.name))
      .concat(
        extended
          .filter((it) => !place || it.namespace === place)
          .flatMap((it) => world.installedRelease(it) ?? []),
      );
  const hasCsv = (place, wanted) =>
    releasesIn(place).some((release) => csvName(world, release) === wanted);

  if (metadata.deletionTimestamp) return false;
  if (kind === 'ClusterServiceVersion' && labels['olm.copiedFrom'])
    return hasCsv(labels['olm.copiedFrom'], name);
  if (kind === 'Subscription') return name === site.subscriptionName;
  if (kind === 'ClusterServiceVersion') {
    const subscription = world.subscription(site);
    return subscription ? subscription.status?.installedCSV === name : site.isOrphaned;
  }
  if (kind === 'Operator') {
    const home = world.sites.find((each) => name === `${world.id}.${each.namespace}`);
    return home.subscriptionName || releasesIn(home.namespace).length > 0;
  }
  if (kind === 'Deployment') return releasesIn(namespace).some((it) => it.deployment === name);
  if (kind === 'ValidatingWebhookConfiguration') {
    return releasesIn(labels['olm.owner.namespace']).some(({ admits }) => admits);
  }
  if (name === extraName(world))
    return releasesIn(namespace).some((it) => it.extras.includes(kind));
  const named = [
    labels['olm.owner'],
    name.replace(/^clusterextension\./, ''),
    ...ownerReferences.map((it) => it.name),
  ];
  return (
    extended.some(({ extensionName }) => named.includes(extensionName)) ||
    ownerReferences.some(({ uid }) => all.some((owner) => owner.metadata.uid === uid)) ||
    hasCsv(labels['olm.owner.namespace'], labels['olm.owner'])
  );
}

export function expectNoLeftovers(world) {
  async function findProblem() {
    const all = await world.testbed.census(world.id);
    const left = all.filter((each) => !outlivesInstalls(world, each) && !isOwned(world, each, all));
    const details = left.map(({ metadata: { labels, ownerReferences, finalizers } }, index) =>
      [describe(left[index]), JSON.stringify({ labels, ownerReferences, finalizers })].join(' '),
    );
    return left.length > 0 && `No install owns:\n${details.join('\n')}`;
  }
  return world.eventually(5, findProblem, 1000);
}
