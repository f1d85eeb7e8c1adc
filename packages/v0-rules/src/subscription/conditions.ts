import { findCondition, keyOf, type InstallPlan, type SubscriptionCondition } from '@olm-ts/api';
import { describeSkipped } from '@olm-ts/installer';
import type { SubscriptionOutcome } from '@olm-ts/resolver';
import { hasFailed, isComplete } from '../plan/plan-state.ts';
import { planThatInstalled, skippedSteps } from '../plan/skipped-steps.ts';
import { HELD_BY_NEIGHBOUR, RELEASE_HOLD } from './standing.ts';
import type { ObservedCatalog } from './catalog-health.ts';
import type { Progress } from './progress.ts';

type Conditions = SubscriptionCondition[];

export function raised(
  type: string,
  reason: string | undefined,
  message?: string,
): SubscriptionCondition {
  return { type, status: 'True', reason, message };
}

/** The conditions of these types that a Subscription has now, for when nothing new is known. */
export function keptConditions({ subscription }: Progress, types: readonly string[]): Conditions {
  return subscription.status?.conditions?.filter(({ type }) => types.includes(type)) ?? [];
}

export const RESOLUTION_TYPES = [
  'ResolutionFailed',
  'BundleUnpacking',
  'BundleUnpackFailed',
  'UpgradeHeld',
];

export function planConditions({ subscription, plan, installed }: Progress): Conditions {
  if (!plan) {
    const missing =
      installed &&
      subscription.status?.state === 'AtLatestKnown' &&
      subscription.status.installPlanRef;
    return missing ? [raised('InstallPlanMissing', 'ReferencedInstallPlanNotFound')] : [];
  }
  if (isComplete(plan)) return [];
  const { reason, message } = findCondition(plan.status?.conditions, 'Installed') ?? {};
  if (hasFailed(plan)) return [raised('InstallPlanFailed', reason ?? 'InstallPlanFailed', message)];
  return [
    raised('InstallPlanPending', plan.status?.phase || 'InstallPlanNotYetReconciled', message),
  ];
}

/** Names what the installed version lacks, for want of an API. */
export function addOnConditions(
  { installed }: Progress,
  plans: readonly InstallPlan[],
): Conditions {
  if (!installed) return [];
  const skipped = skippedSteps(planThatInstalled(installed, plans))
    .filter(({ resolving }) => resolving === installed)
    .map(({ resource }) => resource);
  if (skipped.length === 0) return [];
  const message = `${describeSkipped(skipped)} Each is created when its API appears.`;
  return [raised('AddOnsSkipped', 'MissingApi', message)];
}

export function heldByNeighbour({ subscription: { metadata } }: Progress): SubscriptionCondition {
  return raised(
    'UpgradeHeld',
    HELD_BY_NEIGHBOUR,
    'Upgrades wait for approval, as they did under the OLM that installed this operator, because a ' +
      `Subscription beside it is Manual. To let them run, annotate ${keyOf(metadata)} with ${RELEASE_HOLD}=true.`,
  );
}

export function heldBackConditions({
  heldBack,
  beyond,
  outOfRange,
  unreachable,
}: Partial<SubscriptionOutcome> = {}): Conditions {
  if (heldBack?.cause === 'conflict') return [raised('UpgradeHeld', 'Blocked', heldBack.message)];
  if (heldBack?.cause === 'hold') {
    const next = `${heldBack.operator.name} follows once the installed version has rolled out, or has proved broken.`;
    return [raised('UpgradeHeld', 'RolloutInProgress', next)];
  }
  if (unreachable && !outOfRange) return [raised('UpgradeHeld', 'NoUpgradePath', unreachable)];
  const message = outOfRange ?? (beyond && `${beyond.name} is available, beyond spec.version.`);
  return message ? [raised('UpgradeHeld', 'OutsideVersionRange', message)] : [];
}

const DEPRECATION_TYPES = [
  'PackageDeprecated',
  'ChannelDeprecated',
  'BundleDeprecated',
  'Deprecated',
];

/** What its `catalog` says of a Subscription's CSV. Without the catalog, what it said last. */
export function deprecationConditions(
  progress: Progress,
  catalog: ObservedCatalog['catalog'],
): Conditions {
  if (!catalog) return keptConditions(progress, DEPRECATION_TYPES);
  const { name, channel } = progress.subscription.spec;
  const entry = catalog.packages
    .get(name)
    ?.channels.flatMap(({ entries }) => entries)
    .find((each) => each.name === progress.installed && (!channel || each.channel === channel));
  if (!entry?.deprecations) return [];
  const notice = (type: string, subject: string, text: string | undefined) =>
    text ? [raised(type, undefined, `${subject}: ${text}`)] : [];
  const { deprecations } = entry;
  const notices = [
    ...notice('PackageDeprecated', `olm.package/${entry.package}`, deprecations.package),
    ...notice('ChannelDeprecated', `olm.channel/${entry.channel}`, channel && deprecations.channel),
    ...notice('BundleDeprecated', `olm.bundle/${entry.name}`, deprecations.bundle),
  ];
  const all = notices.map(({ message }) => message).join('; ');
  return all ? [...notices, raised('Deprecated', undefined, all)] : [];
}
