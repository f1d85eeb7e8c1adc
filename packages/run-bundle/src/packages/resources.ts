import {
  ANNOTATIONS,
  keyOf,
  kinds,
  ownedCrdNamesOf,
  type ClusterServiceVersion,
  type KubeObject,
  type ResourceType,
} from '@olm-ts/api';
import { pause } from '@olm-ts/kube';
import { servedTypeOf } from '../cleanup/custom-resources.ts';
import { removeAll } from '../cleanup/remove-labelled.ts';
import type { ClusterTask } from '../cluster/cluster-task.ts';

/** The objects of one CRD, without their content. */
export interface Resources {
  readonly crd: string;
  readonly type: ResourceType;
  readonly objects: readonly KubeObject[];
}

const LOOK_EVERY_MS = 250;

async function objectsOf({ client, signal }: ClusterTask, type: ResourceType, targets: string[]) {
  const namespaces = type.namespaced && targets.length > 0 ? targets : [undefined];
  const lists = namespaces.map((namespace) =>
    client.list(type, { namespace, metadataOnly: true, signal }),
  );
  return (await Promise.all(lists)).flat();
}

/** None if it serves all namespaces. One that no group has admitted serves only its own. */
function targetsOf({ metadata }: ClusterServiceVersion): string[] {
  const listed = metadata.annotations?.[ANNOTATIONS.targetNamespaces] ?? metadata.namespace;
  return listed.split(',').filter(Boolean);
}

/** Whether its group has admitted a CSV to some namespaces, and no other install has its APIs there. */
export function hasOwnNamespaces({ metadata, status }: ClusterServiceVersion): boolean {
  const isAdmitted = !!metadata.annotations?.[ANNOTATIONS.targetNamespaces];
  return isAdmitted && status?.reason !== 'InterOperatorGroupOwnerConflict';
}

/**
 * The custom resources that an operator looks after: those in the namespaces that it serves, and the
 * cluster-scoped ones. Of a CRD that `isShared` with another install, only those that are surely its own.
 */
export async function resourcesOf(
  task: ClusterTask,
  csvs: readonly ClusterServiceVersion[],
  isShared: (crd: string) => boolean = () => false,
): Promise<Resources[]> {
  const { client, signal } = task;
  const targets = csvs.slice(0, 1).flatMap(targetsOf);
  const reads = [...new Set(csvs.flatMap(ownedCrdNamesOf))].sort().map(async (name) => {
    const crd = await client.get(kinds.CustomResourceDefinition, { name }, { signal });
    const type = crd && servedTypeOf(crd);
    if (!type || (isShared(name) && !(type.namespaced && csvs.some(hasOwnNamespaces)))) return [];
    const objects = await objectsOf(task, type, targets);
    return objects.length > 0 ? [{ crd: name, type, objects }] : [];
  });
  return (await Promise.all(reads)).flat();
}

/** Deletes exactly these objects, and waits until they and those that `follow` them have gone. */
export async function deleteResources(
  task: ClusterTask,
  doomed: readonly Resources[],
  follow: readonly Resources[],
): Promise<void> {
  for (const { type, objects } of doomed) await removeAll(task, type, objects);
  for (const { type, objects } of [...doomed, ...follow]) {
    const uids = new Set(objects.map(({ metadata }) => metadata.uid));
    const namespaces = [...new Set(objects.flatMap(({ metadata }) => metadata.namespace ?? []))];
    for (;;) {
      const live = await objectsOf(task, type, namespaces.length > 1 ? [] : namespaces);
      const [first, ...more] = live.filter(({ metadata }) => uids.has(metadata.uid));
      if (!first) break;
      const { name, namespace, finalizers = [] } = first.metadata;
      const others = more.length > 0 ? `, as do ${more.length} more` : '';
      const diagnosis = {
        stage: 'removal',
        reason: 'FinalizersPending',
        object: { kind: type.kind, name, namespace },
        cause: `It waits for ${finalizers.join(', ') || 'garbage collection'}${others}`,
        remedy: `The operator is still installed: see in its log why it keeps ${keyOf(first.metadata)}.`,
        certain: false,
      } as const;
      task.waitingOn(diagnosis, () => Promise.resolve(diagnosis));
      await pause(LOOK_EVERY_MS, task.signal);
      task.signal.throwIfAborted();
    }
  }
}
