import { gunzipSync, gzipSync } from 'node:zlib';
import {
  kinds,
  typeMeta,
  type ClusterServiceVersion,
  type CustomResourceDefinition,
  type Deployment,
  type KubeObject,
  type Secret,
} from '@olm-ts/api';
import { apply, type ClusterTask } from '../../cluster/cluster-task.ts';
import { accessObjects } from '../access-objects.ts';
import { PART_OF } from '../installation.ts';
import { OLM_CRDS } from '../manifests.ts';
import { readLive } from '../plan-writes.ts';
import { packageServerName } from './package-server.ts';

/** A Secret, because a Deployment's environment may hold a proxy's password. */
export const SAVED_SECRET = 'olm-ts-migration';
const KEY = 'upstream.json.gz';
const LAST_APPLIED = 'kubectl.kubernetes.io/last-applied-configuration';

/** What a migration removes or overwrites of upstream's installation, and the way back restores. */
export interface SavedOlm {
  readonly namespace: string;
  readonly deployments: readonly Deployment[];
  readonly crds: readonly CustomResourceDefinition[];
  /** The account and roles that have the same names in both installations. */
  readonly access: readonly KubeObject[];
  readonly packageServer: ClusterServiceVersion | undefined;
}

/** An object as it can be created again. */
function manifestOf<T extends KubeObject>(object: T): T {
  const { name, namespace, labels, annotations } = object.metadata;
  return { ...object, metadata: { name, namespace, labels, annotations }, status: undefined };
}

export async function readLiveOlm(
  task: ClusterTask,
  namespace: string,
  deployments: readonly Deployment[],
): Promise<SavedOlm> {
  const { client, signal } = task;
  const crds = OLM_CRDS.map((name) => client.get(kinds.CustomResourceDefinition, name, { signal }));
  const access = accessObjects(namespace).map((object) => readLive(task, object));
  const manifests = <T extends KubeObject>(found: readonly (T | undefined)[]) =>
    found.flatMap((object) => (object ? [manifestOf(object)] : []));
  const [liveCrds, liveAccess, csv] = await Promise.all([
    Promise.all(crds),
    Promise.all(access),
    client.get(kinds.ClusterServiceVersion, packageServerName(namespace), { signal }),
  ]);
  // It repeats the whole schema, and stays on the live CRD anyway.
  for (const crd of liveCrds) delete crd?.metadata.annotations?.[LAST_APPLIED];
  return {
    namespace,
    deployments: manifests(deployments),
    crds: manifests(liveCrds),
    access: manifests(liveAccess),
    packageServer: csv && manifestOf(csv),
  };
}

export async function saveOlm(task: ClusterTask, saved: SavedOlm): Promise<void> {
  await apply<Secret>(task, {
    ...typeMeta(kinds.Secret),
    metadata: { namespace: saved.namespace, name: SAVED_SECRET, labels: PART_OF },
    data: { [KEY]: gzipSync(JSON.stringify(saved)).toString('base64') },
  });
}

/** Reads only OLM's own namespace: a tenant could plant a Secret of this name anywhere else. */
export async function readSavedOlm(
  { client, signal }: ClusterTask,
  namespace: string,
): Promise<SavedOlm | undefined> {
  const secret = await client.get(kinds.Secret, { namespace, name: SAVED_SECRET }, { signal });
  const data = secret?.data?.[KEY];
  return data
    ? (JSON.parse(gunzipSync(Buffer.from(data, 'base64')).toString()) as SavedOlm)
    : undefined;
}
