// Changes who owns an operator's objects. Only their metadata is written, so no pod notices.
import { kinds, LABELS, MANAGED_SELECTOR, ownedCrdNamesOf, resourceType } from '@olm-ts/api';
import type { ClusterServiceVersion, KubeObject, ResourceType } from '@olm-ts/api';
import { findObjects } from '@olm-ts/applier';
import { together } from '@olm-ts/controller-kit';
import { belongsTo, fieldManagerOf, REMOVED_KINDS, type InstallOwner } from '@olm-ts/installer';
import { fieldRecordKey, ignoring, isNotFound } from '@olm-ts/kube';
import { crdCache } from '@olm-ts/lifecycle/shared';
import * as rules from '@olm-ts/v1-rules';
import type { Context } from '../context.ts';

export type Found = KubeObject & { readonly type: ResourceType };

/** Under a name of OLM's, setting the labels would claim all that anyone wrote under that name. */
const FIELD_MANAGER = 'conversion';

/** What OLM makes in an operator's namespace, whatever its bundle ships. */
const LOCAL_KINDS = [
  ...[kinds.Deployment, kinds.Service, kinds.Secret, kinds.ConfigMap],
  ...[kinds.ServiceAccount, kinds.Role, kinds.RoleBinding, kinds.OperatorCondition],
];

/** Names an object as a record does. */
export const refTo = ({ type, metadata }: Found, namespace: string): rules.ObjectRef => ({
  ...{ apiVersion: type.apiVersion, kind: type.kind },
  ...{ name: metadata.name, namespace: metadata.namespace ?? namespace },
});

/** Reads from the server all that `owner` has, and whatever else exists of its bundle's `refs`. */
export async function findOwned(
  context: Context,
  owner: InstallOwner,
  refs: readonly rules.ObjectRef[],
): Promise<Found[]> {
  const { client, signal } = context;
  const { namespace } = owner;
  const labelSelector = `${LABELS.ownerKind}=${owner.kind},${LABELS.ownerNamespace}=${namespace}`;
  const isReferred = ({ metadata }: KubeObject) =>
    metadata.ownerReferences?.some(({ uid }) => uid === owner.uid);
  const labelled = async (type: ResourceType, where?: string) =>
    (await findObjects(context, { type, labelSelector, namespace: where })).filter((each) =>
      belongsTo(each, owner),
    );
  const lists = await Promise.all([
    // Operators copy their labels to what they create, so in the namespace only references count.
    ...LOCAL_KINDS.map(async (type) =>
      (await findObjects(context, { type, namespace, labelSelector: '' })).filter(isReferred),
    ),
    ...REMOVED_KINDS.map((type) => labelled(type)),
    labelled(kinds.RoleBinding, 'kube-system'),
  ]);
  const found = new Map(lists.flat().map((each) => [rules.idOf(refTo(each, namespace)), each]));

  async function read(ref: rules.ObjectRef): Promise<Found | []> {
    const type = await client.discover(ref.apiVersion, ref.kind, { signal });
    const name = { name: ref.name, namespace: type?.namespaced ? ref.namespace : undefined };
    const live = type && (await client.get(type, name, { metadataOnly: true, signal }));
    // Somebody else's object was never written, and stays as it is.
    return type && live && (live.metadata.labels?.[LABELS.managed] ?? isReferred(live))
      ? { apiVersion: ref.apiVersion, kind: ref.kind, metadata: live.metadata, type }
      : [];
  }
  const rest = await Promise.all(refs.filter((ref) => !found.has(rules.idOf(ref))).map(read));
  return [...found.values(), ...rest.flat()];
}

/** The roles that let people use an operator's CRDs. */
export async function findApiRoles(context: Context, csv: ClusterServiceVersion) {
  const search = { type: kinds.ClusterRole, labelSelector: MANAGED_SELECTOR };
  const crds = ownedCrdNamesOf(csv);
  return (await findObjects(context, search)).filter((role) => rules.isApiRole(role, crds));
}

/**
 * Takes the CSV from the owners of the operator's custom resources. Deleting it with `Orphan` does
 * so for any kind, but only once the garbage collector has heard of that kind.
 */
export async function freeResources(context: Context, csv: ClusterServiceVersion): Promise<void> {
  const { client, signal } = context;
  const { namespace, uid } = csv.metadata;
  for (const name of ownedCrdNamesOf(csv)) {
    const { spec } = context.cache(crdCache).get({ name }) ?? {};
    const served = spec?.versions.filter((each) => each.served) ?? [];
    const version = served.find(({ storage }) => storage) ?? served[0];
    if (!version || spec?.scope !== 'Namespaced') continue;
    const { kind, plural } = spec.names;
    const type = resourceType(`${spec.group}/${version.name}`, kind, 'Namespaced', plural);
    for (const { metadata } of await client.list(type, { namespace, metadataOnly: true, signal })) {
      const { resourceVersion, ownerReferences: all = [] } = metadata;
      const ownerReferences = all.filter((each) => each.uid !== uid);
      if (ownerReferences.length === all.length) continue;
      const patch = { metadata: { resourceVersion, ownerReferences } };
      await client.patch(type, metadata, patch, { signal }).catch(ignoring(isNotFound));
    }
  }
}

/** The record of what was asked of an object moves too, or those fields could never be removed. */
function movedRecord({ metadata }: KubeObject, from: InstallOwner, to: InstallOwner) {
  const [before = '', after = ''] = [from, to].map(({ kind, labels }) =>
    fieldRecordKey(fieldManagerOf({ apiVersion: '', kind, metadata: { name: '', labels } })),
  );
  const record = metadata.annotations?.[before];
  return record === undefined || before === after ? {} : { [before]: null, [after]: record };
}

/** Writes what `decide` makes of each object. One that has changed since it was read fails the pass. */
export function transfer(
  { client, signal }: Context,
  objects: readonly Found[],
  [from, to]: [InstallOwner, InstallOwner],
  decide: (object: Found) => rules.Reowning,
): Promise<void> {
  return together(
    objects.map(async (object) => {
      const change = decide(object);
      if (!rules.needsReowning(object, change)) return;
      const { resourceVersion } = object.metadata;
      const metadata = { resourceVersion, ...change, annotations: movedRecord(object, from, to) };
      await client
        .patch(object.type, object.metadata, { metadata }, { fieldManager: FIELD_MANAGER, signal })
        .catch(ignoring(isNotFound));
    }),
  );
}
