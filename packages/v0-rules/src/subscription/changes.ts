import {
  compareVersions,
  parseVersion,
  type ClusterServiceVersion,
  type InstallPlan,
  type Subscription,
} from '@olm-ts/api';
import { awaitsApproval, awaitsItsTime, raisedOn } from '@olm-ts/diagnosis';
import { hasFailed, isComplete } from '../plan/plan-state.ts';
import { isAwaitingApproval, obstacleOf, readyOf, updatesStopped } from './standing.ts';

/** An Event, before it is tied to an object. */
export interface Notice {
  readonly type: 'Normal' | 'Warning';
  readonly reason: string;
  readonly message: string;
}

const normal = (reason: string, message = ''): Notice => ({ type: 'Normal', reason, message });
const warning = (reason: string, message = ''): Notice => ({ type: 'Warning', reason, message });

function isRollback(from: string | undefined, to: string | undefined): boolean {
  const [before, after] = [parseVersion(from ?? ''), parseVersion(to ?? '')];
  return before !== undefined && after !== undefined && compareVersions(after, before) < 0;
}

/** What is amiss with a Subscription, by a key that stays the same for as long as that lasts. */
function concernsOf(subscription: Subscription): Map<string, Notice> {
  const concerns = new Map<string, Notice>();
  const add = (notice: Notice, detail = '') => concerns.set(`${notice.reason} ${detail}`, notice);
  const obstacle = obstacleOf(subscription);
  const unpacking = raisedOn(subscription, 'BundleUnpackFailed');
  const held = raisedOn(subscription, 'UpgradeHeld');
  const stopped = updatesStopped(subscription);
  const { currentCSV, installPlanRef } = subscription.status ?? {};

  if (unpacking) add(warning(unpacking.type, unpacking.message), unpacking.message);
  else if (obstacle?.reason && obstacle.reason !== 'RequiresApproval')
    add(warning(obstacle.reason, obstacle.message));
  if (isAwaitingApproval(subscription)) {
    const message = `${currentCSV} waits for the approval of InstallPlan ${installPlanRef?.name}.`;
    add(normal('RequiresApproval', message), installPlanRef?.name);
  }
  if (held && held.reason !== 'RolloutInProgress' && held.reason !== obstacle?.reason)
    add((held.reason?.startsWith('Roll') ? warning : normal)(held.type, held.message), held.reason);
  if (stopped) add(warning('UpdatesStopped', stopped.message), stopped.reason);
  for (const type of ['Deprecated', 'UninstallBlocked', 'UpgradePolicyInvalid']) {
    const condition = raisedOn(subscription, type);
    if (condition) add(warning(type, condition.message), condition.message);
  }
  return concerns;
}

function arrivalOf(before: Subscription, after: Subscription): Notice | undefined {
  const [from, to] = [before.status?.runningVersion, after.status?.runningVersion];
  const { name } = after.spec;
  if (to && from && to !== from) {
    const reason = isRollback(from, to) ? 'RolledBack' : 'Upgraded';
    return normal(reason, `${name} went from ${from} to ${to}.`);
  }
  // An operator that was only taken over had no `Ready`, or was ready already.
  if (to && !from && readyOf(before)?.status === 'False')
    return normal('Installed', `${name} ${to} is installed.`);
  const ready = readyOf(after);
  return obstacleOf(before) && ready?.status === 'True'
    ? normal('Recovered', ready.message)
    : undefined;
}

/** The Events for one change of a Subscription. A plain install has one in all. */
export function subscriptionEvents(before: Subscription, after: Subscription): Notice[] {
  const known = concernsOf(before);
  const arrival = arrivalOf(before, after);
  const concerns = [...concernsOf(after)].flatMap(([key, notice]) =>
    known.has(key) ? [] : notice,
  );
  return arrival ? [arrival, ...concerns] : concerns;
}

/** The Events for one change of a plan. An Automatic first install that meets nothing has none. */
export function planEvents(before: InstallPlan, after: InstallPlan, isUpgrade: boolean): Notice[] {
  const csvs = after.spec.clusterServiceVersionNames.join(', ');
  const begins = (holds: (plan: InstallPlan) => boolean) => holds(after) && !holds(before);
  const isStalled = (plan: InstallPlan) =>
    !hasFailed(plan) && Boolean(plan.status?.message) && !awaitsItsTime(plan);
  const isManual = after.spec.approval === 'Manual';

  const events: Notice[] = [];
  if (begins(awaitsApproval))
    events.push(normal('RequiresApproval', `The install of ${csvs} waits for approval.`));
  if (begins(({ spec }) => spec.approved))
    events.push(normal('Approved', `The install of ${csvs} was approved.`));
  if (begins(isStalled)) events.push(warning('Stalled', after.status?.message));
  if (begins(hasFailed)) events.push(warning('Failed', after.status?.message));
  if (begins(isComplete) && (isUpgrade || isManual || before.status?.message))
    events.push(normal('Complete', `The objects of ${csvs} are written.`));
  return events;
}

export interface Milestone {
  readonly action: 'installed' | 'upgraded' | 'rolled back' | 'removed';
  /** The CSV that it takes over from. */
  readonly from?: string;
}

/** What one change of a CSV means for its operator. `predecessor` is the live CSV that it replaces. */
export function milestoneOf(
  before: ClusterServiceVersion,
  after: ClusterServiceVersion | undefined,
  predecessor: ClusterServiceVersion | undefined,
): Milestone | undefined {
  const { phase, conditions = [] } = before.status ?? {};
  if (!after) {
    // One that was never deleted has only left the cache.
    const isReplaced = phase === 'Replacing' || phase === 'Deleting';
    return before.metadata.deletionTimestamp && !isReplaced ? { action: 'removed' } : undefined;
  }
  if (phase === 'Succeeded' || after.status?.phase !== 'Succeeded') return undefined;
  if (predecessor) {
    const isBack = isRollback(predecessor.spec.version, after.spec.version);
    return { action: isBack ? 'rolled back' : 'upgraded', from: predecessor.metadata.name };
  }
  const hasRecovered = conditions.some((each) => each.phase === 'Succeeded');
  return hasRecovered ? undefined : { action: 'installed' };
}
