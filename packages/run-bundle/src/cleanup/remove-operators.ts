import {
  CSV_FINALIZER,
  kinds,
  ownerLabels,
  type ClusterServiceVersion,
  type InstallPlan,
  type Subscription,
} from '@olm-ts/api';
import { tearDown } from '@olm-ts/applier';
import { fitsOwnerLabel, type LeavingCsv } from '@olm-ts/installer';
import { UNINSTALL_FINALIZER } from '@olm-ts/v0-rules';
import { unlessHidden } from '../cluster/hidden.ts';
import type { Home } from '../cluster/home.ts';
import { dropFinalizer, untilGone, type ClusterTask } from '../cluster/writes.ts';
import { removeUnowned } from './leftovers.ts';
import { removeAll, removeLabelled, type Removed } from './remove-labelled.ts';

export interface Operators {
  readonly home: Home;
  readonly subscriptions: readonly Subscription[];
  readonly csvs: readonly ClusterServiceVersion[];
  /** All plans of the namespace. */
  readonly plans: readonly InstallPlan[];
}

/** Runs the controller's teardown. Under an OLM, what the user has no right to is left to that. */
export async function tearDownAsUser(
  { client, signal }: ClusterTask,
  home: Home,
  owner: LeavingCsv,
): Promise<Removed[]> {
  const unmanaged = home === 'none';
  const teardown = tearDown(client, owner, { signal, unmanaged, skipForbidden: !unmanaged });
  const taken = (await (unmanaged ? teardown : teardown.catch(unlessHidden))) ?? [];
  return taken.map(({ kind, metadata: { name, namespace } }) => ({ kind, name, namespace }));
}

/** Deletes Subscriptions at once, whatever their `deletionPolicy`: the caller does the uninstalling. */
export async function removeSubscriptions(
  task: ClusterTask,
  subscriptions: readonly Subscription[],
): Promise<Removed[]> {
  const removed = await removeAll(task, kinds.Subscription, subscriptions);
  for (const each of subscriptions)
    await dropFinalizer(task, kinds.Subscription, each, UNINSTALL_FINALIZER);
  return removed;
}

/** Uninstalls operators and leaves their CRDs. The Subscriptions go first, or OLM would reinstall. */
export async function removeOperators(task: ClusterTask, operators: Operators): Promise<Removed[]> {
  const { home, subscriptions, csvs, plans } = operators;
  const names = [
    ...csvs.map(({ metadata }) => metadata.name),
    ...subscriptions.map(({ status }) => status?.currentCSV),
  ];
  // The plans of earlier versions name CSVs that are gone, but still belong to these Subscriptions.
  const isOwner = ({ uid }: { uid: string }) =>
    subscriptions.some(({ metadata }) => metadata.uid === uid);
  const ownPlans = plans.filter(
    ({ metadata, spec }) =>
      metadata.ownerReferences?.every(isOwner) ||
      spec.clusterServiceVersionNames.every((name) => names.includes(name)),
  );
  const removed = [
    ...(await removeSubscriptions(task, subscriptions)),
    ...(await removeAll(task, kinds.InstallPlan, ownPlans)),
  ];
  removed.push(...(await removeCsvs(task, home, csvs)));
  if (home !== 'upstream') return removed;

  // A dependency may lose its Subscription and stay.
  const staying = subscriptions
    .map(({ status }) => status?.installedCSV)
    .filter((name) => !csvs.some(({ metadata }) => metadata.name === name));
  const steps = ownPlans
    .flatMap(({ status }) => status?.plan ?? [])
    .filter(({ resolving }) => !staying.includes(resolving));
  return [...removed, ...(await removeUnowned(task, subscriptions, steps))];
}

async function removeCsvs(
  task: ClusterTask,
  home: Home,
  csvs: readonly ClusterServiceVersion[],
): Promise<Removed[]> {
  const type = kinds.ClusterServiceVersion;
  const removed: Removed[] = [];
  // Our controller does this itself. Upstream's would leave the CRDs without their converter.
  for (const csv of home === 'olm-ts' ? [] : csvs) {
    const owner = { ...csv.metadata, csv, alongWith: csvs.map(({ metadata }) => metadata.name) };
    removed.push(...(await tearDownAsUser(task, home, owner)));
  }
  removed.push(...(await removeAll(task, type, csvs)));
  for (const csv of csvs) {
    const { name, namespace } = csv.metadata;
    // A controller that has since been uninstalled may have left its finalizer.
    if (home === 'none') await dropFinalizer(task, type, csv, CSV_FINALIZER);
    await untilGone(task, type, csv);
    if (!fitsOwnerLabel(name)) continue;
    // Garbage collection would take these too, but perhaps only after a reinstall has adopted them.
    const search = { namespace, labels: ownerLabels(csv) };
    await removeLabelled(task, [kinds.Deployment, kinds.RoleBinding, kinds.Role], search);
  }
  return removed;
}
