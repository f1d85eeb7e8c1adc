import { isConditionTrue, type ClusterServiceVersion } from '@olm-ts/api';
import { isInVersionRange } from '@olm-ts/resolver';
import { diagnoseCatalog, missingCatalog } from './catalog.ts';
import { diagnoseCsv } from './csv.ts';
import { about, type Diagnosis, type Observed } from './diagnosis.ts';
import { awaitsApproval, diagnoseBypass, diagnosePlan, withWayPast } from './install-plan.ts';
import {
  diagnoseHeld,
  diagnoseResolution,
  diagnoseUnpacking,
  isPartOfConflict,
  lacksCatalog,
  policyHoldOf,
  raisedOn,
} from './resolution.ts';

/**
 * Says what keeps a Subscription from being ready, under this OLM or upstream's. It is ready, and
 * the result undefined, once what its spec asks for has Succeeded. A healthy operator that meets
 * `spec.version` stays ready without its catalog, and while an upgrade waits for its time, or for
 * approval unless it stands in for one that was refused.
 */
export function diagnose(observed: Observed): Diagnosis | undefined {
  const { subscription, csv, installPlan } = observed;
  const { currentCSV, installedCSV } = subscription.status ?? {};
  const isUntimely = !!policyHoldOf(subscription) && installPlan?.status?.phase !== 'Failed';
  const held =
    csv !== undefined && installPlan !== undefined && (awaitsApproval(installPlan) || isUntimely);
  const wanted =
    observed.wantedCsv ?? (held ? installedCSV : undefined) ?? currentCSV ?? installedCSV;

  const groups = diagnoseGroups(observed);
  if (groups) return groups;
  if (raisedOn(subscription, 'ResolutionFailed')?.reason === 'PackageNotAllowed')
    return diagnoseResolution(observed);
  if (csv === undefined || csv.metadata.name !== wanted) return diagnoseInstall(observed, wanted);

  const hasSucceeded = csv.status?.phase === 'Succeeded';
  // Upstream reports a passing conflict until the replaced CSV is gone.
  if (observed.wantedCsv !== undefined)
    return hasSucceeded ? undefined : diagnoseRollout(observed, csv);

  const { version, installPlanApproval } = subscription.spec;
  const isPinMet = !version || isInVersionRange(csv.spec.version ?? '', version);
  const approval = held ? diagnosePlan(observed, undefined) : undefined;
  if (!isPinMet) {
    const outOfReach =
      diagnoseHeld(observed, ['Blocked', 'RolledBack']) ?? diagnoseOutOfRange(observed);
    // A step on the way into the range is reported as any other rollout.
    const obstacle = approval ?? diagnoseResolution(observed) ?? outOfReach;
    if (obstacle) return obstacle;
  }
  if (!hasSucceeded) {
    const rollout = diagnoseRollout(observed, csv);
    const isStuck = csv.status?.phase === 'Failed' || csv.status?.phase === 'Pending';
    return approval && isStuck
      ? { ...approval, cause: `${approval.cause}, and ${wanted} does not run: ${rollout.cause}` }
      : rollout;
  }

  if (isPartOfConflict(subscription) && !lacksCatalog(subscription))
    return diagnoseResolution(observed);
  const isUpgradeDue = !isPinMet || installPlanApproval !== 'Manual';
  const unpacks = isUpgradeDue || raisedOn(subscription, 'BundleUnpackFailed');
  return (
    diagnoseBypass(observed) ??
    (unpacks ? diagnoseUnpacking(observed) : undefined) ??
    diagnoseHeld(observed, ['NoUpgradePath', ...(isUpgradeDue ? ['RolloutInProgress'] : [])]) ??
    (isPinMet ? undefined : diagnoseUnplanned(observed))
  );
}

/** The same condition also tells of a version beyond the range, which blocks nothing. */
function diagnoseOutOfRange(observed: Observed): Diagnosis | undefined {
  const held = diagnoseHeld(observed, ['OutsideVersionRange']);
  return held?.cause.includes(' is outside version ') ? held : undefined;
}

function diagnoseRollout(observed: Observed, csv: ClusterServiceVersion): Diagnosis {
  const { installPlan } = observed;
  const waits = installPlan !== undefined && awaitsApproval(installPlan);
  const plan = waits ? undefined : diagnosePlan(observed, csv.metadata.name);
  if (plan && (plan.certain || csv.status?.phase === 'Pending')) return plan;
  const rollout = diagnoseCsv(csv, observed);
  if (csv.status?.phase !== 'Failed' || rollout.stage === 'operator group') return rollout;
  return { ...rollout, remedy: withWayPast(observed, rollout.remedy) };
}

function diagnoseInstall(observed: Observed, wanted: string | undefined): Diagnosis {
  const { subscription, catalogSource } = observed;
  return (
    diagnosePlan(observed, wanted) ??
    (catalogSource ? diagnoseCatalog(catalogSource, observed) : missingCatalog(subscription)) ??
    diagnoseResolution(observed) ??
    diagnoseUnpacking(observed) ??
    diagnoseUnplanned(observed, wanted)
  );
}

/** For a Subscription that resolution has yet to answer. */
export function diagnoseUnplanned({ subscription }: Observed, wanted?: string): Diagnosis {
  return about('resolution', subscription, {
    reason: 'Resolving',
    cause: `OLM has not yet planned the install of ${wanted ?? subscription.spec.name}`,
    remedy: 'If this lasts, check that OLM is running, and read its log.',
    certain: false,
  });
}

function diagnoseGroups({ subscription, operatorGroups }: Observed): Diagnosis | undefined {
  const { namespace } = subscription.metadata;
  const [group, another] = operatorGroups;
  if (!group) {
    return about('operator group', subscription, {
      reason: 'NoOperatorGroup',
      cause: `Namespace ${namespace} has no OperatorGroup`,
      remedy: 'Create one there; an empty spec serves all namespaces.',
      certain: true,
    });
  }
  if (another) {
    const names = operatorGroups.map(({ metadata }) => metadata.name).sort();
    return about('operator group', subscription, {
      reason: 'TooManyOperatorGroups',
      cause: `Namespace ${namespace} has several OperatorGroups: ${names.join(', ')}`,
      remedy: 'Delete all but one.',
      certain: true,
    });
  }
  if (isConditionTrue(group.status?.conditions, 'OperatorGroupServiceAccount')) {
    return about('operator group', group, {
      reason: 'ServiceAccountNotFound',
      cause: `Its ServiceAccount ${group.spec?.serviceAccountName} does not exist`,
      remedy: 'Create that account, or remove spec.serviceAccountName.',
      certain: true,
    });
  }
  return undefined;
}
