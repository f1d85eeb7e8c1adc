import { findCondition, type Subscription, type SubscriptionCondition } from '@olm-ts/api';
import { isHoldReason } from '@olm-ts/policy';
import { about, type Diagnosis, type Observed } from './diagnosis.ts';
import { classify, CREATION_REFUSALS, PULL_FAILURES, type KnownFailure } from './known-failures.ts';
import { diagnosePods } from './pods.ts';

const UNPACK_LABEL = 'operatorframework.io/bundle-unpack-ref';

const CONFLICTS: readonly KnownFailure[] = [
  {
    pattern: /no operators found (?:with name|in channel)/,
    reason: 'ChannelNotFound',
    remedy: 'Set spec.channel and spec.startingCSV to what the catalog has.',
  },
  {
    pattern: /no operators found/,
    reason: 'PackageNotFound',
    remedy: 'Set spec.name and spec.source to a package and a catalog that has it.',
  },
  {
    pattern: /is not referenced by a subscription/,
    reason: 'ConflictingOperator',
    remedy: 'Delete the ClusterServiceVersion that has no Subscription, or use another namespace.',
  },
  {
    pattern: /there can be only one|originate from package| provide \w+ \(/,
    reason: 'ConflictingOperator',
    remedy: 'Remove one of the conflicting operators, or install in another namespace.',
  },
  {
    pattern: /requires an operator/,
    reason: 'UnmetDependency',
    remedy: 'Add a catalog that provides the dependency, or install it in this namespace first.',
  },
];

/** A Subscription's condition of this type, if it is True. */
export function raisedOn(
  subscription: Subscription,
  type: string,
): SubscriptionCondition | undefined {
  const condition = findCondition(subscription.status?.conditions, type);
  return condition?.status === 'True' ? condition : undefined;
}

/** The reason, if a Subscription's upgrade waits for a maintenance window or for the end of a freeze. */
export function policyHoldOf(subscription: Subscription): string | undefined {
  const { reason } = raisedOn(subscription, 'UpgradeHeld') ?? {};
  return isHoldReason(reason) ? reason : undefined;
}

/** Upstream puts a namespace's conflict on all of its Subscriptions, also those with no part in it. */
export function isPartOfConflict(subscription: Subscription): boolean {
  const message = raisedOn(subscription, 'ResolutionFailed')?.message ?? '';
  const named = [...message.matchAll(/subscription ([^\s,]+)/g)].map(([, name]) => name);
  return isUnsatisfiable(subscription) && named.includes(subscription.metadata.name);
}

/** Whether resolution fails because a CatalogSource is gone, or holds nothing. */
export function lacksCatalog(subscription: Subscription): boolean {
  const message = raisedOn(subscription, 'ResolutionFailed')?.message ?? '';
  return message.includes('no operators found from catalog');
}

function isUnsatisfiable(subscription: Subscription): boolean {
  return raisedOn(subscription, 'ResolutionFailed')?.reason === 'ConstraintsNotSatisfiable';
}

/** Why a Subscription's resolution failed, if it did. */
export function diagnoseResolution({ subscription }: Observed): Diagnosis | undefined {
  const failure = raisedOn(subscription, 'ResolutionFailed');
  if (!failure) return undefined;
  const cause = failure.message ?? 'Resolution failed';
  if (failure.reason === 'PackageNotAllowed')
    return about('resolution', subscription, {
      reason: failure.reason,
      ...inParts(cause),
      certain: true,
    });
  if (!isUnsatisfiable(subscription)) {
    return about('resolution', subscription, {
      reason: 'ResolutionPrevented',
      cause,
      remedy: 'Repair or delete the catalog that is named; OLM then tries again.',
      certain: false,
    });
  }
  return about('resolution', subscription, {
    reason: 'ConstraintsNotSatisfiable',
    remedy: 'Change the Subscriptions or catalogs so that these constraints can all hold.',
    certain: true,
    ...classify(cause, CONFLICTS),
    cause,
  });
}

/** A message that ends with the way out, as that and its cause. */
function inParts(message: string) {
  const split = message.lastIndexOf('. ') + 1;
  return {
    cause: split ? message.slice(0, split) : message,
    remedy: split ? message.slice(split + 1) : 'Wait for that.',
  };
}

/** An `UpgradeHeld` condition with one of these reasons. */
export function diagnoseHeld(
  { subscription }: Observed,
  reasons: readonly string[],
): Diagnosis | undefined {
  const { reason = '', message = '' } = raisedOn(subscription, 'UpgradeHeld') ?? {};
  if (!reasons.includes(reason)) return undefined;
  return about('resolution', subscription, {
    reason,
    ...inParts(message),
    certain: reason !== 'RolloutInProgress',
  });
}

/** Why a bundle has not been unpacked, if that is what a Subscription waits for. */
export function diagnoseUnpacking(observed: Observed): Diagnosis | undefined {
  const { subscription, pods = [], events } = observed;
  const failure = raisedOn(subscription, 'BundleUnpackFailed');
  if (!failure && !raisedOn(subscription, 'BundleUnpacking')) return undefined;

  const unpackers = pods.filter(({ metadata }) => metadata.labels?.[UNPACK_LABEL] !== undefined);
  const pod = diagnosePods('unpacking', unpackers, events);
  if (pod && (pod.certain || !failure)) return pod;
  if (!failure) {
    return about('unpacking', subscription, {
      reason: 'BundleUnpacking',
      cause: 'The bundle is being fetched',
      remedy: `If this lasts, look at the Jobs and events in namespace ${subscription.spec.sourceNamespace}.`,
      certain: false,
    });
  }
  const cause = failure.message ?? 'The bundle could not be unpacked';
  return about('unpacking', subscription, {
    reason: 'BundleUnpackFailed',
    remedy: "Check the bundle image and the CatalogSource's secrets; OLM tries again.",
    certain: false,
    ...classify(cause, [...CREATION_REFUSALS, ...PULL_FAILURES]),
    cause,
  });
}
