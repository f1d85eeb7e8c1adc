import { newestVersionFirst, type SubscriptionCondition } from '@olm-ts/api';
import { awaitsApproval } from '@olm-ts/diagnosis';
import { isHoldReason, rolledBackNotice } from '@olm-ts/policy';
import { recordOf } from '../plan/draft-plan.ts';
import { upgradesNotBegun } from '../plan/policy-gate.ts';
import { keptConditions, raised } from './conditions.ts';
import type { NamespaceView } from './namespace-view.ts';
import type { PolicyStanding } from './policy-standing.ts';
import type { Progress } from './progress.ts';
import type { Verdict } from './verdict.ts';

const held = (reason: string, message: string) => raised('UpgradeHeld', reason, message);

const OTHER_REASONS = ['RequiresApproval', 'RollingBack', 'RollbackBlocked', 'RolledBack'];

/** These are worked out anew each time, so that none outlasts its cause. */
const isFromPolicy = ({ type, reason = '' }: SubscriptionCondition) =>
  reason === 'PackageNotAllowed' ||
  (type === 'UpgradeHeld' && (isHoldReason(reason) || OTHER_REASONS.includes(reason)));

function waitingPlan({ plan, pending }: Progress, view: NamespaceView) {
  if (!plan || !pending) return undefined;
  const mayWait = [...view.standings.values()].some(({ hold }) => hold);
  const upgrades = mayWait ? upgradesNotBegun(plan, view.csvs, view.subscriptions) : [];
  const holds = upgrades.flatMap(({ name, subscription }) => {
    const hold = view.standings.get(subscription?.metadata.name ?? '')?.hold;
    return hold ? { name, ...hold } : [];
  });
  const hold = holds.find(({ name }) => name === pending) ?? holds[0];
  const { approvalReasons } = recordOf(plan);
  if (approvalReasons && awaitsApproval(plan)) {
    const { name, namespace } = plan.metadata;
    return held(
      'RequiresApproval',
      `${pending} waits for approval, as the upgrade policy asks for ${approvalReasons}. ` +
        (hold ? `Once approved, it waits ${hold.message} ` : '') +
        `Run "olm-run diff ${name} -n ${namespace}", then "olm-run approve ${name} -n ${namespace}".`,
    );
  }
  const subject = hold?.name === pending ? pending : `${pending} goes with ${hold?.name}, which`;
  return hold && held(hold.reason, `${subject} waits ${hold.message}`);
}

function waitingWithoutPlan(progress: Progress, { hold }: PolicyStanding, verdict?: Verdict) {
  if (!hold || progress.pending) return undefined;
  if (verdict && !verdict.provisional)
    return verdict.putOff
      ? held(hold.reason, `${verdict.putOff} waits ${hold.message}`)
      : undefined;
  return keptConditions(progress, ['UpgradeHeld']).find(({ reason }) => reason === hold.reason);
}

function aboutFailures({ csv, pending }: Progress, { failure, failedVersions }: PolicyStanding) {
  if (failure) {
    const cause = `The upgrade to ${failure.version} has failed`;
    if (failure.entry && !failure.isRefused)
      return held('RollingBack', `${cause}, and ${failure.healthy} is being restored.`);
    const obstacle = failure.entry
      ? `the plan back to ${failure.healthy} is refused`
      : `the catalog does not offer ${failure.healthy} to go back to`;
    return held('RollbackBlocked', `${cause}, and ${obstacle}. Mend that, or publish a fix.`);
  }
  const ahead = failedVersions.filter(
    (each) => newestVersionFirst(each, csv?.spec.version ?? '') < 0,
  );
  return ahead.length > 0 && !pending ? held('RolledBack', rolledBackNotice(ahead)) : undefined;
}

/** The `conditions` that resolution gave a Subscription, with what its policies have to say. */
export function withPolicyConditions(
  conditions: readonly SubscriptionCondition[],
  progress: Progress,
  { view, verdict }: { readonly view: NamespaceView; readonly verdict: Verdict | undefined },
): readonly SubscriptionCondition[] {
  const { name } = progress.subscription.metadata;
  const standing = view.standings.get(name);
  const aside = view.setAside.get(name);
  if (aside?.reason === 'PackageNotAllowed')
    return [raised('ResolutionFailed', aside.reason, aside.message)];
  if (!standing) return conditions;
  // Until its catalog has loaded, it is not known whether a failed upgrade has a way back.
  const [before] = keptConditions(progress, ['UpgradeHeld']);
  const isUnknown = standing.failure && !standing.failure.entry && verdict?.provisional;
  const own =
    waitingPlan(progress, view) ??
    waitingWithoutPlan(progress, standing, verdict) ??
    (isUnknown ? before : aboutFailures(progress, standing));
  return [
    ...conditions.filter((each) => !isFromPolicy(each) && each.type !== own?.type),
    ...(own ? [own] : []),
    ...(standing.problem
      ? [
          raised(
            'UpgradePolicyInvalid',
            'InvalidWindow',
            `${standing.problem} No upgrade starts until it is corrected.`,
          ),
        ]
      : []),
  ];
}
