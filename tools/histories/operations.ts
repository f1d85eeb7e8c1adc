import { keyOf, kinds, timestamp, typeMeta } from '@olm-ts/api';
import { splitIntoChunks } from '@olm-ts/bundle';
import { hasStatus } from '@olm-ts/kube';
import { catalogText, fixOf, nextRelease } from './bundles.ts';
import * as extensions from './extensions.ts';

const { ClusterServiceVersion: CSV, Subscription } = kinds;
const BACKED_UP = [
  ...[kinds.ServiceAccount, kinds.ConfigMap, kinds.Secret, kinds.Service],
  ...[kinds.Role, kinds.RoleBinding, kinds.Deployment],
  ...[kinds.CatalogSource, kinds.OperatorGroup, Subscription, kinds.InstallPlan, CSV],
];

/** The object went, or came, while a person was typing. */
function ignoreRace(error) {
  if (!hasStatus(error, 404, 409)) throw error;
}

export const createNamespace = ({ client }, name) =>
  client.create({ ...typeMeta(kinds.Namespace), metadata: { name } });

export async function publishTo(world, { namespace }, text = catalogText(world)) {
  const name = `${world.id}-catalog-${world.releases.length}`;
  const chunks = await splitIntoChunks(Buffer.from(text), { name, namespace });
  for (const chunk of chunks) await world.client.create(chunk);
  const source = {
    ...typeMeta(kinds.CatalogSource),
    metadata: { name: 'catalog', namespace },
    spec: { sourceType: 'configmap', configMap: name },
  };
  await world.client.apply(source, { force: true, fieldManager: 'person' });
}

/** A fix goes before the later major versions, whose upgrades then lead through it. */
export async function publish(world, release) {
  const at = world.releases.findLastIndex(({ major }) => major <= release.major) + 1;
  world.releases.splice(at, 0, release);
  world.note(`  published ${JSON.stringify(release)}`);
  await Promise.all(world.sites.map((site) => publishTo(world, site)));
  if (world.hasImage) await extensions.publishImage(world);
}

/** A namespace for the operator, and one that it serves, which holds the widgets. */
async function openSite(world) {
  const namespace = `${world.id}-${'abc'[world.sites.length]}`;
  const site = { namespace, dataNamespace: `${namespace}-data`, widgets: [], subscriptions: 0 };
  await createNamespace(world, namespace);
  await createNamespace(world, site.dataNamespace);
  await world.client.create({
    ...typeMeta(kinds.OperatorGroup),
    metadata: { name: 'group', namespace },
    spec: world.isGlobal ? {} : { targetNamespaces: [site.dataNamespace] },
  });
  await publishTo(world, site);
  world.sites.push(site);
  return site;
}

export async function subscribe(world, site, spec) {
  const name = `${site.namespace}-${++site.subscriptions}`;
  const metadata = { name, namespace: site.namespace };
  await world.client.create({ ...typeMeta(Subscription), metadata, spec });
  site.subscriptionName = name;
}

export async function editSubscription(world, site, spec) {
  if (site.extensionName) return void (await extensions.editExtension(world, site, spec));
  const subscription = world.subscription(site);
  if (subscription) await world.client.patch(Subscription, subscription.metadata, { spec });
}

async function waitingPlans({ client }, { namespace }) {
  const plans = await client.list(kinds.InstallPlan, { namespace });
  return plans.filter(({ spec }) => !spec.approved);
}

export async function approve(world, site) {
  if (site.extensionName) return extensions.approveExtension(world, site);
  const approval = { spec: { approved: true } };
  for (const { metadata, spec } of await waitingPlans(world, site)) {
    for (const csv of spec.clusterServiceVersionNames)
      world.approvedCsvs.add(`${site.namespace}/${csv}`);
    world.approvedPlans.add(metadata.uid);
    world.act(`approve ${keyOf(metadata)}`);
    await world.client.patch(kinds.InstallPlan, metadata, approval).catch(ignoreRace);
  }
}

/** What the running operator writes, to hold back its upgrade or to allow it. */
export async function setUpgradeable(world, site, status) {
  const lastTransitionTime = timestamp(new Date());
  const conditions = [
    {
      type: 'Upgradeable',
      status,
      reason: 'Migration',
      message: 'It decides.',
      lastTransitionTime,
    },
  ];
  const running = world.list(CSV.kind, site).filter((csv) => csv.status?.phase === 'Succeeded');
  const names = status === 'False' ? running.map(({ metadata }) => metadata) : (site.holds ?? []);
  for (const name of names) {
    await world.client
      .patch(kinds.OperatorCondition, name, { spec: { conditions } })
      .catch(ignoreRace);
  }
  site.holds = status === 'False' ? [...(site.holds ?? []), ...names] : undefined;
}

async function deleteCsvs(world, site, csvs = world.list(CSV.kind, site)) {
  site.mayBeDown = true;
  for (const { metadata } of csvs) await world.client.delete(CSV, metadata);
}

async function uninstall(world, site) {
  if (site.extensionName) return extensions.deleteExtension(world, site);
  const subscription = world.subscription(site);
  if (!subscription) return;
  site.subscriptionName = undefined;
  site.isOrphaned = subscription.spec.deletionPolicy !== 'Uninstall';
  site.mayBeDown ||= !site.isOrphaned;
  await world.client.delete(Subscription, subscription.metadata);
}

