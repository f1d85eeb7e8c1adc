import {
  keyOf,
  kinds,
  labelledOwner,
  LABELS,
  MANAGED_SELECTOR,
  typeMeta,
  type ClusterServiceVersion,
  type KubeObject,
  type ResourceType,
} from '@olm-ts/api';
import { together } from '@olm-ts/controller-kit';
import {
  isLeaving,
  operatorNamesOf,
  planRemoval,
  REMOVED_KINDS,
  SHAREABLE_KINDS,
  type Owner,
} from '@olm-ts/installer';
import { isForbidden, isNotFound, type KubeClient } from '@olm-ts/kube';
import { releaseConversions } from '../crd/release-conversions.ts';

const CSV = kinds.ClusterServiceVersion;

export interface TearDownOptions {
  readonly signal: AbortSignal;
  /** Every CSV of the cluster, from a cache. By default the server is asked. */
  readonly csvs?: (() => readonly ClusterServiceVersion[]) | undefined;
  /** No controller runs, so the operator's roles in its target namespaces have to go too. */
  readonly unmanaged?: boolean | undefined;
  /** Passes over the kinds that the client may not list, for a user who has an OLM to do the rest. */
  readonly skipForbidden?: boolean | undefined;
}

interface Search {
  readonly type: ResourceType;
  readonly labelSelector: string;
  readonly namespace?: string;
}

type Found = KubeObject & { readonly type: ResourceType };

/**
 * Removes what an install has outside its namespace, where garbage collection does not reach, and
 * resolves with those objects. Call it before the owner's CSV goes, while its converter still runs.
 * It is safe to repeat, also afterwards. CRDs and custom resources stay.
 */
export async function tearDown(
  client: KubeClient,
  owner: Owner,
  options: TearDownOptions,
): Promise<KubeObject[]> {
  const { signal } = options;
  const listCsvs = async (namespace?: string) =>
    options.csvs?.().filter(({ metadata }) => !namespace || metadata.namespace === namespace) ??
    client.list(CSV, { namespace, labelSelector: `!${LABELS.copiedFrom}`, signal });

  if (owner.csv) {
    const remaining = (await listCsvs(owner.namespace)).filter(
      (csv) => !isLeaving(owner, csv) && !csv.metadata.deletionTimestamp,
    );
    await releaseConversions(client, owner.csv, remaining, signal);
  }

  const searches = searchesFor(owner, options).map((each) => find(client, each, options));
  const found = (await Promise.all(searches)).flat();
  if (found.length === 0) return [];
  // CSVs are read last: an object is never older than its owner.
  const csvs = await listCsvs();
  const unseen = options.csvs ? await unseenOwners(client, found, csvs, signal) : [];
  const { take, relabel } = planRemoval(owner, found, [...csvs, ...unseen]);

  // Each write holds only if the object is still as it was seen, and so has the same owner.
  await together([
    ...take.map(({ type, metadata }) => {
      const { uid, resourceVersion } = metadata;
      return client.delete(type, metadata, { uid, resourceVersion, signal });
    }),
    ...relabel.map(({ object: { type, metadata }, labels }) => {
      const patch = { metadata: { resourceVersion: metadata.resourceVersion, labels } };
      return client.patch(type, metadata, patch, { signal });
    }),
  ]);
  return take;
}

// No selector holds the CSV's name, which may be too long for a label's value.
function searchesFor({ namespace }: Owner, { unmanaged }: TearDownOptions): Search[] {
  const ofCsvs = `${LABELS.ownerKind}=${CSV.kind}`;
  const owned = `${ofCsvs},${LABELS.ownerNamespace}=${namespace}`;
  const inTargets = unmanaged ? [kinds.RoleBinding, kinds.Role] : [];
  return [
    ...REMOVED_KINDS.map((type) => ({ type, labelSelector: owned })),
    ...SHAREABLE_KINDS.map((type) => ({ type, labelSelector: `${LABELS.ownerKind}=Shared` })),
    { type: kinds.ClusterRole, labelSelector: `${MANAGED_SELECTOR},!${LABELS.owner}` },
    { type: kinds.RoleBinding, namespace: 'kube-system', labelSelector: owned },
    ...inTargets.map((type) => ({
      type,
      labelSelector: `${ofCsvs},${LABELS.copiedFrom}=${namespace}`,
    })),
  ];
}

/** Asks the server, because the caches miss most kinds, and what an older OLM left unlabelled. */
export async function find(
  client: KubeClient,
  { type, ...scope }: Search,
  { signal, skipForbidden }: TearDownOptions,
): Promise<Found[]> {
  const options = { metadataOnly: true, signal };
  try {
    const objects = await client.list(type, { ...scope, ...options });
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
      .map(({ metadata }) => ({ ...typeMeta(type), metadata, type }));
  } catch (error) {
    if (isNotFound(error) || (skipForbidden && isForbidden(error))) return [];
    throw error;
  }
}

/** The owners that a cache has not heard of yet. */
async function unseenOwners(
  client: KubeClient,
  found: readonly KubeObject[],
  cached: readonly ClusterServiceVersion[],
  signal: AbortSignal,
): Promise<ClusterServiceVersion[]> {
  const owners = found.flatMap(({ metadata }) => labelledOwner(metadata, CSV.kind) ?? []);
  const missing = new Map(owners.map((owner) => [keyOf(owner), owner]));
  for (const { metadata } of cached) missing.delete(keyOf(metadata));
  const reads = [...missing.values()].map((owner) => client.get(CSV, owner, { signal }));
  return (await Promise.all(reads)).filter((csv) => csv !== undefined);
}
