import { timestamp, type OLMConfig, type UpgradePolicy } from '@olm-ts/api';

/** The policy that applies to one Subscription or extension. */
export interface EffectivePolicy extends Required<UpgradePolicy> {
  readonly paused: boolean;
  /** Whether the windows are the cluster's, which messages have to say. */
  readonly inheritsWindows: boolean;
}

/** Each field is the object's own, or else the cluster's. Only the cluster can pause. */
export function effectivePolicy(
  own: UpgradePolicy | undefined,
  config: Pick<OLMConfig, 'spec'> | undefined,
): EffectivePolicy {
  const cluster = config?.spec?.upgradePolicy;
  return {
    requireApprovalFor: own?.requireApprovalFor ?? cluster?.requireApprovalFor ?? [],
    windows: own?.windows ?? cluster?.windows ?? [],
    onFailure: own?.onFailure ?? cluster?.onFailure ?? 'Hold',
    paused: cluster?.paused === true,
    inheritsWindows: own?.windows === undefined,
  };
}

const HOLD_REASONS = [
  'UpgradesPaused',
  'OutsideMaintenanceWindow',
  'InvalidUpgradePolicy',
] as const;

/** Whether a condition's reason is that of a `Hold`. */
export const isHoldReason = (reason: string | undefined): boolean =>
  HOLD_REASONS.some((each) => each === reason);

/** Why no upgrade may start now. */
export interface Hold {
  readonly reason: (typeof HOLD_REASONS)[number];
  /** Completes a sentence that starts with what waits: "etcd.v2 waits …". */
  readonly message: string;
}

/** Whether upgrades may start at one moment. */
export interface Timing {
  readonly hold?: Hold | undefined;
  /** What is wrong with a window. It is set during a freeze too. */
  readonly problem?: string | undefined;
  /** When the clock alone may next change the answer, in epoch milliseconds. */
  readonly changesAt?: number | undefined;
}

const PAUSED: Hold = {
  reason: 'UpgradesPaused',
  message:
    'while upgrades are paused in the whole cluster, ' +
    'until an administrator removes spec.upgradePolicy.paused from OLMConfig cluster.',
};

/** Judges the freeze and the windows at `now`. The cron library is loaded by the first window. */
export async function upgradeTiming(policy: EffectivePolicy, now: Date): Promise<Timing> {
  const timing = policy.windows.length > 0 ? await windowTiming(policy, now) : {};
  return policy.paused ? { hold: PAUSED, problem: timing.problem } : timing;
}

async function windowTiming(policy: EffectivePolicy, now: Date): Promise<Timing> {
  const { windowsAt } = await import('./windows.ts');
  const state = windowsAt(policy.windows, now.getTime());
  const owner = policy.inheritsWindows ? ' of OLMConfig cluster' : '';
  if (state.is === 'invalid') {
    const problem = `spec.upgradePolicy.windows[${state.index}]${owner} ${state.cause}.`;
    const message = `until the upgrade policy is corrected: ${problem}`;
    return { hold: { reason: 'InvalidUpgradePolicy', message }, problem };
  }
  if (state.is === 'open') return { changesAt: state.until };
  const { schedule, duration, timeZone } = state.next;
  const message =
    `until ${timestamp(new Date(state.until))}, when the next maintenance window${owner} opens ` +
    `("${schedule}" in ${timeZone || 'UTC'}, for ${duration}).`;
  return { hold: { reason: 'OutsideMaintenanceWindow', message }, changesAt: state.until };
}
