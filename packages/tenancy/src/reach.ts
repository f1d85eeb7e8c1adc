import type { KubeObject } from '@olm-ts/api';
import type { Admission } from './admission.ts';
import { annotatedTargets, type Targets } from './targets.ts';

/** Where an operator may have permissions and copies. Whatever it has elsewhere is taken away. */
export interface Reach {
  readonly targets: Targets;
  /** It keeps what it has in `targets`, but gains nothing until its group is put right. */
  readonly frozen: boolean;
}

/** An operator's reach, given what `admit` said of it. */
export function reachOf(csv: Pick<KubeObject, 'metadata'>, admission: Admission): Reach {
  if (admission.ok) return { targets: admission.targets, frozen: false };
  if (admission.removeDeployments) return { targets: [], frozen: true };
  // A group that is missing, or a second one, is a slip that should not break a running operator.
  return { targets: admission.targets ?? annotatedTargets(csv), frozen: true };
}
