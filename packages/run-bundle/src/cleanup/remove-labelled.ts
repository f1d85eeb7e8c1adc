import { kinds, type KubeObject, type ResourceType } from '@olm-ts/api';
import { remove, unlessHidden, type ClusterTask } from '../cluster/cluster-task.ts';
import { runLabels, type Install } from '../marks.ts';

export interface Removed {
  readonly kind: string;
  readonly name: string;
  readonly namespace?: string | undefined;
}

/** Deletes objects of one kind, and lists those that were still there. */
export async function removeAll(
  task: ClusterTask,
  type: ResourceType,
  objects: readonly KubeObject[],
): Promise<Removed[]> {
  const found = await Promise.all(objects.map((object) => remove(task, type, object)));
  return objects
    .filter((_, index) => found[index])
    .map(({ metadata: { name, namespace } }) => ({ kind: type.kind, name, namespace }));
}

interface Search {
  /** By default, all namespaces. */
  readonly namespace?: string;
  readonly labels: Record<string, string>;
  readonly keep?: (object: KubeObject) => boolean;
}

/** Deletes what bears the labels. A kind that the user may not list holds nothing of theirs. */
export async function removeLabelled(
  task: ClusterTask,
  types: readonly ResourceType[],
  { namespace, labels, keep }: Search,
): Promise<Removed[]> {
  const scope = { namespace, labelSelector: { matchLabels: labels }, metadataOnly: true };
  const removals = types.map(async (type) => {
    const listing = task.client.list(type, { ...scope, signal: task.signal });
    const found = (await listing.catch(unlessHidden)) ?? [];
    const unwanted = found.filter((object) => !keep?.(object));
    return removeAll(task, type, unwanted);
  });
  return (await Promise.all(removals)).flat();
}

/** Deletes the chunks and servers of a package's catalogs. They are found by label, owned or not. */
export function removeCatalogParts(
  task: ClusterTask,
  install: Install,
  { except = [] }: { except?: readonly KubeObject[] } = {},
): Promise<Removed[]> {
  return removeLabelled(task, [kinds.Deployment, kinds.Service, kinds.ConfigMap], {
    namespace: install.namespace,
    labels: runLabels(install),
    keep: ({ kind, metadata }) =>
      except.some((part) => part.kind === kind && part.metadata.name === metadata.name),
  });
}
