import {
  compareText,
  datedConditions,
  timestamp,
  type InstallPlan,
  type InstallPlanStatus,
  type PlanStep,
} from '@olm-ts/api';

const DONE = new Set(['Created', 'Present', 'NotCreated']);
const PLANS_KEPT = 5;
/** The API server establishes CRDs one at a time, and waits 5 s first if it has peers. */
const USUAL_CRD_WAIT_MS = 15_000;
const RETRYING = 'retrying execution due to error: ';

/** Whether a step needs no further write. */
export const isStepDone = ({ status }: PlanStep): boolean => DONE.has(status);
/** Whether all of a plan's steps are done. */
export const isComplete = ({ status }: InstallPlan): boolean => status?.phase === 'Complete';
export const hasFailed = ({ status }: InstallPlan): boolean => status?.phase === 'Failed';
export const installs = ({ spec }: InstallPlan, csv: string): boolean =>
  spec.clusterServiceVersionNames.includes(csv);

export function hasStepsLeft({ status }: InstallPlan): boolean {
  return !status?.plan?.every(isStepDone);
}

/** Whether a plan's steps are due or under way. One without steps is never run. */
export function isRunning({ spec, status }: InstallPlan): boolean {
  if (!status?.plan?.length) return false;
  return status.phase === 'Installing' || (status.phase === 'RequiresApproval' && spec.approved);
}

/** Whether a plan runs, and is neither held nor failing. */
export function isUnderWay(plan: InstallPlan): boolean {
  return isRunning(plan) && !plan.status?.message;
}

/** The time, in epoch milliseconds, from which a plan that keeps failing counts as refused. */
export function refusedFrom(plan: InstallPlan, retryMs: number): number | undefined {
  if (hasFailed(plan)) return 0;
  const { message, startTime = '' } = plan.status ?? {};
  return isRunning(plan) && message?.startsWith(RETRYING)
    ? Date.parse(startTime) + retryMs
    : undefined;
}

/**
 * The steps whose new CRDs are now served. Those come one by one, so at first they
 * count only together. Later each counts, so that the plan shows which one is stuck.
 */
export function stepsNowServed(
  steps: readonly PlanStep[],
  isServed: (crd: string) => boolean,
  startTime: string | undefined,
  now: Date,
): PlanStep[] {
  const waiting = steps.filter(({ status }) => status === 'WaitingForApi');
  const served = waiting.filter(({ resource }) => isServed(resource.name));
  const isLate = now.getTime() - Date.parse(startTime ?? '') > USUAL_CRD_WAIT_MS;
  return isLate || served.length === waiting.length ? served : [];
}

/** How one attempt to run a plan ended. */
export type Attempt = { readonly steps?: PlanStep[] | undefined } & (
  | { readonly outcome: 'progressed' }
  /** The namespace is not fit to install into, or the running version or a policy asks it to wait. */
  | {
      readonly outcome: 'held';
      readonly cause: string;
      readonly reason?: string;
      readonly waitMs?: number | undefined;
    }
  /** `denied` is retried for ever, `erred` for a while; `refused` needs something to change. */
  | { readonly outcome: 'denied' | 'erred' | 'refused'; readonly cause: string }
);

/** A plan's status after an attempt. An error fails it once it has been retried for `retryMs`. */
export function statusAfter(
  status: InstallPlanStatus,
  attempt: Attempt,
  retryMs: number,
  now: Date,
): InstallPlanStatus {
  const plan = attempt.steps ?? status.plan ?? [];
  const installed = (fields: { status: string; reason?: string; message?: string }) => {
    const dated = datedConditions([{ type: 'Installed', ...fields }], status.conditions, now);
    return dated.map((each) => ({ ...each, lastUpdateTime: each.lastTransitionTime }));
  };

  if (attempt.outcome === 'held') {
    const { cause: message, reason = 'InstallCheckFailed' } = attempt;
    const conditions = installed({ status: 'False', reason, message });
    // A policy may hold it for days, in which it must not seem to lack its approval.
    return { ...status, ...(attempt.reason && { phase: 'Installing' }), message, conditions };
  }
  const startTime = status.startTime ?? timestamp(now);
  const started = {
    ...status,
    plan,
    startTime,
    phase: 'Installing',
    message: undefined,
    conditions: undefined,
  };
  if (attempt.outcome === 'progressed') {
    if (!plan.every(isStepDone)) return started;
    return { ...started, phase: 'Complete', conditions: installed({ status: 'True' }) };
  }
  const message = attempt.cause;
  const overdue = now.getTime() - Date.parse(startTime) >= retryMs;
  if (attempt.outcome === 'denied' || (attempt.outcome === 'erred' && !overdue)) {
    return { ...started, message: RETRYING + message };
  }
  const conditions = installed({ status: 'False', reason: 'InstallComponentFailed', message });
  return { ...started, phase: 'Failed', message, conditions };
}

export function newestFirst(plans: readonly InstallPlan[]): InstallPlan[] {
  const age = ({ metadata }: InstallPlan) => `${metadata.creationTimestamp} ${metadata.name}`;
  return plans.toSorted(
    (a, b) => (b.spec.generation ?? 0) - (a.spec.generation ?? 0) || compareText(age(b), age(a)),
  );
}

/** A namespace's plans beyond the newest five, except those that run or that `inUse` names. */
export function plansToCollect(
  plans: readonly InstallPlan[],
  inUse: ReadonlySet<string | undefined>,
): InstallPlan[] {
  return newestFirst(plans)
    .slice(PLANS_KEPT)
    .filter((plan) => !inUse.has(plan.metadata.name) && !isUnderWay(plan));
}
