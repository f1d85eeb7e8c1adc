import { deploymentsOf, keyOf, kinds, type ClusterServiceVersion } from '@olm-ts/api';
import { objectsOfKind, type Located, type Refusal } from '@olm-ts/applier';
import { lineageOf } from '@olm-ts/installer';
import {
  mayHoldBack,
  obstaclesTo,
  planTakeOver,
  upgradeBlocker,
  type Relink,
  type TakeOver,
} from '@olm-ts/v0-rules';
import { crdCache, csvCache } from '../runtime/caches.ts';
import type { Context } from '../runtime/context.ts';

/** The plan may not start yet. It goes on by itself. */
export class HeldError extends Error {}

const csvsOf = (tasks: readonly Located[]) => objectsOfKind(tasks, kinds.ClusterServiceVersion);
const neighboursOf = (context: Context, { metadata }: ClusterServiceVersion) =>
  context.cache(csvCache).list(metadata.namespace);

function takeOversOf(context: Context, tasks: readonly Located[]) {
  return csvsOf(tasks).flatMap((csv): (TakeOver & { csv: ClusterServiceVersion })[] => {
    const takeOver = planTakeOver(csv, neighboursOf(context, csv));
    return takeOver ? [{ ...takeOver, csv }] : [];
  });
}

/** Throws while a version that the plan would replace asks to stay, or has another successor. */
export async function respectHolds(context: Context, tasks: readonly Located[]): Promise<void> {
  const { client, signal } = context;
  for (const { csv, lineage, rival } of takeOversOf(context, tasks)) {
    if (rival)
      throw new HeldError(
        `${csv.spec.replaces} is already being replaced by ${rival.metadata.name}`,
      );
    for (const { metadata } of mayHoldBack(csv, lineage)) {
      // Not from the cache, so that a hold that was set just before an approval counts.
      const blocker = upgradeBlocker(
        await client.get(kinds.OperatorCondition, metadata, { signal }),
      );
      if (blocker) throw new HeldError(`OperatorCondition ${keyOf(metadata)} says ${blocker}`);
    }
  }
}

/** What would leave one of the plan's new CSVs waiting for good. */
export async function findObstacles(
  context: Context,
  tasks: readonly Located[],
): Promise<Refusal[]> {
  const { client, signal } = context;
  const crds = objectsOfKind(tasks, kinds.CustomResourceDefinition);
  const crd = (name: string) =>
    crds.find(({ metadata }) => metadata.name === name) ?? context.cache(crdCache).get({ name });
  const refusals: Refusal[] = [];
  for (const csv of csvsOf(tasks).filter(
    ({ metadata }) => !context.cache(csvCache).get(metadata),
  )) {
    const { namespace } = csv.metadata;
    const neighbours = neighboursOf(context, csv);
    // The cache lacks those that people made.
    const deployments = await Promise.all(
      deploymentsOf(csv).map(({ name }) =>
        client.get(kinds.Deployment, { namespace, name }, { signal }),
      ),
    );
    const lineage = planTakeOver(csv, neighbours)?.lineage ?? lineageOf(csv, neighbours);
    refusals.push(...obstaclesTo(csv, { lineage, crd, deployments }));
  }
  return refusals;
}

async function relink({ client, signal }: Context, { csv, replaces }: Relink): Promise<void> {
  const { resourceVersion } = csv.metadata;
  const patch = { metadata: { resourceVersion }, spec: { replaces: replaces ?? null } };
  await client.patch(kinds.ClusterServiceVersion, csv.metadata, patch, { signal });
}

/** Before a plan's CSVs are written: keeps those that they replace from naming them in turn. */
export async function unlinkOutgoing(context: Context, tasks: readonly Located[]): Promise<void> {
  for (const { unlink } of takeOversOf(context, tasks))
    for (const each of unlink) await relink(context, each);
}

/** Once a CSV that was on its way out has its objects back: makes it the successor. */
export async function promoteIncoming(context: Context, tasks: readonly Located[]): Promise<void> {
  for (const { promote } of takeOversOf(context, tasks)) {
    if (promote?.csv.status?.phase === 'Deleting')
      throw new Error(`CSV ${keyOf(promote.csv.metadata)} is still being deleted`);
    if (promote) await relink(context, promote);
  }
}
