import {
  ANNOTATIONS,
  type ClusterServiceVersion,
  type InstallPlan,
  type Subscription,
} from '@olm-ts/api';
import { recordOf } from '../plan/draft-plan.ts';
import { isComplete, newestFirst } from '../plan/plan-state.ts';

/** Where a Subscription stands. It is read from plans and CSVs, so a lost status write costs nothing. */
export interface Progress {
  readonly subscription: Subscription;
  /** Its CSV, if that exists. */
  readonly csv: ClusterServiceVersion | undefined;
  /** The name of that CSV. */
  readonly installed: string | undefined;
  /** Its latest plan. */
  readonly plan: InstallPlan | undefined;
  /** The CSV that the plan has yet to create. */
  readonly pending: string | undefined;
}

function latestPlan({ metadata, spec, status }: Subscription, plans: readonly InstallPlan[]) {
  for (const plan of newestFirst(plans)) {
    const { name, ownerReferences } = plan.metadata;
    const { targets } = recordOf(plan);
    if (targets.has(metadata.name) && ownerReferences?.some(({ uid }) => uid === metadata.uid)) {
      return { plan, target: targets.get(metadata.name) };
    }
    // A plan that came back from a backup has no status, and will never get one.
    if (!plan.status) continue;
    if (name === status?.installPlanRef?.name) return { plan, target: status.currentCSV };
    if (name === metadata.annotations?.[ANNOTATIONS.generatedBy] && !status?.installPlanRef) {
      return { plan, target: spec.startingCSV };
    }
  }
  return {};
}

export function progressOf(
  subscription: Subscription,
  csv: ClusterServiceVersion | undefined,
  plans: readonly InstallPlan[],
): Progress {
  const installed = csv?.metadata.name;
  const { plan, target } = latestPlan(subscription, plans);
  // A plan without steps is one restored from a backup, or one whose status is yet to be written.
  const isPending =
    plan?.status?.plan?.length && !isComplete(plan) && target && target !== installed;
  return { subscription, csv, installed, plan, pending: isPending ? target : undefined };
}
