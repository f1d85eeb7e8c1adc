import { ANNOTATIONS, findCondition, type InstallPlan } from '@olm-ts/api';
import { isHoldReason } from '@olm-ts/policy';
import { AWAIT_UPGRADEABLE } from './csv.ts';
import { about, type Diagnosis, type Observed } from './diagnosis.ts';
import { classify, WRITE_FAILURES } from './known-failures.ts';
import { diagnoseHeld, policyHoldOf } from './resolution.ts';

/** Whether a plan is drawn up, and runs as soon as someone approves it. */
export function awaitsApproval({ spec, status }: InstallPlan): boolean {
  return !spec.approved && status?.phase === 'RequiresApproval';
}

/** Whether a plan says that it waits for a maintenance window, or for the end of a freeze. */
export function awaitsItsTime({ status }: InstallPlan): boolean {
  return isHoldReason(findCondition(status?.conditions, 'Installed')?.reason);
}

/** Upstream's OLM writes no `observedGeneration`, and gets past nothing by itself. */
function recoversByItself({ subscription }: Observed): boolean {
  return subscription.status?.observedGeneration !== undefined;
}

/** A remedy for a broken version, with the ways round that version. */
export function withWayPast(observed: Observed, remedy: string): string {
  const { subscription, csv } = observed;
  if (!recoversByItself(observed) || !csv) return remedy;
  const fix = subscription.spec.version ? 'publish a fix within spec.version' : 'publish a fix';
  return `${remedy} Or ${fix}, or set spec.version to a version that works.`;
}

/** A plan that waits for approval in place of an upgrade that was approved, and could not be installed. */
export function diagnoseBypass(observed: Observed): Diagnosis | undefined {
  const { installPlan: plan, refusedPlans = [] } = observed;
  const bypassed = plan?.metadata.annotations?.[ANNOTATIONS.planBypasses]?.split(',');
  const approval = plan && awaitsApproval(plan) ? diagnosePlan(observed, undefined) : undefined;
  if (!bypassed?.[0] || !approval) return undefined;
  const refusal = refusedPlans.find(({ spec }) =>
    spec.clusterServiceVersionNames.some((name) => name === bypassed[0]),
  )?.status?.message;
  return {
    ...approval,
    reason: 'UpgradeRefused',
    cause: `${approval.cause}, because ${bypassed.join(', ')} could not be installed${refusal ? `: ${refusal}` : ''}`,
    remedy: `${approval.remedy} Or remove the cause, and the refused plan goes on.`,
  };
}

/** What holds up the plan that installs the `wanted` CSV, if there is such a plan. */
export function diagnosePlan(
  observed: Observed,
  wanted: string | undefined,
): Diagnosis | undefined {
  const { installPlan: plan } = observed;
  if (!plan || plan.status?.phase === 'Complete') return undefined;
  if (wanted !== undefined && !plan.spec.clusterServiceVersionNames.includes(wanted)) {
    return undefined;
  }
  const { name, namespace } = plan.metadata;
  const failed = plan.status?.phase === 'Failed';
  if (awaitsApproval(plan)) {
    return about('approval', plan, {
      reason: 'RequiresApproval',
      cause: `The install of ${plan.spec.clusterServiceVersionNames.join(', ')} waits for approval`,
      remedy: `Run "olm-run approve ${name} -n ${namespace}", or set spec.approved to true.`,
      certain: false,
    });
  }

  const hold = policyHoldOf(observed.subscription);
  if (hold && !failed) return diagnoseHeld(observed, [hold]);

  const installed = findCondition(plan.status?.conditions, 'Installed');
  const error = (installed?.status === 'False' && installed.message) || plan.status?.message;
  // The Subscription may have learnt before its plan that the wait is over.
  if ((!error || awaitsItsTime(plan)) && !failed) {
    return about('install plan', plan, {
      reason: 'Installing',
      cause: 'Its objects are being created',
      remedy: 'If this lasts, check that OLM is running, and read its log.',
      certain: false,
    });
  }
  const cause = error?.replace(/^retrying execution due to error: /, '') ?? 'The plan failed';
  if (cause.includes('is not upgradeable')) {
    return about('requirements', plan, {
      reason: 'OperatorConditionNotUpgradeable',
      cause,
      remedy: AWAIT_UPGRADEABLE,
      certain: false,
    });
  }
  const retry = recoversByItself(observed)
    ? 'Remove the cause, and the plan goes on.'
    : 'Remove the cause; if the plan then stays Failed, delete it to get a new one.';
  const finding = {
    reason: failed ? 'InstallPlanFailed' : 'InstallPlanRetrying',
    remedy: failed ? retry : 'OLM keeps trying. If this lasts, remove the cause.',
    certain: failed,
    ...classify(cause, WRITE_FAILURES),
    cause,
  };
  const remedy = failed ? withWayPast(observed, finding.remedy) : finding.remedy;
  return about('install plan', plan, { ...finding, remedy });
}
