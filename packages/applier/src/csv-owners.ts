// CSVs as owners: what the general functions of this package are given for them.
import {
  keyOf,
  kinds,
  labelledOwner,
  LABELS,
  V1_LABELS,
  v1Kinds,
  type ClusterServiceVersion,
  type KubeObject,
  type ObjectName,
} from '@olm-ts/api';
import { isLeaving, isSharedObject, planRemoval, type LeavingCsv } from '@olm-ts/installer';
import type { KubeClient } from '@olm-ts/kube';
import { ownerOfCsv } from '@olm-ts/v0-rules';
import { listExtensions } from './extension-owners.ts';
import type { Access, OwnerApi } from './objects.ts';
import { removeObjects, type Searcher } from './remove.ts';

const CSV = kinds.ClusterServiceVersion;

/** The `OwnerApi` of CSVs. `exists` says which are there: when in doubt, say yes. */
export function csvApi({ client, signal }: Access, exists: (csv: ObjectName) => boolean): OwnerApi {
  return {
    kind: CSV.kind,
    shortName: 'CSV',
    // An extension's object becomes Shared, and `tearDown` asks who is left.
    exists: (owner) =>
      owner.kind === CSV.kind ? exists(owner) : owner.kind === v1Kinds.ClusterExtension.kind,
    async readPredecessor({ namespace, replaces: name }) {
      const csv = name ? await client.get(CSV, { namespace, name }, { signal }) : undefined;
      return csv && ownerOfCsv(csv);
    },
  };
}

interface TearDownOptions extends Omit<Searcher, 'client'> {
  /** Every CSV of the cluster, from a cache. By default the server is asked. */
  readonly csvs?: (() => readonly ClusterServiceVersion[]) | undefined;
  /** No controller runs, so the operator's roles in its target namespaces have to go too. */
  readonly unmanaged?: boolean | undefined;
}

/** `removeObjects` for a CSV. What another CSV needs passes to that one, and what an extension shares stays. */
export async function tearDown(
  client: KubeClient,
  leaving: LeavingCsv,
  { csvs, unmanaged, ...options }: TearDownOptions,
): Promise<KubeObject[]> {
  const { signal } = options;
  const { namespace, csv } = leaving;
  const listCsvs = async (namespace?: string) =>
    csvs?.().filter(({ metadata }) => !namespace || metadata.namespace === namespace) ??
    client.list(CSV, { namespace, labelSelector: `!${LABELS.copiedFrom}`, signal });
  const staying = (csv ? await listCsvs(namespace) : []).filter(
    (each) => !isLeaving(leaving, each) && !each.metadata.deletionTimestamp,
  );
  const labelSelector = `${LABELS.ownerKind}=${CSV.kind},${LABELS.copiedFrom}=${namespace}`;
  const inTargets = unmanaged ? [kinds.RoleBinding, kinds.Role] : [];

  return removeObjects(
    { ...options, client },
    {
      owner: { kind: CSV.kind, namespace, csv },
      staying,
      alsoSearch: inTargets.map((type) => ({ type, labelSelector })),
      async decide(found) {
        // CSVs are read last: an object is never older than its owner.
        const known = await listCsvs();
        const unseen = csvs ? await unseenOwners({ client, signal }, found, known) : [];
        const isInQuestion = found.some(
          (each) => isSharedObject(each) && each.metadata.labels?.[V1_LABELS.ownerName],
        );
        const extensions = isInQuestion ? await listExtensions({ client, signal }) : [];
        const others = extensions.map(({ metadata: { name }, spec: { namespace } }) => ({
          name,
          namespace,
        }));
        return planRemoval(leaving, found, [...known, ...unseen], others);
      },
    },
  );
}

/** The owners that a cache has not heard of yet. */
async function unseenOwners(
  { client, signal }: Access,
  found: readonly KubeObject[],
  cached: readonly ClusterServiceVersion[],
): Promise<ClusterServiceVersion[]> {
  const owners = found.flatMap(({ metadata }) => labelledOwner(metadata, CSV.kind) ?? []);
  const missing = new Map(owners.map((owner) => [keyOf(owner), owner]));
  for (const { metadata } of cached) missing.delete(keyOf(metadata));
  const reads = [...missing.values()].map((owner) => client.get(CSV, owner, { signal }));
  return (await Promise.all(reads)).filter((csv) => csv !== undefined);
}
