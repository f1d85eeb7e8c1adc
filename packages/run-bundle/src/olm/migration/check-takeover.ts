import { kinds, LABELS, resourceType, type CustomResourceDefinition } from '@olm-ts/api';
import { checkCrdUpgrade } from '@olm-ts/installer';
import type { ClusterTask } from '../../cluster/writes.ts';
import { RunError } from '../../errors.ts';
import { deploymentOf, flagOf } from './carried-settings.ts';
import type { SavedOlm } from './saved-olm.ts';

/** Why upstream's installation cannot be replaced like for like. */
export function obstaclesIn({ deployments }: SavedOlm): string[] {
  const olm = deploymentOf(deployments, 'olm-operator');
  const watched = flagOf(olm, 'watchedNamespaces');
  const isOpenShift = deployments.some(({ metadata }) =>
    Object.keys(metadata.annotations ?? {}).some((key) => key.includes('release.openshift.io/')),
  );
  return [
    ...(isOpenShift
      ? [
          "OLM is part of this OpenShift cluster, whose version operator would bring it back. Keep OpenShift's OLM: olm-run works with it.",
        ]
      : []),
    ...(watched
      ? [
          `olm-operator watches only ${watched}, and ours would manage every namespace. Remove its --watchedNamespaces first.`,
        ]
      : []),
  ];
}

/** What the objects that OLM has stored would lose under our CRD. */
async function lossesUnder({ client, signal }: ClusterTask, next: CustomResourceDefinition) {
  const live = await client.get(kinds.CustomResourceDefinition, next.metadata, { signal });
  if (!live) return [];
  const { group, names } = live.spec;
  const listResources = (version: string) =>
    client.pages(resourceType(`${group}/${version}`, names.kind, 'Cluster', names.plural), {
      labelSelector: `!${LABELS.copiedFrom}`,
      signal,
    });
  const problems = await checkCrdUpgrade({ live, next, listResources, keepFields: true });
  return problems.map(({ message }) => `${message}. Correct or remove that first.`);
}

export async function checkTakeover(
  task: ClusterTask,
  saved: SavedOlm,
  crds: readonly CustomResourceDefinition[],
): Promise<void> {
  const losses = await Promise.all(crds.map((crd) => lossesUnder(task, crd)));
  const problems = [...obstaclesIn(saved), ...losses.flat()];
  if (problems.length === 0) return;
  throw new RunError(
    'REFUSED',
    ['This cluster cannot be migrated yet. Nothing was changed.', ...problems].join('\n  '),
  );
}
