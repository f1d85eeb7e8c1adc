// An operator's objects, created with no OLM. No install can be faster than that.
import { findCondition, kinds, OLM_WRITER, type KubeObject, type Manifest } from '@olm-ts/api';
import type { Bundle } from '@olm-ts/bundle';
import { placeObject, renderBundle, renderComponents } from '@olm-ts/installer';
import { ignoring, isAlreadyExists, waitFor, type KubeClient } from '@olm-ts/kube';

export interface BareObjects {
  /** CRDs, accounts, RBAC and the bundle's other manifests. */
  readonly first: readonly Manifest[];
  readonly deployments: readonly KubeObject[];
}

/** What an install for all namespaces creates, for a bundle with no webhook or APIService. */
export async function renderBare(
  client: KubeClient,
  bundle: Bundle,
  namespace: string,
): Promise<BareObjects> {
  const { apiVersion, kind } = kinds.Namespace;
  const owner = { apiVersion, kind, name: bundle.package, namespace };
  const { objects, install } = renderBundle(bundle, owner);
  const place = async (object: Manifest) => {
    const type = await client.discover(object.apiVersion, object.kind);
    return placeObject(object, { namespace, namespaced: type?.namespaced ?? true, owner });
  };
  return { first: await Promise.all(objects.map(place)), deployments: renderComponents(install) };
}

/** Two rounds of writes, with no read, check or wait. */
export async function applyBare(client: KubeClient, objects: BareObjects): Promise<void> {
  // Real bundles have fields that their kinds lack, and share the names of some ClusterRoles.
  const writer = client.writingAs({ fieldValidation: OLM_WRITER.fieldValidation });
  const create = (object: KubeObject) => writer.create(object).catch(ignoring(isAlreadyExists));
  await Promise.all(objects.first.map(create));
  await Promise.all(objects.deployments.map(create));
}

export async function untilAvailable(client: KubeClient, objects: BareObjects): Promise<void> {
  for (const { metadata } of objects.deployments)
    await waitFor(
      client,
      kinds.Deployment,
      metadata,
      (live) => findCondition(live?.status?.conditions, 'Available')?.status === 'True',
    );
}
