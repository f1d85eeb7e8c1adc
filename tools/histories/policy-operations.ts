import { findCondition, kinds, typeMeta } from '@olm-ts/api';
import { catalogText, dependentText, nextRelease } from './bundles.ts';
import { createNamespace, editSubscription, publish, publishTo, subscribe } from './operations.ts';

const { ClusterServiceVersion: CSV } = kinds;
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

/** The steps of a history that set or lift a policy. */
export const POLICY_OPERATIONS = {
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
  disallow,
  allow: (world, site) => allowOnly(world, site, undefined),
};
