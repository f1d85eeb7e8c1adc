import {
  kinds,
  LABELS,
  ownerLabels,
  type KubeObject,
  type OperatorGroup,
  type PlanStep,
  type Subscription,
} from '@olm-ts/api';
import { targetLabel } from '@olm-ts/tenancy';
import { unlessHidden } from '../cluster/hidden.ts';
import type { ClusterTask } from '../cluster/writes.ts';
import type { Install } from '../marks.ts';
import { removeAll, removeLabelled, type Removed } from './remove-labelled.ts';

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
export async function removeUnowned(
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
