// A plan may be approved, retried or written by hand long after it was resolved, so policies are
// asked again just before it writes.
import {
  ANNOTATIONS,
  kinds,
  type ClusterServiceVersion,
  type InstallPlan,
  type Subscription,
} from '@olm-ts/api';
import { describeRefusedPackage, type Allowance } from '@olm-ts/policy';
import { packageOf } from '@olm-ts/resolver';
import { recordOf } from './draft-plan.ts';
import { isStepWritten } from './object-set.ts';
import { predecessorIn, propertiesIn } from './steps.ts';

const csvNamesIn = ({ status }: InstallPlan) =>
  (status?.plan ?? [])
    .filter(({ resource }) => resource.kind === kinds.ClusterServiceVersion.kind)
    .map(({ resolving }) => resolving);

/**
 * The CSVs by which a plan would upgrade one of `csvs`, each with its Subscription if it has one. A
 * plan that has begun to write has none: to stop it halfway would be worse than to let it end.
 */
export function upgradesNotBegun(
  plan: InstallPlan,
  csvs: readonly ClusterServiceVersion[],
  subscriptions: readonly Subscription[],
) {
  const steps = plan.status?.plan ?? [];
  const exists = (name: unknown) => csvs.some(({ metadata }) => metadata.name === name);
  const { rollbacks, targets } = recordOf(plan);
  // A Subscription remembers its CSV, so deleting that does not turn the upgrade into an install.
  const wasInstalled = (name: unknown) =>
    !!name && (exists(name) || subscriptions.some(({ status }) => status?.installedCSV === name));
  const upgrades = csvNamesIn(plan).filter(
    (name) => !rollbacks.includes(name) && wasInstalled(predecessorIn(steps, name)),
  );
  if (steps.some(isStepWritten) || upgrades.some(exists)) return [];
  return upgrades.map((name) => ({
    name,
    subscription: subscriptions.find(
      ({ metadata, status }) =>
        targets.get(metadata.name) === name || status?.installedCSV === predecessorIn(steps, name),
    ),
  }));
}

/** Why a namespace with this allowance may not run a plan. What is from no package is not allowed. */
export function packageRefusal(plan: InstallPlan, allowance: Allowance): string | undefined {
  const steps = plan.status?.plan ?? [];
  for (const name of new Set(steps.map(({ resolving }) => resolving))) {
    const annotations = { [ANNOTATIONS.properties]: propertiesIn(steps, name) };
    const from = packageOf({ metadata: { name, namespace: '', annotations }, spec: {} });
    if (from !== undefined && allowance.allows(from)) continue;
    const subject = from ? `Package ${from}` : `${name}, which is from no catalog,`;
    return describeRefusedPackage(subject, plan.metadata.namespace, allowance);
  }
  return undefined;
}
