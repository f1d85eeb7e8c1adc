import {
  accountsOf,
  gvkOf,
  kinds,
  ownedCrdNamesOf,
  type KubeObject,
  type ResourceType,
} from '@olm-ts/api';
import { ignoring, isForbidden } from '@olm-ts/kube';
import type { Access, Owner } from './objects.ts';

/** From a Pod, by way of its ReplicaSet and Deployment, to the owner. */
const LONGEST_CHAIN = 4;
/** The annotations of what a person has applied. */
const APPLIED = ['kubectl.kubernetes.io/last-applied-configuration', 'meta.helm.sh/release-name'];

/** Whether one of an operator's accounts was there before an object, and may create its like. */
async function couldHaveMade(
  { client, signal }: Access,
  { csv, namespace }: Owner,
  { group, plural }: ResourceType,
  { metadata }: KubeObject,
): Promise<boolean> {
  if (APPLIED.some((key) => metadata.annotations?.[key] !== undefined)) return false;
  const resourceAttributes = {
    verb: 'create',
    group,
    resource: plural,
    namespace: metadata.namespace,
  };
  for (const name of accountsOf(csv)) {
    const account = await client.get(kinds.ServiceAccount, { name, namespace }, { signal });
    const since = account?.metadata.creationTimestamp;
    if (!since || since > (metadata.creationTimestamp ?? '')) continue;
    const review = await client
      .request<{ status?: { allowed?: boolean } }>({
        method: 'POST',
        path: '/apis/authorization.k8s.io/v1/subjectaccessreviews',
        body: { spec: { user: `system:serviceaccount:${namespace}:${name}`, resourceAttributes } },
        signal,
      })
      .catch(ignoring(isForbidden));
    if (review?.status?.allowed) return true;
  }
  return false;
}

/**
 * Whether the operator of `maker` made an object while it ran: all of the object's owners
 * lead to `maker`, or to a resource of a kind that it defines. Only someone who may write the
 * object can give it such an owner, and labels prove nothing. With no owner, it is enough that the
 * operator could have made it.
 */
export async function isMadeBy(
  access: Access,
  maker: Owner,
  type: ResourceType,
  object: KubeObject,
): Promise<boolean> {
  if (!object.metadata.ownerReferences?.length) return couldHaveMade(access, maker, type, object);
  const { client, signal } = access;
  const crds = ownedCrdNamesOf(maker.csv);

  async function leadsToIt(dependent: KubeObject, steps: number): Promise<boolean> {
    const { ownerReferences = [], namespace } = dependent.metadata;
    if (ownerReferences.length === 0 || steps === 0) return false;
    for (const reference of ownerReferences) {
      if (reference.uid === maker.uid) continue;
      const ownerType = await client.discover(reference.apiVersion, reference.kind, { signal });
      if (!ownerType || (ownerType.namespaced && !namespace)) return false;
      if (crds.includes(`${ownerType.plural}.${gvkOf(reference).group}`)) continue;
      const at = { name: reference.name, namespace: ownerType.namespaced ? namespace : undefined };
      const owner = await client.get(ownerType, at, { signal, metadataOnly: true });
      if (owner?.metadata.uid !== reference.uid || !(await leadsToIt(owner, steps - 1)))
        return false;
    }
    return true;
  }
  return leadsToIt(object, LONGEST_CHAIN);
}
