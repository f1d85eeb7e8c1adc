import {
  kinds,
  LABELS,
  typeInCrd,
  type CustomResourceDefinition,
  type Deployment,
} from '@olm-ts/api';
import { GRPC_PORT } from '@olm-ts/content-store/pod-layout';
import { checkCrdUpgrade } from '@olm-ts/installer';
import { apply, type ClusterTask } from '../../cluster/cluster-task.ts';
import { awaitRollout } from '../../cluster/watcher.ts';
import { RunError } from '../../errors.ts';
import { controllerDeployment } from '../controller-objects.ts';
import { PART_OF, type Installation } from '../installation.ts';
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
  const listResources = (version: string) =>
    client.pages(typeInCrd(live, version), {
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
  const heading = 'This cluster cannot be migrated yet. Nothing was changed.';
  throw new RunError('REFUSED', [heading, ...problems].join('\n  '));
}

const TRIAL = 'olm-ts-trial';

/** The controller's pod, but with no rights, and serving an empty catalog instead of reconciling. */
function trialDeployment(installation: Installation): Deployment {
  const { spec, ...deployment } = controllerDeployment(installation);
  const labels = { app: TRIAL, ...PART_OF };
  const pod = spec?.template.spec;
  const containers = (pod?.containers ?? []).map((container) => ({
    ...container,
    args: ['serve-catalog', '/tmp'],
    livenessProbe: undefined,
    readinessProbe: { tcpSocket: { port: GRPC_PORT }, periodSeconds: 1 },
  }));
  return {
    ...deployment,
    metadata: { namespace: installation.namespace, name: TRIAL, labels },
    spec: {
      selector: { matchLabels: labels },
      template: {
        metadata: { labels },
        spec: { ...pod, containers, automountServiceAccountToken: false },
      },
    },
  };
}

export async function removeTrial(
  { client, signal }: ClusterTask,
  namespace: string,
): Promise<void> {
  await client.delete(kinds.Deployment, { namespace, name: TRIAL }, { signal });
}

/** Proves that a node can pull and run the image, so that a mistake in it costs no outage. */
export async function tryImage(task: ClusterTask, installation: Installation): Promise<void> {
  const { namespace } = installation;
  await apply(task, trialDeployment(installation));
  try {
    await awaitRollout(task, namespace, TRIAL);
  } catch (error) {
    if (!(error instanceof RunError)) throw error;
    await removeTrial(task, namespace);
    const message = `${error.message}\nUpstream OLM was not touched.`;
    throw new RunError(error.code, message, error.diagnosis);
  }
  await removeTrial(task, namespace);
}
