import { findCondition } from '@olm-ts/api';
import { isHoldReason } from '@olm-ts/policy';
import { channelsOf, csvName } from '../bundles.ts';
import { readyOf } from '../world.ts';
import { REMEDIES } from './remedies.ts';

// Invariant 3: each Subscription and extension is Ready, or names a cause whose remedy, when followed, makes it Ready.

const MOST_REMEDIES = 25;
/** A cause that is stated for less than this may be one that passes. */
const STATED_FOR_MS = 500;

/** The release that the Subscription's spec asks for. */
function wantedRelease(world, { spec }) {
  const channel = channelsOf(world)[spec.channel];
  return spec.version ? world.releases.find((it) => it.version === spec.version) : channel.at(-1);
}

/** Why a Subscription that says Ready should not, if there is a reason. */
function findFalseClaim(world, site, { spec, status }) {
  const installed = world.releaseNamed(status.installedCSV);
  const serving = world.servingReleases(site).map(({ version }) => version);
  if (spec.version && installed?.version !== spec.version) {
    return `is Ready with ${status.installedCSV}, but is pinned to ${spec.version}`;
  }
  if (serving.length === 0 || serving.some((version) => version !== installed?.version)) {
    return `is Ready with ${status.installedCSV}, but the pods that serve are of [${serving}]`;
  }
}

/** The condition that says why the wanted release does not run. `Ready` may be True meanwhile. */
function causeOf({ status }) {
  const ready = findCondition(status.conditions, 'Ready');
  if (ready?.status !== 'True') return ready;
  const held = findCondition(status.conditions, 'UpgradeHeld');
  if (isHoldReason(held?.reason)) return held;
  return status.conditions.find(
    (each) => ['UpgradeHeld', 'InstallPlanPending'].includes(each.type) && each.status === 'True',
  );
}

/** Nothing if the site runs what it asks for. Otherwise the problem, with any remedy that is named. */
export function assess(world, site) {
  if (!site.subscriptionName && !site.extensionName) return undefined;
  const subscription = world.subscription(site);
  const where = site.extensionName
    ? `ClusterExtension ${site.extensionName}`
    : `Subscription ${site.namespace}/${site.subscriptionName}`;
  if (
    !subscription?.status ||
    subscription.status.observedGeneration !== subscription.metadata.generation
  ) {
    return { problem: `${where} has no status for its spec.` };
  }
  if (readyOf(subscription)?.status === 'True') {
    const falseClaim = findFalseClaim(world, site, subscription);
    if (falseClaim) return { problem: `${where} ${falseClaim}.` };
    const wanted = csvName(world, wantedRelease(world, subscription));
    if (subscription.status.installedCSV === wanted) return undefined;
  }
  const cause = causeOf(subscription);
  if (!cause) return { problem: `${where} does not move on, and does not say why.` };
  const stated = `${where} says ${cause.reason}: ${cause.message}`;
  const remedy = REMEDIES.find(
    ({ reasons, says, applies = () => true }) =>
      reasons.includes(cause.reason) && says.test(cause.message ?? '') && applies(world, site),
  );
  if (!remedy) return { problem: `No remedy is known, and ${stated}` };
  return { problem: `The remedy "${remedy.name}" did not help, and ${stated}`, remedy, cause };
}

/** Follows the remedies that the Subscriptions name, until each runs what it asks for. */
export async function expectRecovery(world) {
  const followed = new Set();
  await world.eventually(3, async () => {
    const findings = world.sites.map((site) => ({ site, ...assess(world, site) }));
    if (world.silenceMs < STATED_FOR_MS) return 'The controller is still at work.';
    for (const { site, problem, remedy, cause } of findings) {
      // The same words can be true twice, of two releases or of two plans.
      const { status, metadata } = world.subscription(site) || {};
      const situation = [
        problem,
        metadata?.generation,
        status?.currentCSV,
        status?.installPlanRef?.uid,
      ].join();
      if (!remedy || followed.has(situation)) continue;
      if (followed.add(situation).size > MOST_REMEDIES) world.fail(3, problem);
      world.act(`follow the remedy for ${cause.reason} in ${site.namespace}: ${remedy.name}`);
      await remedy.follow(world, site, cause);
      break;
    }
    return findings.find(({ problem }) => problem)?.problem;
  });
}
