import { timestamp, type CsvStatus, type RequirementStatus } from '@olm-ts/api';
import { stageDelayMs } from '../stage-delay.ts';

const HISTORY_LIMIT = 20;

export type CsvPhase =
  'Pending' | 'InstallReady' | 'Installing' | 'Succeeded' | 'Failed' | 'Replacing' | 'Deleting';

/** A move to a phase, or to another reason within one. */
export interface Transition {
  readonly phase: CsvPhase;
  readonly reason: string;
  readonly message: string;
}

function isAt(status: CsvStatus, { phase, reason }: Omit<CsvStatus, 'conditions'>): boolean {
  return status.phase === phase && status.reason === reason;
}

/** The status after a transition. A new message alone adds nothing to the history. */
export function afterTransition(status: CsvStatus, transition: Transition, now: Date): CsvStatus {
  const unmoved = isAt(status, transition);
  if (unmoved && status.message === transition.message) return status;
  const since = status.phase === transition.phase ? status.lastTransitionTime : undefined;
  const { phase, reason, message } = transition;
  const lastUpdateTime = timestamp(now);
  const entry = {
    phase,
    reason,
    message,
    lastUpdateTime,
    lastTransitionTime: since ?? lastUpdateTime,
  };
  if (unmoved) return { ...status, ...entry };
  const conditions = [...(status.conditions ?? []), entry].slice(-HISTORY_LIMIT);
  return { ...status, ...entry, conditions };
}

/**
 * The transitions of one pass that are worth recording. A retry that ends in the failure it began
 * with is none, so a lasting failure is written once and does not cycle through Pending.
 */
export function worthRecording(from: CsvStatus, path: readonly Transition[]): Transition[] {
  const last = path.at(-1);
  if (last?.phase !== 'Failed' || !isAt(from, last)) return [...path];
  return from.message === last.message ? [] : [last];
}

/** How long a pass's outcome may wait: a rollout rewords what it waits for several times a second. */
export function rewordingDelayMs(from: CsvStatus, path: readonly Transition[], now: Date): number {
  const isRewording =
    from.phase === 'Installing' && path.length > 0 && path.every((each) => isAt(from, each));
  return isRewording ? stageDelayMs(from.lastUpdateTime, now) : 0;
}

/** What a pass observed, which goes into the status beside the phase. */
interface Observed {
  readonly requirements: RequirementStatus[];
  readonly rotateAt?: Date | undefined;
}

/** A CSV's status after one pass along `path`, and the Events that tell of it. */
export function statusAfterPass(
  from: CsvStatus,
  path: readonly Transition[],
  now: Date,
  observed?: Observed,
) {
  let status = from;
  const events: { type: 'Normal' | 'Warning'; reason: string; message: string }[] = [];
  for (const transition of worthRecording(from, path)) {
    const { phase, reason, message } = transition;
    if (!isAt(status, transition) && reason !== 'DetectedClusterChange') {
      events.push({ type: phase === 'Failed' ? 'Warning' : 'Normal', reason, message });
    }
    status = afterTransition(status, transition, now);
  }
  // Its successor takes its accounts and CRDs over, which is no news.
  if (!observed || status.phase === 'Replacing' || status.phase === 'Deleting')
    return { status, events };

  const { requirements, rotateAt } = observed;
  const isRenewed = rotateAt && rotateAt > new Date(from.certsRotateAt ?? 0);
  status = {
    ...status,
    requirementStatus: requirements.length > 0 ? requirements : undefined,
    ...(rotateAt && { certsRotateAt: timestamp(rotateAt) }),
    ...(isRenewed && { certsLastUpdated: timestamp(now) }),
  };
  return { status, events };
}
