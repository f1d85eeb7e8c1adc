import { OLM_WRITER, type KubeObject, type ObjectName, type ResourceType } from '@olm-ts/api';
import {
  hasStatus,
  ignoring,
  isConflict,
  isNotFound,
  waitFor,
  type KubeClient,
} from '@olm-ts/kube';
import { runTask, type Task, type TaskOptions } from '../task.ts';

/** A task at work on one cluster. */
export interface ClusterTask extends Task {
  readonly client: KubeClient;
}

export type Connection = Pick<ClusterTask, 'client' | 'signal'>;

export interface ClusterOptions extends TaskOptions {
  readonly client: KubeClient;
  /** Defaults to the client's. */
  readonly namespace?: string | undefined;
}

/** As `runTask`, on the cluster and in the namespace that the options name. */
export function runClusterTask<T>(
  options: ClusterOptions,
  work: (task: ClusterTask, namespace: string) => Promise<T>,
): Promise<T> {
  const client = options.client.writingAs(OLM_WRITER);
  const { namespace = client.namespace } = options;
  return runTask(options, (task) => work({ ...task, client }, namespace));
}

export function apply<T extends KubeObject>({ client, signal }: Connection, object: T): Promise<T> {
  return client.apply(object, { fieldManager: 'olm-run', force: true, signal });
}

/** Deletes this very object, never a successor of the same name. */
export async function remove(
  { client, signal }: ClusterTask,
  type: ResourceType,
  { metadata }: KubeObject,
): Promise<boolean> {
  const deletion = client.delete(type, metadata, { uid: metadata.uid, signal });
  return (await deletion.catch(ignoring(isConflict))) ?? false;
}

export async function untilGone(
  { client, signal }: ClusterTask,
  type: ResourceType,
  { metadata }: KubeObject,
): Promise<void> {
  await waitFor(client, type, metadata, (live) => live?.metadata.uid !== metadata.uid, { signal });
}

export async function removeAndWait(
  { client, signal }: Connection,
  type: ResourceType,
  name: ObjectName,
  propagationPolicy?: 'Foreground',
): Promise<void> {
  await client.delete(type, name, { propagationPolicy, signal });
  await waitFor(client, type, name, (object) => !object, { signal });
}

/** Removes one finalizer, also while a controller changes the others. */
export async function dropFinalizer(
  task: Connection,
  type: ResourceType,
  { metadata }: KubeObject,
  finalizer: string,
): Promise<void> {
  const { client, signal } = task;
  if (!metadata.finalizers?.includes(finalizer)) return;
  const { resourceVersion } = metadata;
  const finalizers = metadata.finalizers.filter((name) => name !== finalizer);
  try {
    await client.patch(type, metadata, { metadata: { resourceVersion, finalizers } }, { signal });
  } catch (error) {
    if (!isConflict(error) && !isNotFound(error)) throw error;
    const live = await client.get<KubeObject>(type, metadata, { metadataOnly: true, signal });
    if (live) await dropFinalizer(task, type, live, finalizer);
  }
}

/** For `catch`: gives undefined for what the user may not read, or the cluster does not serve. */
export function unlessHidden(error: unknown): undefined {
  if (hasStatus(error, 403, 404)) return undefined;
  throw error;
}
