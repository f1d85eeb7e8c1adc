import {
  kinds,
  LABELS,
  ownedCrdNamesOf,
  typeInCrd,
  type ClusterServiceVersion,
  type CustomResourceDefinition,
} from '@olm-ts/api';
import { componentLabels } from '@olm-ts/installer';
import { ApiError } from '@olm-ts/kube';
import { packageOf } from '@olm-ts/resolver';
import { unlessHidden, untilGone, type ClusterTask } from '../cluster/cluster-task.ts';
import type { Install } from '../marks.ts';
import { removeAll } from './remove-labelled.ts';

export interface CrdOutcome {
  readonly name: string;
  readonly deleted: boolean;
  /** How many custom resources it had, if they could be counted. */
  readonly resources: number | undefined;
}

/** Counts the custom resources of a package's CRDs and, if asked, deletes the CRDs nobody else uses. */
export async function settleCrds(
  task: ClusterTask,
  install: Install,
  leaving: readonly ClusterServiceVersion[],
  deleteCrds: boolean,
): Promise<CrdOutcome[]> {
  const own = leaving.filter((csv) => [install.package, undefined].includes(packageOf(csv)));
  const reading = ownedCrds(task, install, own);
  const crds = (await (deleteCrds ? reading : reading.catch(unlessHidden))) ?? [];
  const counts = await Promise.all(crds.map((crd) => countResources(task, crd)));
  const users = deleteCrds && crds.length > 0 ? await otherUsers(task, leaving) : undefined;
  const outcomes = crds.map(({ metadata: { name } }, index) => {
    if (users?.has(name)) task.warn(`CRD ${name} stays: ${users.get(name)} uses it.`);
    return { name, deleted: deleteCrds && !users?.has(name), resources: counts[index] };
  });

  const doomed = crds.filter((_, index) => outcomes[index]?.deleted);
  if (doomed.length > 0) {
    const going = outcomes.filter(({ deleted }) => deleted);
    const total = going.reduce((sum, { resources = 0 }) => sum + resources, 0);
    task.step(
      `Deleting CRDs (${doomed.length}) and their custom resources (${total}), once their finalizers clear`,
    );
    await removeAll(task, kinds.CustomResourceDefinition, doomed);
    await Promise.all(doomed.map((crd) => untilGone(task, kinds.CustomResourceDefinition, crd)));
  }
  return outcomes;
}

/** The CRDs that a package owns, never those it only requires. Their label outlives its CSVs. */
async function ownedCrds(
  { client, signal }: ClusterTask,
  install: Install,
  csvs: readonly ClusterServiceVersion[],
): Promise<CustomResourceDefinition[]> {
  const type = kinds.CustomResourceDefinition;
  const labelSelector = { matchLabels: componentLabels(install.package, install.namespace) };
  const labelled = await client.list(type, { labelSelector, metadataOnly: true, signal });
  const names = new Set([
    ...csvs.flatMap(ownedCrdNamesOf),
    ...labelled.map(({ metadata }) => metadata.name),
  ]);
  const crds = await Promise.all(
    [...names].sort().map((name) => client.get(type, { name }, { signal })),
  );
  return crds.filter((crd) => crd !== undefined);
}

/** For each CRD that an operator other than `leaving` owns or requires, one such operator. */
export async function otherUsers(
  { client, signal }: ClusterTask,
  leaving: readonly ClusterServiceVersion[],
): Promise<Map<string, string>> {
  const users = new Map<string, string>();
  const scope = { labelSelector: `!${LABELS.copiedFrom}`, signal };
  for await (const page of client.pages(kinds.ClusterServiceVersion, scope)) {
    for (const { metadata, spec } of page) {
      if (leaving.some((csv) => csv.metadata.uid === metadata.uid)) continue;
      const { owned = [], required = [] } = spec.customresourcedefinitions ?? {};
      for (const { name } of [...owned, ...required])
        users.set(name, `${metadata.namespace}/${metadata.name}`);
    }
  }
  return users;
}

/** Where a CRD's objects can be read without a converter, if that version is served. */
export function servedTypeOf(crd: CustomResourceDefinition) {
  const served = crd.spec.versions.filter((version) => version.served);
  const version = served.find(({ storage }) => storage) ?? served[0];
  return version && typeInCrd(crd, version.name);
}

/** How many objects a CRD has in all namespaces, if they can be listed. */
async function countResources(
  { client, signal }: ClusterTask,
  crd: CustomResourceDefinition,
): Promise<number | undefined> {
  const type = servedTypeOf(crd);
  if (!type) return undefined;
  let count = 0;
  try {
    for await (const page of client.pages(type, { metadataOnly: true, signal }))
      count += page.length;
  } catch (error) {
    // A dead conversion webhook, for one, must not stop a cleanup.
    if (error instanceof ApiError) return undefined;
    throw error;
  }
  return count;
}
