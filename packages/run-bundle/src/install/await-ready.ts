import { kinds, type InstallPlan, type Subscription } from '@olm-ts/api';
import { awaitsApproval, diagnose, type Diagnosis } from '@olm-ts/diagnosis';
import { isComplete, isManual } from '@olm-ts/v0-rules';
import type { ClusterTask } from '../cluster/cluster-task.ts';
import {
  csvOf,
  csvsOfPackage,
  latest,
  named,
  observe,
  planOf,
  type Snapshot,
} from '../cluster/snapshot.ts';
import type { Watcher } from '../cluster/watcher.ts';
import { isMadeByRun, usesRunCatalog, type Install } from '../marks.ts';
import type { RunOptions } from './options.ts';

type Wanted = Install & { readonly csvName: string };

/** Approves the bundle's plan, and waits until it and its dependencies have succeeded. */
export function awaitReady(
  { client, signal }: ClusterTask,
  watcher: Watcher,
  request: Wanted,
  applied: Subscription,
  { sandboxed }: Pick<RunOptions, 'sandboxed'>,
): Promise<Snapshot> {
  let first: Snapshot | undefined;
  return watcher.until(async (seen) => {
    first ??= seen;
    const subscription = latest(seen.subscriptions, applied);
    const plan = planOf(seen, subscription);
    const installsBundle = plan?.spec.clusterServiceVersionNames.includes(request.csvName);
    if (plan && installsBundle && awaitsApproval(plan)) {
      const bystanders = releasedNeighbours(plan, request, seen);
      if (bystanders) return bystanders;
      const patch = { spec: { approved: true } };
      const approved = await client.patch(kinds.InstallPlan, plan.metadata, patch, { signal });
      return blocker(request, subscription, { ...seen, installPlans: [approved] }, first);
    }
    const found = blocker(request, subscription, seen, first);
    const awaitsOperator = found?.reason === 'MissingPriorityClass';
    return sandboxed && awaitsOperator ? { ...found, certain: true } : found;
  });
}

/**
 * A CSV and those that were planned with it. Its Subscription may have moved on to an upgrade's plan,
 * and a plan that had ended by the `first` look may name dependencies that have been upgraded since.
 */
export function plannedWith(
  { csvName, namespace }: Wanted,
  subscription: Subscription,
  seen: Snapshot,
  first: Snapshot,
): string[] {
  const plan = [planOf(seen, subscription), ...seen.installPlans.filter(isComplete)].find((each) =>
    each?.spec.clusterServiceVersionNames.includes(csvName),
  );
  const earlier = named(first.installPlans, namespace, plan?.metadata.name);
  const isBygone = (name: string) =>
    name !== csvName && earlier && isComplete(earlier) && !named(first.csvs, namespace, name);
  return plan?.spec.clusterServiceVersionNames.filter((name) => !isBygone(name)) ?? [];
}

/** Upstream makes one plan for a whole namespace, and people hold versions by not approving it. */
export function releasedNeighbours(
  plan: InstallPlan,
  request: Wanted,
  seen: Snapshot,
): Diagnosis | undefined {
  const held = seen.subscriptions
    .filter(({ spec }) => spec.name !== request.package)
    .filter((each) => !isMadeByRun(each) && !usesRunCatalog(each, request))
    .filter((each) => isManual(each) || each.status?.installedCSV)
    .flatMap(({ status }) =>
      status?.currentCSV === status?.installedCSV ? [] : (status?.currentCSV ?? []),
    )
    .filter((csv) => plan.spec.clusterServiceVersionNames.includes(csv));
  if (held.length === 0) return undefined;
  const { name, namespace } = plan.metadata;
  return {
    stage: 'approval',
    reason: 'SharedInstallPlan',
    object: { kind: plan.kind, name, namespace },
    cause: `Approving it would also install ${held.join(', ')}, which somebody else is holding back`,
    remedy: `Run "olm-run approve ${name} -n ${namespace}" to allow that, or use another namespace.`,
    certain: true,
  };
}

/** What the install waits for now. A certain failure, the bundle's own or a dependency's, wins. */
function blocker(
  request: Wanted,
  subscription: Subscription,
  seen: Snapshot,
  first: Snapshot,
): Diagnosis | undefined {
  const planned = plannedWith(request, subscription, seen, first);
  const dependencies = seen.subscriptions.filter(
    (each) =>
      each.spec.name !== request.package &&
      planned.includes(csvOf(seen, each)?.metadata.name ?? ''),
  );
  const found = [
    diagnose({ ...observe(seen, subscription), wantedCsv: request.csvName }),
    ...dependencies.map((each) =>
      diagnose({ ...observe(seen, each), wantedCsv: csvOf(seen, each)?.metadata.name }),
    ),
  ].filter((diagnosis) => diagnosis !== undefined);
  if (found.length > 0) return found.find(({ certain }) => certain) ?? found[0];

  const replaced = csvsOfPackage(seen, request.package).find(
    (csv) => csv.metadata.name !== request.csvName,
  );
  const unseen = planned.find(
    (name) => named(seen.csvs, request.namespace, name)?.status?.phase !== 'Succeeded',
  );
  const name = replaced?.metadata.name ?? unseen;
  if (name === undefined) return undefined;
  return {
    stage: 'rollout',
    reason: replaced ? 'Replacing' : 'DependencyNotReady',
    object: { kind: kinds.ClusterServiceVersion.kind, name, namespace: request.namespace },
    cause: replaced ? 'The earlier version is being removed' : 'It has not succeeded yet',
    remedy: 'If this lasts, check that OLM is running, and read its log.',
    certain: false,
  };
}
