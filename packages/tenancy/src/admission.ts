import {
  ANNOTATIONS,
  type ClusterServiceVersion,
  type KubeObject,
  type OperatorGroup,
} from '@olm-ts/api';
import { contentHash } from '@olm-ts/naming';
import { claimApis, type TenancyView } from './api-conflicts.ts';
import { chooseGroup } from './choose-group.ts';
import { checkInstallModes } from './install-modes.ts';
import type { TenancyProblem } from './problem.ts';
import type { ApiProvider } from './provided-apis.ts';
import { annotatedTargets, memberAnnotations, targetsOf, type Targets } from './targets.ts';

/** The part of a CSV that admission reads. */
export type Candidate = Pick<KubeObject, 'metadata'> &
  ApiProvider & { readonly spec: Pick<ClusterServiceVersion['spec'], 'installModes'> };

interface Outcome {
  /** All the annotations that the CSV must bear: its own, and those of its group. */
  readonly annotations: Record<string, string>;
  /** What the group's `olm.providedAPIs` must become, if it must change. */
  readonly providedApis?: string[] | undefined;
}

/** The CSV may run, under this group and for these targets. */
interface Admitted extends Outcome {
  readonly ok: true;
  readonly group: OperatorGroup;
  readonly targets: Targets;
}

/** The CSV may not run, and why. */
export interface Refused extends Outcome, TenancyProblem {
  readonly ok: false;
  /** Absent, like `targets`, when the namespace has no group or several. */
  readonly group?: OperatorGroup;
  readonly targets?: Targets;
  /** Another operator has the right to its APIs, so this one must stop. */
  readonly removeDeployments: boolean;
}

/** What `admit` decides. */
export type Admission = Admitted | Refused;

/** Decides whether a CSV may run in `namespace`: one group, targets, install modes, then APIs. */
export function admit(csv: Candidate, namespace: string, view: TenancyView): Admission {
  const { group, problem } = chooseGroup(namespace, view.groups);
  if (!group) {
    const annotations = csv.metadata.annotations ?? {};
    return { ok: false, ...problem, annotations, removeDeployments: false };
  }

  const targets = targetsOf(group, view.listNamespaces);
  const member = { group, targets, annotations: memberAnnotations(csv, group, targets) };
  const misfit = checkInstallModes(csv.spec.installModes, namespace, targets);
  if (misfit) return { ok: false, ...misfit, ...member, removeDeployments: false };

  const { problem: conflict, providedApis } = claimApis(csv, member, view);
  if (conflict) return { ok: false, ...conflict, ...member, providedApis, removeDeployments: true };
  return { ok: true, ...member, providedApis };
}

/** Whether a change of a group can change what `admit` says of any CSV. */
export function affectsAdmission(current?: OperatorGroup, previous?: OperatorGroup): boolean {
  const hash = ({ metadata, spec, status }: OperatorGroup) =>
    contentHash([metadata.uid, metadata.annotations?.[ANNOTATIONS.providedApis], spec, status]);
  return !current || !previous || hash(current) !== hash(previous);
}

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