/** Uninstalls, and deletes the CSV that `deletionPolicy: Orphan` leaves. */
export async function removeOperator(world, site) {
  await uninstall(world, site);
  if (!site.isOrphaned) return;
  site.isOrphaned = false;
  // A plan that was under way outlives an Orphan Subscription, and may yet make its CSV.
  world.on('change', (current, previous) => {
    if (previous || current.kind !== CSV.kind) return;
    if (current.metadata.namespace === site.namespace)
      deleteCsvs(world, site, [current]).catch((error) => world.fail(0, error.stack));
  });
  await deleteCsvs(world, site);
}

/** Like Velero, it keeps no status, UID, owner or cluster IP. */
function backupOf({ metadata, spec, status: _, ...object }) {
  const { name, namespace, labels, annotations, finalizers } = metadata;
  const { clusterIP, clusterIPs, ...keptSpec } = spec ?? {};
  const kept = { name, namespace, labels, annotations, finalizers };
  return { ...object, metadata: kept, spec: spec && keptSpec };
}

async function restore(world, site) {
  const { client } = world;
  const { namespace } = site;
  if (!world.subscription(site) || site.extensionName) return;
  // The CSV that comes back is a person's write.
  site.rules = { ...site.rules, packages: undefined };
  const scope = { namespace, labelSelector: '!olm.copiedFrom' };
  const lists = await Promise.all(BACKED_UP.map((type) => client.list(type, scope)));
  const backup = lists.flat().filter(({ metadata }) => !metadata.deletionTimestamp);
  site.mayBeDown = true;
  await client.delete(kinds.Namespace, { name: namespace });
  const findRemains = async () => {
    const remains = await client.get(kinds.Namespace, { name: namespace });
    return remains && `Namespace ${namespace} does not go: ${JSON.stringify(remains.status)}`;
  };
  await world.eventually(5, findRemains, 1000);
  world.act(`restore ${namespace}`);
  await createNamespace(world, namespace);
  for (const object of backup) await client.create(backupOf(object)).catch(ignoreRace);
}

/** Keeps two replicas from now on, as an autoscaler would. */
function autoscale(world, site) {
  function scale({ kind, metadata, spec } = {}) {
    if (kind !== 'Deployment' || metadata.namespace !== site.namespace) return;
    if (spec.replicas === 2) return;
    world.client
      .patch(kinds.Deployment, metadata, { spec: { replicas: 2 } }, { subresource: 'scale' })
      .catch((error) => world.note(`  autoscaler: ${error.message}`));
  }
  world.on('change', scale);
  world.list('Deployment', site).forEach(scale);
}

/** What each step of a history does. `rest` waits until the controller has answered. */
export const OPERATIONS = {
  upgrade: (world, _, { traits }) => publish(world, nextRelease(world, traits)),
  publishBroken: (world, _, { traits }) => publish(world, nextRelease(world, traits, true)),
  async publishFix(world, _, { skips }) {
    const newest = world.releases.at(-1);
    if (newest.broken) await publish(world, fixOf(newest, skips));
  },

  async install(world, _, step) {
    // A second install for all namespaces can only be refused, or follow an uninstall.
    const index = world.isGlobal ? Math.floor(step.site / 2) : step.site;
    const site = world.sites[index] ?? (await openSite(world));
    if (world.subscription(site) || site.extensionName) return;
    // An extension does not adopt a CSV that was left.
    const isFree = !site.isOrphaned && world.list(CSV.kind, site).length === 0;
    await (step.asExtension && isFree ? extensions.createExtension : subscribe)(world, site, {
      name: world.id,
      source: 'catalog',
      sourceNamespace: site.namespace,
      channel: 'fast',
      version: step.versionsBack ? world.releases.at(-1 - step.versionsBack)?.version : undefined,
      installPlanApproval: step.manual ? 'Manual' : 'Automatic',
      deletionPolicy: step.orphans ? 'Orphan' : 'Uninstall',
    });
  },

  hold: (world, site) => setUpgradeable(world, site, 'False'),
  liftHold: (world, site) => setUpgradeable(world, site, 'True'),
  approve,
  pin: (world, site) =>
    editSubscription(world, site, { version: world.installedRelease(site)?.version }),
  liftPin: (world, site) => editSubscription(world, site, { version: null }),
  async rollBack(world, site, _, rest) {
    const earlier = world.releases.slice(0, world.releases.indexOf(world.installedRelease(site)));
    const target = earlier.findLast(({ broken }) => !broken);
    if (!target) return;
    await editSubscription(world, site, { version: target.version });
    await rest();
    await approve(world, site);
  },
  switchChannel: (world, site, { channel }) => editSubscription(world, site, { channel }),

  /** GitOps tools differ in whether they apply the new one or prune the old one first. */
  async rename(world, site, { prunesFirst }) {
    const old = world.subscription(site);
    if (!old || site.extensionName) return;
    if (!prunesFirst) await subscribe(world, site, old.spec);
    await world.client.delete(Subscription, old.metadata);
    if (prunesFirst) await subscribe(world, site, old.spec);
  },
  convert: extensions.convertSite,
  scale: autoscale,
  deleteCsv(world, site, { newest }) {
    const csvs = world.list(CSV.kind, site);
    csvs.sort((a, b) => a.metadata.name.localeCompare(b.metadata.name, 'en', { numeric: true }));
    return deleteCsvs(world, site, newest ? csvs.slice(-1) : csvs.slice(0, 1));
  },
  uninstall,
  restore,
  kill: (world) => world.testbed.engine.restart(),
};
