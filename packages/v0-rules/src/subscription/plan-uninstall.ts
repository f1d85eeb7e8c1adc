import {
  kinds,
  type ClusterServiceVersion,
  type InstallPlan,
  type KubeObject,
  type Operator,
} from '@olm-ts/api';
import { componentLabels, lineageOf } from '@olm-ts/installer';
import { isComplete } from '../plan/plan-state.ts';
import type { Progress } from './progress.ts';
import { restoredPlans } from './recovery.ts';

export interface Uninstall {
  readonly csvs: ClusterServiceVersion[];
  /** The plans that could still install them, or have no owner. Finished ones go with their Subscriptions. */
  readonly plans: InstallPlan[];
}

/** What goes with a Subscription in its namespace, given the Subscriptions that are `staying`. */
export function planUninstall(
  { subscription, installed, plan: latest }: Progress,
  staying: readonly Progress[],
  { csvs, plans }: { csvs: readonly ClusterServiceVersion[]; plans: readonly InstallPlan[] },
): Uninstall {
  const { metadata, spec } = subscription;
  const isOwn = (plan: InstallPlan) =>
    plan.metadata.uid === latest?.metadata.uid ||
    plan.metadata.ownerReferences?.some(({ uid }) => uid === metadata.uid);
  const open = plans.filter((plan) => isOwn(plan) && !isComplete(plan));
  const withLineage = (csv: ClusterServiceVersion) => {
    const { ancestors, descendants } = lineageOf(csv, csvs);
    return [csv, ...ancestors, ...descendants];
  };
  const isOfPackage = (csv: ClusterServiceVersion, name: string) =>
    Object.keys(componentLabels(name, metadata.namespace)).some(
      (label) => csv.metadata.labels?.[label] !== undefined,
    );
  const versionsOf = (name: string, head: string | undefined) =>
    csvs.filter((csv) => csv.metadata.name === head || isOfPackage(csv, name)).flatMap(withLineage);

  // A plan that stopped halfway may have made a dependency, but not yet its Subscription.
  const halfMade = csvs.filter((csv) =>
    open.some(
      ({ spec }) => spec.approved && spec.clusterServiceVersionNames.includes(csv.metadata.name),
    ),
  );
  const kept = staying.flatMap((each) => versionsOf(each.subscription.spec.name, each.installed));
  const leaving = new Set([...versionsOf(spec.name, installed), ...halfMade]);
  return {
    csvs: [...leaving].filter((csv) => !kept.includes(csv)),
    plans: [...open, ...restoredPlans(subscription, plans)],
  };
}

/**
 * Whether an Operator object has outlived its install, of which only CRDs can be left. One that a
 * person made, under a name other than `<package>.<namespace>` or ahead of its components, has not.
 */
export function isOperatorOver(operator: Operator, components: readonly KubeObject[]): boolean {
  const hasHadComponents = Boolean(operator.status?.components?.refs?.length);
  return (
    operator.metadata.name.includes('.') &&
    hasHadComponents &&
    components.every(({ kind }) => kind === kinds.CustomResourceDefinition.kind)
  );
}
