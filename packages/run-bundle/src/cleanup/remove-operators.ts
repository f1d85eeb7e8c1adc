import {
  CSV_FINALIZER,
  kinds,
  LABELS,
  ownerLabels,
  type ClusterServiceVersion,
  type InstallPlan,
  type KubeObject,
  type OperatorGroup,
  type PlanStep,
  type Subscription,
} from '@olm-ts/api';
import { tearDown } from '@olm-ts/applier';
import { fitsOwnerLabel, type LeavingCsv } from '@olm-ts/installer';
import { targetLabel } from '@olm-ts/tenancy';
import { UNINSTALL_FINALIZER } from '@olm-ts/v0-rules';
import {
  dropFinalizer,
  unlessHidden,
  untilGone,
  type ClusterTask,
} from '../cluster/cluster-task.ts';
import type { OlmKind } from '../cluster/detect-olm.ts';
import type { Install } from '../marks.ts';
import { removeAll, removeLabelled, type Removed } from './remove-labelled.ts';

export interface Operators {
  readonly olm: OlmKind;
  readonly subscriptions: readonly Subscription[];
  readonly csvs: readonly ClusterServiceVersion[];
  /** All plans of the namespace. */
  readonly plans: readonly InstallPlan[];
}

/** Runs the controller's teardown. Under an OLM, what the user has no right to is left to that. */
export async function tearDownAsUser(
  { client, signal }: ClusterTask,
  olm: OlmKind,
  owner: LeavingCsv,
): Promise<Removed[]> {
  const unmanaged = olm === 'none';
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
  const { olm, subscriptions, csvs, plans } = operators;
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
    ...(await removeCsvs(task, olm, csvs)),
  ];
  if (olm !== 'upstream') return removed;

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
  olm: OlmKind,
  csvs: readonly ClusterServiceVersion[],
): Promise<Removed[]> {
  const type = kinds.ClusterServiceVersion;
  const removed: Removed[] = [];
  // Our controller does this itself. Upstream's would leave the CRDs without their converter.
  for (const csv of olm === 'olm-ts' ? [] : csvs) {
    const owner = { ...csv.metadata, csv, alongWith: csvs.map(({ metadata }) => metadata.name) };
    removed.push(...(await tearDownAsUser(task, olm, owner)));
  }
  removed.push(...(await removeAll(task, type, csvs)));
  for (const csv of csvs) {
    const { name, namespace } = csv.metadata;
    // A controller that has since been uninstalled may have left its finalizer.
    if (olm === 'none') await dropFinalizer(task, type, csv, CSV_FINALIZER);
    await untilGone(task, type, csv);
    if (!fitsOwnerLabel(name)) continue;
    // Garbage collection would take these too, but perhaps only after a reinstall has adopted them.
    const search = { namespace, labels: ownerLabels(csv) };
    await removeLabelled(task, [kinds.Deployment, kinds.RoleBinding, kinds.Role], search);
  }
  return removed;
}

const UNOWNED_KINDS = [
  kinds.ClusterRoleBinding,
  kinds.ClusterRole,
  kinds.RoleBinding,
  kinds.Role,
  kinds.ServiceAccount,
];

/**
 * Upstream OLM gives no owner to the roles and accounts that a bundle ships, so only its plans say
 * which it created. The cluster-scoped ones stay while the package is installed anywhere else.
 */
async function removeUnowned(
  task: ClusterTask,
  leaving: readonly Subscription[],
  steps: readonly PlanStep[],
): Promise<Removed[]> {
  const namespace = leaving[0]?.metadata.namespace;
  if (namespace === undefined) return [];
  const { client, signal } = task;
  const created = steps.filter(
    ({ status, resource }) =>
      status === 'Created' && leaving.some(({ spec }) => spec.source === resource.sourceName),
  );
  const subscriptions = await client.list(kinds.Subscription, { signal }).catch(unlessHidden);
  const shared =
    subscriptions?.some(({ spec }) => leaving.some((each) => each.spec.name === spec.name)) ?? true;

  const removed: Removed[] = [];
  for (const type of UNOWNED_KINDS.filter(({ namespaced }) => namespaced || !shared)) {
    const reads = created
      .filter(({ resource }) => resource.kind === type.kind)
      .map(({ resource }) =>
        client
          .get<KubeObject>(type, { name: resource.name, namespace }, { signal })
          .catch(unlessHidden),
      );
    const unowned = (await Promise.all(reads)).filter(
      (live): live is KubeObject =>
        live !== undefined &&
        !live.metadata.ownerReferences &&
        !live.metadata.labels?.[LABELS.ownerKind],
    );
    removed.push(...(await removeAll(task, type, unowned)));
  }
  return removed;
}

/** With no OLM running, nothing else removes a group's roles, or its label from its targets. */
export async function removeGroupTraces(task: ClusterTask, group: OperatorGroup): Promise<void> {
  const { client, signal } = task;
  await removeLabelled(task, [kinds.ClusterRole], { labels: ownerLabels(group) });
  const labelSelector = targetLabel(group);
  const patch = { metadata: { labels: { [labelSelector]: null } } };
  const targets = await client.list(kinds.Namespace, { labelSelector, metadataOnly: true, signal });
  for (const { metadata } of targets)
    await client.patch(kinds.Namespace, metadata, patch, { signal });
}

/** Upstream OLM never deletes an Operator object, and makes it again while one of its CRDs is left. */
export async function removeOperatorObject(
  { client, signal }: ClusterTask,
  install: Install,
): Promise<void> {
  const name = `${install.package}.${install.namespace}`;
  await client.delete(kinds.Operator, { name }, { signal }).catch(unlessHidden);
}
