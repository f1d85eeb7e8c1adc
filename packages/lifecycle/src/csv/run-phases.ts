import type { CsvStatus } from '@olm-ts/api';
import type { ClusterView } from '@olm-ts/installer';
import { ApiError, hasStatus, isForbidden, OwnedByAnotherError } from '@olm-ts/kube';
import {
  afterInstall,
  afterTransition,
  assessCsv,
  nextTransition,
  type Assessment,
  type CsvInstall,
  type InstallFailure,
  type Transition,
} from '@olm-ts/v0-rules';
import { installComponents, repairComponents, type Writer } from './write-components.ts';

export interface Pass {
  readonly path: readonly Transition[];
  readonly assessment: Assessment;
  /** Set when the pass must be tried again, with backoff. */
  readonly retry?: Error | undefined;
}

/** Takes a CSV as far through its phases as it can go now, writing its objects on the way. */
export async function runPhases(
  writer: Writer & { install: CsvInstall },
  view: ClusterView,
  initial: Assessment,
): Promise<Pass> {
  const path: Transition[] = [];
  let status = writer.install.csv.status ?? {};
  let assessment = initial;
  const end = (retry?: Error) => ({ path, assessment, retry });
  const take = (transition: Transition) => {
    path.push(transition);
    status = afterTransition(status, transition, assessment.now);
  };

  try {
    if (assessment.components && needsOnlyRepairs(status, assessment)) {
      await repairComponents(writer, assessment.components);
    }
    for (let installed = false; ;) {
      const next = nextTransition(status, assessment);
      if (installed && (next?.phase === 'Pending' || next?.phase === 'InstallReady')) {
        return end(new Error(`What was just installed has changed again: ${next.message}`));
      }
      if (next) take(next);
      // A failure is shown before anything is done about it.
      if (next?.phase === 'Failed' || (!next && status.phase !== 'InstallReady')) return end();
      if (next) continue;

      await installComponents(writer, view);
      installed = true;
      assessment = assessCsv(writer.install, view, new Date());
      take(afterInstall());
    }
  } catch (error) {
    const failure = asInstallFailure(error);
    if (!failure) throw error;
    take(afterInstall(failure));
    // Quotas and admission policies are not watched, and the server learns of new rights late.
    return end(error as Error);
  }
}

function needsOnlyRepairs({ phase, reason }: CsvStatus, { health, lineage }: Assessment): boolean {
  const installed =
    phase === 'Installing' || phase === 'Succeeded' || reason === 'InstallCheckFailed';
  const whole = ['healthy', 'rolling', 'unavailable', 'stalled'].includes(health.state);
  return installed && whole && lineage.descendants.length === 0;
}

/** Undefined for what says nothing about the CSV, such as a stale cache or a busy server. */
function asInstallFailure(error: unknown): InstallFailure | undefined {
  if (error instanceof OwnedByAnotherError) return { cause: 'conflict', message: error.message };
  if (!(error instanceof ApiError) || hasStatus(error, 404, 409, 429, 503, 504)) return undefined;
  return { cause: isForbidden(error) ? 'forbidden' : 'other', message: error.message };
}
