import type { CsvStatus } from '@olm-ts/api';
import type { CsvProblem, Health, Lineage } from '@olm-ts/installer';
import { isPlanned, isRetiring } from '@olm-ts/resolver';
import { isGateReason } from '@olm-ts/tenancy';
import type { CsvPhase, Transition } from './transitions.ts';

const INSTALL_TIMEOUT_MS = 5 * 60_000;

/** What is known of a CSV that has passed its OperatorGroup's gates. */
export interface CsvFacts {
  readonly now: Date;
  readonly lineage: Lineage;
  /** The group's `serviceAccountName`, while that account does not exist. */
  readonly missingAccount?: string | undefined;
  readonly problem?: CsvProblem | undefined;
  readonly requirementsMet: boolean;
  /** Why its predecessor may not be replaced now. */
  readonly upgradeBlocker?: string | undefined;
  /** Who else has a claim to one of its APIs. */
  readonly conflict?: string | undefined;
  /** When the first of its certificates is due. */
  readonly rotateAt?: Date | undefined;
  readonly health: Health;
  /** The longest that one of its Deployments asks to be given for a rollout. */
  readonly progressDeadlineSeconds?: number | undefined;
}

type Step = (status: CsvStatus, facts: CsvFacts) => Transition | undefined;

const to = (phase: CsvPhase, reason: string, message: string) => ({ phase, reason, message });

const UNCHECKED = to('Pending', 'RequirementsUnknown', 'requirements not yet checked');
const UNMET = to('Pending', 'RequirementsNotMet', "one or more requirements couldn't be found");
const SUCCEEDED = to('Succeeded', 'InstallSucceeded', 'install strategy completed with no errors');

interface InstallFailure {
  readonly cause: 'forbidden' | 'conflict' | 'other';
  readonly message: string;
}

const FAILURE_REASONS = {
  forbidden: 'InstallComponentFailedNoRetry',
  conflict: 'OwnerConflict',
  other: 'InstallComponentFailed',
};

/** The step out of InstallReady, which depends on how the writes went. */
export function afterInstall(failure?: InstallFailure): Transition {
  if (!failure) {
    return to('Installing', 'InstallSucceeded', 'waiting for install components to report healthy');
  }
  const { cause, message } = failure;
  return to('Failed', FAILURE_REASONS[cause], `install strategy failed: ${message}`);
}

function refused({ problem }: CsvFacts): Transition | undefined {
  return problem && to('Failed', problem.reason, problem.message);
}

function rotation({ rotateAt, now }: CsvFacts): Transition | undefined {
  if (!rotateAt || rotateAt > now) return undefined;
  return to('Pending', 'NeedsCertRotation', 'CSV owns resources that require a cert refresh');
}

/** Acts on the health check. `unready` is the phase's own answer to an install that is not ready. */
function checked(health: Health, unready: Omit<Transition, 'message'>): Transition {
  if (health.state === 'healthy') return SUCCEEDED;
  const message = `installing: ${health.message}`;
  if (health.state === 'uncertified') return to('Pending', 'NeedsReinstall', message);
  if (health.state === 'stale') return to('InstallReady', unready.reason, message);
  if (health.state !== 'stalled') return { ...unready, message };
  return to('Failed', 'InstallCheckFailed', `install failed: ${health.message}`);
}

const isIncomplete = ({ state }: Health) => state === 'missing' || state === 'api-missing';
const REINSTALL = { phase: 'Pending', reason: 'NeedsReinstall' } as const;

const pending: Step = (_status, facts) => {
  if (facts.upgradeBlocker) {
    const message = `operator is not upgradeable: ${facts.upgradeBlocker}`;
    return to('Pending', 'OperatorConditionNotUpgradeable', message);
  }
  if (facts.problem?.reason === 'InvalidInstallStrategy') return refused(facts);
  if (!facts.requirementsMet) return UNMET;
  if (facts.problem) return refused(facts);
  if (facts.conflict) return to('Failed', 'OwnerConflict', facts.conflict);
  if (facts.missingAccount) {
    const message = `the OperatorGroup's service account ${facts.missingAccount} does not exist`;
    return { ...UNMET, message };
  }
  const [predecessor] = facts.lineage.ancestors;
  if (predecessor && !isRetiring(predecessor)) {
    const { name } = predecessor.metadata;
    const message = `waiting to replace csv ${name}, which must first have succeeded or failed`;
    return predecessor.status?.phase === 'Succeeded' ? undefined : { ...UNCHECKED, message };
  }
  return to('InstallReady', 'AllRequirementsMet', 'all requirements found, attempting install');
};

