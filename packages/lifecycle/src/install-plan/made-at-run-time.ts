import { gvkOf, kinds, type ClusterServiceVersion, type KubeObject } from '@olm-ts/api';
import { ownedCrdNamesOf } from '@olm-ts/installer/internal';
import type { KubeClient } from '@olm-ts/kube';

/** From a Pod, by way of its ReplicaSet and Deployment, to the CSV. */
const LONGEST_CHAIN = 4;

/**
 * Whether the version that `csv` replaces made an object while it ran: all of the object's owners
 * lead to that CSV, or to a resource of a kind that it defines. Only someone who may write the
 * object can give it such an owner, and labels prove nothing.
 */
export async function isMadeByPredecessor(
  client: KubeClient,
  { metadata, spec }: ClusterServiceVersion,
  object: KubeObject,
  signal: AbortSignal,
): Promise<boolean> {
  if (!spec.replaces) return false;
  const name = { namespace: metadata.namespace, name: spec.replaces };
  const predecessor = await client.get(kinds.ClusterServiceVersion, name, { signal });
  if (!predecessor) return false;
  const crds = ownedCrdNamesOf(predecessor);

  async function leadsToIt(dependent: KubeObject, steps: number): Promise<boolean> {
    const { ownerReferences = [], namespace } = dependent.metadata;
    if (ownerReferences.length === 0 || steps === 0) return false;
    for (const reference of ownerReferences) {
      if (reference.uid === predecessor?.metadata.uid) continue;
      const type = await client.discover(reference.apiVersion, reference.kind, { signal });
      if (!type || (type.namespaced && !namespace)) return false;
      if (crds.includes(`${type.plural}.${gvkOf(reference).group}`)) continue;
      const at = { name: reference.name, namespace: type.namespaced ? namespace : undefined };
      const owner = await client.get(type, at, { signal, metadataOnly: true });
      if (owner?.metadata.uid !== reference.uid || !(await leadsToIt(owner, steps - 1)))
        return false;
    }
    return true;
  }
  return leadsToIt(object, LONGEST_CHAIN);
}
