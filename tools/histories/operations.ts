import { findCondition, keyOf, kinds, timestamp, typeMeta } from '@olm-ts/api';
import { splitIntoChunks } from '@olm-ts/bundle';
import { hasStatus } from '@olm-ts/kube';
import { catalogText, dependentText, fixOf, nextRelease } from './bundles.ts';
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

const createNamespace = ({ client }, name) =>
  client.create({ ...typeMeta(kinds.Namespace), metadata: { name } });

async function publishTo(world, { namespace }, text = catalogText(world)) {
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

async function subscribe(world, site, spec) {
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

const POLICY_FIELDS = { window: 'windows', approval: 'requireApprovalFor', rollback: 'onFailure' };

/** From now on, the invariant holds the site's present Subscription to this rule. */
async function enforce(world, site, rule) {
  const plans = await world.client.list(kinds.InstallPlan, { namespace: site.namespace });
  // A plan that was let through before, and has not ended, may still do so.
  const hasLeave = ({ spec, status }) =>
    spec.approved &&
    status?.phase !== 'Complete' &&
    (rule === 'approval' ||
      !status?.message ||
      status.plan.some((step) => step.status !== 'Unknown'));
  if (!plans.some(hasLeave))
    site.rules = { ...site.rules, [rule]: world.subscription(site)?.metadata.uid };
}

export function liftPolicy(world, site, rule) {
  site.rules = { ...site.rules, [rule]: undefined };
  return editSubscription(world, site, { upgradePolicy: { [POLICY_FIELDS[rule]]: null } });
}

/** Sets one field of the upgrade policy, and publishes a release that puts it to the test. */
async function tryPolicy(world, site, rest, rule, value, release) {
  await editSubscription(world, site, { upgradePolicy: { [POLICY_FIELDS[rule]]: value } });
  await rest();
  await enforce(world, site, rule);
  await publish(world, release);
}

/** The freeze holds every history on the cluster, so it lasts for one step only. */
async function freeze(world, site, { traits }, rest) {
  const { client, testbed } = world;
  const pause = (change) => {
    testbed.freezes += change;
    const spec = { upgradePolicy: { paused: testbed.freezes > 0 } };
    const patch = () => client.patch(kinds.OLMConfig, { name: 'cluster' }, { spec });
    return (testbed.pausing = testbed.pausing.then(patch));
  };
  await pause(1);
  try {
    await rest();
    await enforce(world, site, 'freeze');
    await publish(world, nextRelease(world, traits));
    await rest();
  } finally {
    site.rules = { ...site.rules, freeze: undefined };
    await pause(-1);
  }
}

/** Limits a namespace to some packages, or lifts that. All histories on a cluster share the policy. */
export function allowOnly({ client, testbed }, site, packages) {
  site.rules = { ...site.rules, packages: undefined };
  if (packages) testbed.allowed.set(site.namespace, packages);
  else testbed.allowed.delete(site.namespace);
  const packagePolicy = [...testbed.allowed].map(([name, allow]) => ({
    namespaceSelector: { matchLabels: { 'kubernetes.io/metadata.name': name } },
    allow,
  }));
  const patch = () =>
    client.patch(kinds.OLMConfig, { name: 'cluster' }, { spec: { packagePolicy } });
  return (testbed.pausing = testbed.pausing.then(patch));
}

/** Takes the package from a site, and asks for it there as an upgrade and elsewhere as a dependency. */
async function disallow(world, site, { traits }, rest) {
  const { client, id } = world;
  const app = `${id}-app`;
  const probe = { namespace: `${id}-probe-${world.releases.length}`, subscriptions: 0 };
  await allowOnly(world, site, [app]);
  await allowOnly(world, probe, [app]);
  await rest();
  const plans = await client.list(kinds.InstallPlan, { namespace: site.namespace });
  // A plan that has begun is finished.
  if (!plans.some(({ spec, status }) => spec.approved && status?.phase !== 'Complete'))
    site.rules = { ...site.rules, packages: true };
  await publish(world, nextRelease(world, traits));

  // An extension for all namespaces meets the dependency with nothing installed.
  const isOwn = ({ spec }) => spec.source.catalog.packageName === id;
  if (world.isGlobal && world.testbed.caches.ClusterExtension.list().some(isOwn)) return;
  const { namespace } = probe;
  await createNamespace(world, namespace);
  await client.create({ ...typeMeta(kinds.OperatorGroup), metadata: { name: 'group', namespace } });
  await publishTo(world, probe, `${catalogText(world)}\n${dependentText(world, app)}`);
  await subscribe(world, probe, { name: app, source: 'catalog', sourceNamespace: namespace });
  await world.eventually(6, () => {
    const { message } = findCondition(world.subscription(probe)?.status?.conditions, 'Ready') ?? {};
    if (world.list(CSV.kind, probe).length > 0)
      world.fail(6, `${app} was installed in ${namespace}, which may not have its dependency.`);
    return !/package policy/.test(message) && `${app} says: ${message}`;
  });
  await client.delete(kinds.Namespace, { name: namespace });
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
  closeWindow(world, site, { traits, isInvalid }, rest) {
    const schedule = isInvalid ? '30 25 * * *' : '30 2 * * *';
    const windows = [{ schedule, duration: '1h', timeZone: 'Europe/Berlin' }];
    return tryPolicy(world, site, rest, 'window', windows, nextRelease(world, traits));
  },
  openWindow: (world, site) => liftPolicy(world, site, 'window'),
  requireApproval: (world, site, { traits }, rest) =>
    tryPolicy(
      world,
      site,
      rest,
      'approval',
      ['MajorVersion', 'CrdChanges', 'NewPermissions'],
      nextRelease(world, traits),
    ),
  failAndRollBack: (world, site, { traits }, rest) =>
    tryPolicy(world, site, rest, 'rollback', 'Rollback', nextRelease(world, traits, true)),
  freeze,
  convert: extensions.convertSite,
  disallow,
  allow: (world, site) => allowOnly(world, site, undefined),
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
