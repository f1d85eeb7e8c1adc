import {
  EXTENSION_FINALIZER,
  isOurV1Crd,
  kinds,
  v1Kinds,
  type CustomResourceDefinition,
  type KubeObject,
} from '@olm-ts/api';
import { ignoring, isAlreadyExists, isNotFound } from '@olm-ts/kube';
import type { Connection } from '../cluster/cluster-task.ts';

/** The live CRDs of OLM v1's kinds, without their schemas. `areOurs` holds if none is upstream's. */
export async function readExtensionCrds({ client, signal }: Connection) {
  const reads = Object.values(v1Kinds).map(({ plural, group }) =>
    client.get(
      kinds.CustomResourceDefinition,
      { name: `${plural}.${group}` },
      { metadataOnly: true, signal },
    ),
  );
  const live = (await Promise.all(reads)).filter((crd) => crd !== undefined);
  return { live, areOurs: live.every(isOurV1Crd), isWhole: live.length === reads.length };
}

/** The CRDs of OLM v1's kinds to write. None on a cluster that has upstream's. */
export async function wantedExtensionCrds(
  connection: Connection,
): Promise<CustomResourceDefinition[]> {
  const { areOurs } = await readExtensionCrds(connection);
  return areOurs ? (await import('@olm-ts/api/crds')).extensionCrds() : [];
}

/** Creates those that are missing: `helm upgrade` adds no CRD, and a migration only v0's. */
export async function addExtensionCrds(connection: Connection): Promise<void> {
  const { client, signal } = connection;
  if ((await readExtensionCrds(connection)).isWhole) return;
  for (const crd of await wantedExtensionCrds(connection))
    await client.create(crd, { signal }).catch(ignoring(isAlreadyExists));
}

/** The extensions that this controller has installed. Upstream's are none of its business. */
export async function listExtensions({ client, signal }: Connection): Promise<KubeObject[]> {
  const listing = client.list(v1Kinds.ClusterExtension, { metadataOnly: true, signal });
  const all = (await listing.catch(ignoring(isNotFound))) ?? [];
  return all.filter(({ metadata }) => metadata.finalizers?.includes(EXTENSION_FINALIZER));
}
