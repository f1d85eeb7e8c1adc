// A plan completes without the objects whose API is missing. They are created when it appears.
import type { ClusterServiceVersion, InstallPlan, PlanStep } from '@olm-ts/api';
import { installs, isComplete, newestFirst } from './plan-state.ts';

/** The steps that a plan has passed over, because the cluster did not serve their kind. */
export function skippedSteps(plan: InstallPlan | undefined): PlanStep[] {
  return plan?.status?.plan?.filter(({ status }) => status === 'NotCreated') ?? [];
}

/** The plan that made a CSV as it is now: a reinstall or a rollback makes another for the same name. */
export function planThatInstalled(csvName: string, plans: readonly InstallPlan[]) {
  return newestFirst(plans.filter((plan) => isComplete(plan) && installs(plan, csvName)))[0];
}

/** A plan's skipped steps that are still wanted, given the plans and CSVs of its namespace. */
export function owedSteps(
  plan: InstallPlan,
  plans: readonly InstallPlan[],
  csvs: readonly ClusterServiceVersion[],
): PlanStep[] {
  const isCurrent = (name: string) =>
    csvs.some(({ metadata }) => metadata.name === name && !metadata.deletionTimestamp) &&
    !csvs.some(({ spec }) => spec.replaces === name) &&
    planThatInstalled(name, plans)?.metadata.name === plan.metadata.name;
  return skippedSteps(plan).filter(({ resolving }) => isCurrent(resolving));
}
