import { kinds, type Deployment } from '@olm-ts/api';
import { GRPC_PORT } from '@olm-ts/content-store/pod-layout';
import { apply, type ClusterTask } from '../../cluster/writes.ts';
import { RunError } from '../../errors.ts';
import { awaitRollout } from '../await-rollout.ts';
import { controllerDeployment } from '../controller-objects.ts';
import { PART_OF, type Installation } from '../installation.ts';

const NAME = 'olm-ts-trial';

/** The controller's pod, but with no rights, and serving an empty catalog instead of reconciling. */
function trialDeployment(installation: Installation): Deployment {
  const { spec, ...deployment } = controllerDeployment(installation);
  const labels = { app: NAME, ...PART_OF };
  const pod = spec?.template.spec;
  const containers = (pod?.containers ?? []).map((container) => ({
    ...container,
    args: ['serve-catalog', '/tmp'],
    livenessProbe: undefined,
    readinessProbe: { tcpSocket: { port: GRPC_PORT }, periodSeconds: 1 },
  }));
  return {
    ...deployment,
    metadata: { namespace: installation.namespace, name: NAME, labels },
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
  await client.delete(kinds.Deployment, { namespace, name: NAME }, { signal });
}

/** Proves that a node can pull and run the image, so that a mistake in it costs no outage. */
export async function tryImage(task: ClusterTask, installation: Installation): Promise<void> {
  const { namespace } = installation;
  await apply(task, trialDeployment(installation));
  try {
    await awaitRollout(task, namespace, NAME);
  } catch (error) {
    if (!(error instanceof RunError)) throw error;
    await removeTrial(task, namespace);
    throw new RunError(
      error.code,
      `${error.message}\nUpstream OLM was not touched.`,
      error.diagnosis,
    );
  }
  await removeTrial(task, namespace);
}
