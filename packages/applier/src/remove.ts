import {
  kinds,
  LABELS,
  MANAGED_SELECTOR,
  matchesSelector,
  parseSelector,
  typeMeta,
  type ClusterServiceVersion,
  type KubeObject,
  type ResourceType,
} from '@olm-ts/api';
import { together } from '@olm-ts/controller-kit';
import { operatorNamesOf, REMOVED_KINDS, SHAREABLE_KINDS, type Removal } from '@olm-ts/installer';
import { isForbidden, isNotFound } from '@olm-ts/kube';
import { releaseConversions } from './crd/finish-crd.ts';
import type { Access, Owner } from './objects.ts';
import { removeAsSeen } from './recreate.ts';
import { removeRoleTraces } from './role-traces.ts';

export interface Searcher extends Access {
  /** Passes over the kinds that the client may not list, for a user who has an OLM to do the rest. */
  readonly skipForbidden?: boolean | undefined;
  /** Every object of a cluster-scoped kind that has an owner's labels or `olm.managed`, if caches hold them. */
  readonly cached?: ((type: ResourceType) => readonly KubeObject[] | undefined) | undefined;
}

interface Search {
  readonly type: ResourceType;
  readonly labelSelector: string;
  readonly namespace?: string;
}

type Found = KubeObject & { readonly type: ResourceType };

/** An owner that goes. Its `csv` is absent if it has gone already. */
export interface Departure {
  readonly owner: Pick<Owner, 'kind' | 'namespace'> & Partial<Pick<Owner, 'csv'>>;
  /** The operators that stay in its namespace. */
  readonly staying: readonly ClusterServiceVersion[];
  readonly alsoSearch?: readonly Search[];
  /** Chooses among what is labelled for any owner of that kind and namespace, or for none. */
  decide(found: readonly Found[]): Removal<Found> | Promise<Removal<Found>>;
}

/**
 * Removes what an install has outside its namespace, where garbage collection does not reach, and
 * resolves with those objects. Call it before the owner goes, while its converter still runs. It is
 * safe to repeat, also afterwards. CRDs and custom resources stay.
 */
export async function removeObjects(searcher: Searcher, departure: Departure): Promise<Found[]> {
  const { client, signal } = searcher;
  const { owner, staying, alsoSearch = [] } = departure;
  if (owner.csv) await releaseConversions(searcher, owner.csv, staying);

  // No selector holds the owner's name, which may be too long for a label's value.
  const owned = `${LABELS.ownerKind}=${owner.kind},${LABELS.ownerNamespace}=${owner.namespace}`;
  const searches: Search[] = [
    ...REMOVED_KINDS.map((type) => ({ type, labelSelector: owned })),
    ...SHAREABLE_KINDS.map((type) => ({ type, labelSelector: `${LABELS.ownerKind}=Shared` })),
    { type: kinds.ClusterRole, labelSelector: `${MANAGED_SELECTOR},!${LABELS.owner}` },
    { type: kinds.RoleBinding, namespace: 'kube-system', labelSelector: owned },
    ...alsoSearch,
  ];
  const found = (await Promise.all(searches.map((each) => findObjects(searcher, each)))).flat();
  if (found.length === 0) return [];
  const { take, relabel } = await departure.decide(found);

  // Each write holds only if the object is still as it was seen, and so has the same owner.
  await together([
    ...take.map((object) => removeAsSeen(searcher, object.type, object)),
    ...relabel.map(({ object: { type, metadata }, labels }) => {
      const patch = { metadata: { resourceVersion: metadata.resourceVersion, labels } };
      return client.patch(type, metadata, patch, { signal });
    }),
  ]);
  await removeRoleTraces(searcher, take);
  return take;
}

/** Lists objects from the server, unless the searcher has their kind `cached`. */
export async function findObjects(
  { client, signal, skipForbidden, cached }: Searcher,
  { type, ...scope }: Search,
): Promise<Found[]> {
  const options = { metadataOnly: true, signal };
  try {
    const selector = parseSelector(scope.labelSelector);
    const objects =
      cached?.(type)?.filter(({ metadata }) => matchesSelector(selector, metadata.labels)) ??
      (await client.list(type, { ...scope, ...options }));
    if (objects.length === 0) return [];
    const name = `${type.plural}.${type.group}`;
    const crd =
      type.kind in kinds
        ? undefined
        : await client.get(kinds.CustomResourceDefinition, { name }, options);
    // An object of a kind that its own operator defines is a custom resource like any other.
    const definers = crd ? operatorNamesOf(crd.metadata) : [];
    return objects
      .filter(({ metadata }) => !operatorNamesOf(metadata).some((each) => definers.includes(each)))
      .map((object) => ({ ...object, ...typeMeta(type), type }));
  } catch (error) {
    if (isNotFound(error) || (skipForbidden && isForbidden(error))) return [];
    throw error;
  }
}
