import {
  keyOf,
  kinds,
  ownerReferenceTo,
  typeMeta,
  type CatalogSource,
  type ConfigMap,
  type Deployment,
} from '@olm-ts/api';
import { chunkNames, isChunk } from '@olm-ts/bundle/chunks';
import { ApiError, waitFor, withDeadline } from '@olm-ts/kube';
import { apply, type ClusterTask } from '../../cluster/cluster-task.ts';
import { catalogServer, catalogUser } from '../../install/upstream-server.ts';
import { isMadeByRun } from '../../marks.ts';

const START_LIMIT_MS = 60_000;
const REMEDY =
  'Until it answers, upstream resolves nothing in its namespace. Run "olm-run bundle" there again, or delete the CatalogSource and its Subscription, which leaves the operator running.';

/** Upstream cannot read its chunks, and one unreadable catalog stops a namespace's resolution. */
export function isChunkCatalog(source: CatalogSource): boolean {
  return isMadeByRun(source) && source.spec.sourceType === 'configmap';
}

/** Serves each catalog that `olm-run bundle` stored, as that command does for upstream. */
export async function serveCatalogs(
  task: ClusterTask,
  sources: readonly CatalogSource[],
  opmImage: string | undefined,
): Promise<Deployment[]> {
  const servers: Deployment[] = [];
  for (const source of sources.filter(isChunkCatalog)) {
    try {
      servers.push(await serve(task, source, opmImage));
    } catch (error) {
      // What a tenant stored, or their quota, must not stop the whole cluster's way back.
      if (task.signal.aborted || (error instanceof ApiError && error.status >= 500)) throw error;
      task.warn(`Catalog ${keyOf(source.metadata)} cannot be served: ${String(error)}. ${REMEDY}`);
    }
  }
  return servers;
}

async function serve(task: ClusterTask, source: CatalogSource, opmImage: string | undefined) {
  const { name, namespace, labels, annotations } = source.metadata;
  const { configMap = '', ...spec } = source.spec;
  const read = async (chunkName: string): Promise<ConfigMap> => {
    const { client, signal } = task;
    const chunk = await client.get(kinds.ConfigMap, { namespace, name: chunkName }, { signal });
    if (!chunk || !isChunk(chunk))
      throw new Error(`ConfigMap ${chunkName} has none of its content`);
    return chunk;
  };
  const chunks: ConfigMap[] = [];
  for (const each of chunkNames(await read(configMap))) chunks.push(await read(each));

  const install = { namespace, package: spec.displayName ?? name };
  const options = { runAsUser: await catalogUser(task), opmImage, pullSecret: spec.secrets?.[0] };
  const { deployment, service, address } = catalogServer(install, chunks, options);
  const ownerReferences = [ownerReferenceTo(source)];
  for (const part of [deployment, service])
    await apply(task, { ...part, metadata: { ...part.metadata, ownerReferences } });
  await apply<CatalogSource>(task, {
    ...typeMeta(kinds.CatalogSource),
    metadata: { name, namespace, labels, annotations },
    spec: { ...spec, sourceType: 'grpc', address },
  });
  return deployment;
}

/** Waits a while for the servers, and names those that have not started. */
export async function awaitCatalogs(task: ClusterTask, servers: readonly Deployment[]) {
  const hasStarted = (live: Deployment | undefined) => live?.status?.readyReplicas;
  const waits = servers.map(({ metadata }) =>
    withDeadline(task.signal, START_LIMIT_MS, (signal) =>
      waitFor(task.client, kinds.Deployment, metadata, hasStarted, { signal }),
    ).catch(() => {
      task.signal.throwIfAborted();
      task.warn(`The catalog server ${keyOf(metadata)} has not started. ${REMEDY}`);
    }),
  );
  await Promise.all(waits);
}
