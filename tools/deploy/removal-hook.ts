import { kinds, typeMeta, type Deployment, type Job, type KubeObject } from '@olm-ts/api';

/** A Job that stops the controller and takes its finalizers off, before Helm deletes anything. */
export function removalHook(manifests: readonly KubeObject[]): Job {
  const deployment = manifests.find((each): each is Deployment => each.kind === 'Deployment');
  const template = deployment?.spec?.template;
  if (!deployment || !template?.spec) throw new Error('The manifests have no Deployment.');
  const { namespace } = deployment.metadata;
  // Rules that keep replicas apart would keep this pod from starting beside them.
  const { affinity, topologySpreadConstraints, ...pod } = template.spec;
  const containers = pod.containers.map(({ ports, livenessProbe, readinessProbe, ...rest }) => ({
    ...rest,
    args: ['prepare-removal', namespace],
  }));
  const annotations = {
    'helm.sh/hook': 'pre-delete',
    'helm.sh/hook-delete-policy': 'before-hook-creation,hook-succeeded',
  };
  return {
    ...typeMeta(kinds.Job),
    metadata: { name: 'olm-prepare-removal', namespace, annotations },
    spec: {
      backoffLimit: 3,
      // The controller's labels, so that its NetworkPolicy lets this pod out too.
      template: {
        metadata: { labels: template.metadata?.labels },
        spec: { ...pod, containers, restartPolicy: 'Never' },
      },
    },
  };
}
