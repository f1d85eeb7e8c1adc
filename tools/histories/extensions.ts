// A site whose operator is a ClusterExtension's, and the conversions that make it so and undo it.
import { findCondition, kinds, typeMeta, V1_LABELS, v1Kinds } from '@olm-ts/api';
import { convert } from '@olm-ts/run-bundle/inspect';
import { CATALOG_LABELS } from '@olm-ts/testing/images';
import { catalogText, csvName } from './bundles.ts';

const { ClusterCatalog, ClusterExtension } = v1Kinds;
const KEPT = [kinds.Deployment, kinds.Service, kinds.Secret, kinds.ServiceAccount];

export function asSubscription(world, extension) {
  if (!extension) return undefined;
  const { metadata, spec, status } = extension;
  const { channels = ['fast'], version } = spec.source.catalog;
  const installedCSV = status?.install?.bundle.name;
  const successor = world.releases[world.releases.indexOf(world.releaseNamed(installedCSV)) + 1];
  const next = version ? { version } : successor;
  const progress = findCondition(status?.conditions, 'Progressing');
  // A version that cannot be resolved takes nothing from `Ready`.
  const isUnresolved = /no bundles found/.test(progress?.message);
  const held = { ...progress, type: 'UpgradeHeld', reason: 'ResolutionFailed' };
  return {
    metadata,
    spec: { channel: channels[0], version, upgradePolicy: spec.upgradePolicy },
    status: status && {
      ...{ installedCSV, currentCSV: next ? csvName(world, next) : installedCSV },
      conditions: [...(isUnresolved ? [held] : []), ...status.conditions],
      failedVersions: status.failedVersions,
      observedGeneration: progress?.observedGeneration,
    },
  };
}

export async function publishImage(world) {
  const { id, client, testbed } = world;
  world.hasImage = true;
  const files = { 'configs/catalog.json': catalogText(world) };
  const ref = await testbed.registry.add(`${id}:${world.releases.length}`, files, CATALOG_LABELS);
  const spec = { source: { type: 'Image', image: { ref } } };
  await client.apply({ ...typeMeta(ClusterCatalog), metadata: { name: id }, spec });
}

/** A version may be far along the channel, or behind, which only SelfCertified goes straight to. */
function catalogOf({ channel, version }) {
  const upgradeConstraintPolicy = version ? 'SelfCertified' : 'CatalogProvided';
  return {
    ...(channel && { channels: [channel] }),
    ...(version !== undefined && { version, upgradeConstraintPolicy }),
  };
}

export async function createExtension(world, site, spec) {
  if (!world.hasImage) await publishImage(world);
  const name = `${site.namespace}-extension-${++site.subscriptions}`;
  const selector = { matchLabels: { [V1_LABELS.catalogName]: world.id } };
  const catalog = { packageName: world.id, selector, ...catalogOf(spec) };
  const inline = { watchNamespace: site.dataNamespace };
  await world.client.create({
    ...typeMeta(ClusterExtension),
    metadata: { name },
    spec: {
      namespace: site.namespace,
      source: { sourceType: 'Catalog', catalog },
      config: world.isGlobal ? undefined : { configType: 'Inline', inline },
    },
  });
  site.extensionName = name;
}

export function editExtension({ client }, { extensionName: name }, { upgradePolicy, ...asked }) {
  const spec = { upgradePolicy, source: { catalog: catalogOf(asked) } };
  return client.patch(ClusterExtension, { name }, { spec });
}

export async function approveExtension(world, site) {
  const held = findCondition(world.extension(site)?.status?.conditions, 'UpgradeHeld');
  const [, key, version] = /(olm\.approved-version)=([^"]+)/.exec(held?.message) ?? [];
  if (!version) return;
  world.approvedCsvs.add(`${site.namespace}/${csvName(world, { version })}`);
  const patch = { metadata: { annotations: { [key]: version } } };
  await world.client.patch(ClusterExtension, { name: site.extensionName }, patch);
}

export async function deleteExtension(world, site) {
  const name = site.extensionName;
  Object.assign(site, { extensionName: undefined, mayBeDown: true });
  await world.client.delete(ClusterExtension, { name });
}

async function stateOf(world, { namespace }) {
  const lists = await Promise.all(KEPT.map((type) => world.client.list(type, { namespace })));
  const objects = lists.flat().filter(({ metadata }) => !metadata.deletionTimestamp);
  const templates = objects.flatMap(({ spec }) => spec?.template ?? []);
  return {
    uids: objects.map(({ kind, metadata }) => `${kind} ${metadata.name} ${metadata.uid}`),
    templates: JSON.stringify(templates),
    images: templates.map(({ spec }) => spec.containers[0].image).join(),
  };
}

/**
 * Converts to the other API, and kills the controller after so many of its writes.
 * Invariant 7: that loses no object, and restarts no pod unless it says so.
 */
export async function convertSite(world, site, { killsAfter }, rest) {
  const { client, id, testbed } = world;
  if (!site.extensionName && !site.subscriptionName) return;
  if (!world.hasImage) await publishImage(world);
  await rest();
  const to = site.extensionName ? 'v0' : 'v1';
  const before = await stateOf(world, site);
  const start = world.writes.length;
  const kill = () => world.writes.length === start + killsAfter && testbed.engine.restart();
  if (killsAfter > 0) world.on('write', kill);

  let plan;
  const options = { client, to, namespace: site.namespace, catalog: to === 'v1' ? id : 'catalog' };
  const onPlan = (planned) => (plan = planned);
  const error = await convert(id, { ...options, onPlan, timeoutMs: 400_000 }).then(
    () => undefined,
    (thrown) => thrown,
  );
  world.off('write', kill);
  if (error) world.note(`  ${error.message}`);
  // A broken release may be due next, which is not the conversion's fault.
  if (
    error &&
    !['REFUSED', 'ALREADY_INSTALLED', 'NOT_INSTALLED', 'INSTALL_FAILED'].includes(error.code)
  )
    throw error;
  if (plan?.objects.length && error?.code !== 'REFUSED') {
    const { name } = plan.request;
    site.extensionName = to === 'v1' ? name : undefined;
    site.subscriptionName = to === 'v0' ? name : undefined;
  }

  const after = await stateOf(world, site);
  // An upgrade that was due may have begun, and a deletion may still be under way.
  if (after.images !== before.images || site.mayBeDown) return;
  const lost = before.uids.filter((each) => !after.uids.includes(each));
  if (!error && lost.length > 0) world.fail(7, `The conversion to ${to} lost ${lost.join(', ')}.`);
  if (!error && after.templates !== before.templates && !plan.restarts.length)
    world.fail(7, `The conversion to ${to} changed\n${before.templates}\nto\n${after.templates}`);
}
