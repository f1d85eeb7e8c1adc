// How the CSVs of a plan take their places among the `csvs` of its namespace.
import {
  deploymentsOf,
  keyOf,
  kinds,
  type ClusterServiceVersion,
  type CustomResourceDefinition,
  type Deployment,
  type ObjectName,
  type OperatorCondition,
} from '@olm-ts/api';
import { claimConflict, claimOf, isKind, lineageOf, type Claim } from '@olm-ts/installer';
import type { Refusal } from '@olm-ts/installer/crd';
import { packageOf } from '@olm-ts/resolver';
import { objectConflict } from '../csv/assess.ts';
import { installOf } from '../csv/install.ts';
import { mayHoldBack, upgradeBlocker } from '../csv/operator-condition.ts';
import { crdConflict } from '../csv/ownership.ts';
import { planTakeOver, type Relink } from '../csv/replacement.ts';
import { neededCrds } from '../csv/requirements.ts';
import type { PlanObjects } from './object-set.ts';

type Csvs = readonly ClusterServiceVersion[];

/** The plan may not start yet. It goes on by itself. */
export class HeldError extends Error {
  override readonly name = 'HeldError';
  readonly retry = 'on-change';
}

/** Throws while a version that the plan would replace asks to stay, or has another successor. */
export async function respectHolds(
  { owners }: PlanObjects,
  csvs: Csvs,
  conditionOf: (csv: ObjectName) => Promise<OperatorCondition | undefined>,
): Promise<void> {
  for (const { csv } of owners) {
    const { lineage, rival } = planTakeOver(csv, csvs) ?? {};
    if (rival)
      throw new HeldError(
        `${csv.spec.replaces} is already being replaced by ${rival.metadata.name}`,
      );
    for (const { metadata } of lineage ? mayHoldBack(csv, lineage) : []) {
      const blocker = upgradeBlocker(await conditionOf(metadata));
      if (blocker) throw new HeldError(`OperatorCondition ${keyOf(metadata)} says ${blocker}`);
    }
  }
}

/** What would leave one of the plan's new CSVs waiting for good. */
export async function findObstacles(
  { owners, objects }: PlanObjects,
  csvs: Csvs,
  live: {
    crd(name: string): CustomResourceDefinition | undefined;
    deployment(name: string): Promise<Deployment | undefined>;
  },
): Promise<Refusal[]> {
  const CRD = kinds.CustomResourceDefinition;
  const shipped = objects.flatMap(({ object }) =>
    object.apiVersion === CRD.apiVersion && isKind(object, CRD) ? [object] : [],
  );
  const crd = (name: string) => shipped.find((it) => it.metadata.name === name) ?? live.crd(name);
  const planned = owners.map(({ csv }) => ({
    csv,
    lineage: planTakeOver(csv, csvs)?.lineage ?? lineageOf(csv, csvs),
  }));
  const obstacles = [];
  for (const { csv, lineage } of planned) {
    if (csvs.some(({ metadata }) => metadata.name === csv.metadata.name)) continue;
    for (const { name, version } of neededCrds(csv)) {
      if (crd(name)?.spec.versions.some((each) => each.served && each.name === version)) continue;
      obstacles.push({
        reason: 'MissingApi',
        message: `${csv.metadata.name} needs version ${version} of CustomResourceDefinition ${name}, which neither its plan nor the cluster serves`,
        remedy: 'Install what provides that API first, or use a bundle that brings it.',
      });
    }
    const deployments = await Promise.all(
      deploymentsOf(csv).map(async ({ name }) => ({ live: await live.deployment(name) })),
    );
    // One plan may move a CRD between operators, so each claims what its next version will.
    const strangers = lineage.strangers.map((stranger) => {
      const next = planned.find((it) => it.lineage.ancestors.includes(stranger));
      return next ? { ...stranger, spec: next.csv.spec } : stranger;
    });
    const conflict =
      crdConflict(csv, { ...lineage, strangers }) ??
      objectConflict(installOf(csv, lineage), deployments);
    if (!conflict) continue;
    const message = `${csv.metadata.name}: ${conflict}`;
    obstacles.push({ reason: 'OwnerConflict', message, remedy: 'Or use another namespace.' });
  }
  return obstacles;
}

/** Refuses each new CSV whose package or API an install of another API holds. */
export function claimedElsewhere(
  { owners }: PlanObjects,
  csvs: Csvs,
  claims: readonly Claim[],
): Refusal[] {
  return owners
    .filter(({ name }) => !csvs.some(({ metadata }) => metadata.name === name))
    .flatMap(({ name, csv }) => claimConflict(claimOf(name, csv, packageOf(csv)), claims) ?? []);
}

/** To write before a plan's CSVs: keeps those that they replace from naming them in turn. */
export function unlinksFor({ owners }: PlanObjects, csvs: Csvs): Relink[] {
  return owners.flatMap(({ csv }) => planTakeOver(csv, csvs)?.unlink ?? []);
}

/** To write once a CSV that was on its way out has its objects back: makes it the successor. */
export function promotionsFor({ owners }: PlanObjects, csvs: Csvs): Relink[] {
  const promotions = owners.flatMap(({ csv }) => planTakeOver(csv, csvs)?.promote ?? []);
  const leaving = promotions.find(({ csv }) => csv.status?.phase === 'Deleting');
  if (leaving) throw new Error(`CSV ${keyOf(leaving.csv.metadata)} is still being deleted`);
  return promotions;
}