/** When a CSV that is Installing will have taken too long. */
export function installDeadline(
  { lastTransitionTime }: CsvStatus,
  { progressDeadlineSeconds = 0 }: CsvFacts,
): Date {
  const allowedMs = Math.max(INSTALL_TIMEOUT_MS, progressDeadlineSeconds * 1000);
  return new Date(Date.parse(lastTransitionTime ?? '') + allowedMs);
}

const installing: Step = (status, facts) => {
  const { health, now } = facts;
  if (facts.problem) return refused(facts);
  if (isIncomplete(health)) return checked(health, REINSTALL);
  const next = checked(health, { phase: 'Installing', reason: 'InstallWaiting' });
  const late = next.phase === 'Installing' && installDeadline(status, facts) <= now;
  return late ? to('Failed', 'InstallCheckFailed', 'install timeout') : next;
};

const succeeded: Step = (_status, facts) => {
  const { health, now } = facts;
  const overriding = refused(facts) ?? rotation(facts);
  if (overriding) return overriding;
  if (health.state === 'api-missing')
    return to('Failed', 'APIServiceResourceIssue', health.message);
  if (!facts.requirementsMet)
    return to('Failed', 'RequirementsNotMet', 'requirements no longer met');
  // A rollout that someone started by hand is no failure while the operator stays available.
  if (health.state === 'rolling') return undefined;
  if (health.state === 'unavailable' && health.graceUntil && health.graceUntil > now)
    return undefined;
  return checked(health, { phase: 'Failed', reason: 'ComponentUnhealthy' });
};

const failed: Step = ({ reason }, facts) => {
  const { health } = facts;
  if (reason === 'InstallComponentFailedNoRetry') {
    return to('Pending', 'DetectedClusterChange', 'Cluster resources changed state');
  }
  if (reason === 'InstallComponentFailed') return { ...REINSTALL, message: 'retrying the install' };
  if (isGateReason(reason) || reason === 'OwnerConflict' || facts.problem) return UNCHECKED;
  if (!facts.requirementsMet) return UNMET;
  if (health.state === 'api-missing') {
    return to('Pending', 'APIServiceResourcesNeedReinstall', health.message);
  }
  // Writing the same objects again would not make them ready.
  const waits = health.state === 'unavailable' || health.state === 'rolling';
  if (reason === 'InstallCheckFailed' && waits) return rotation(facts);
  const next = rotation(facts) ?? checked(health, REINSTALL);
  // The way back leads through Pending, whose checks it may never have passed.
  return next.phase === 'InstallReady' ? { ...next, phase: 'Pending' } : next;
};

/**
 * The next step of a CSV that another replaces. It goes only once a successor has Succeeded, and so
 * owns all that it needs.
 */
export function handOver(
  { phase, conditions }: CsvStatus,
  { ancestors, descendants }: Lineage,
): Transition | undefined {
  const [successor] = descendants;
  if (!successor || phase === 'Deleting') return undefined;
  const superseded = descendants.some(({ status }) => status?.phase === 'Succeeded');
  if (phase === 'Replacing' && superseded && ancestors.length === 0) {
    const message =
      'has been replaced by a newer ClusterServiceVersion that has successfully installed.';
    return to('Deleting', 'Replaced', message);
  }
  // Resolution has decided that a planned successor is due. One made by hand waits its turn.
  const hasHadItsTurn =
    ['Succeeded', 'Failed', 'Replacing'].includes(phase ?? '') ||
    conditions?.some((each) => each.phase === 'Succeeded');
  if (!hasHadItsTurn && !descendants.some(isPlanned)) return undefined;
  return to('Replacing', 'BeingReplaced', `being replaced by csv: ${successor.metadata.name}`);
}

const STEPS: Partial<Record<string, Step>> = {
  Pending: pending,
  // With nothing against it, the caller installs, and then takes `afterInstall`.
  InstallReady: (_status, facts) => refused(facts),
  Installing: installing,
  Succeeded: succeeded,
  Failed: failed,
  Replacing: () => ({ ...REINSTALL, message: 'the csv that was replacing this one is gone' }),
  Deleting: () => undefined,
};

/** The transition that a CSV makes next, if any. */
export function nextTransition(status: CsvStatus, facts: CsvFacts): Transition | undefined {
  const step = STEPS[status.phase ?? ''];
  const next = handOver(status, facts.lineage) ?? (step ? step(status, facts) : UNCHECKED);
  const moves = (['phase', 'reason', 'message'] as const).some(
    (key) => next?.[key] !== status[key],
  );
  return moves ? next : undefined;
}
