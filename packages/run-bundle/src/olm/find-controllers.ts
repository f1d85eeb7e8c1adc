import { keyOf, kinds, matchesSelector, type Deployment, type KubeObject } from '@olm-ts/api';
import type { KubeClient } from '@olm-ts/kube';
import { RunError } from '../errors.ts';
import { PART_OF } from './installation.ts';

export function isOurs({ metadata }: KubeObject): boolean {
  return matchesSelector({ matchLabels: PART_OF }, metadata.labels);
}

/** The Deployments of our controller and of upstream's two, in any namespace. */
export function findControllers(client: KubeClient, signal: AbortSignal): Promise<Deployment[]> {
  return client.list(kinds.Deployment, {
    labelSelector: 'app in (olm-operator,catalog-operator)',
    signal,
  });
}

/** Our Deployment, if there is one. Upstream's objects share our names, so they are a refusal. */
export async function findOurController(
  client: KubeClient,
  signal: AbortSignal,
): Promise<Deployment | undefined> {
  const controllers = await findControllers(client, signal);
  const other = controllers.find((deployment) => !isOurs(deployment));
  if (!other) return controllers[0];
  throw new RunError(
    'OTHER_OLM',
    `This cluster has another OLM (Deployment ${keyOf(other.metadata)}), so nothing was changed. ` +
      'Take it over with "olm-run olm migrate", or choose another kubeconfig context.',
  );
}

/** Helm would undo, or trip over, whatever else changes the objects of its release. */
export function refuseHelmRelease(
  object: KubeObject | undefined,
  instead: 'upgrade' | 'uninstall',
): void {
  const { annotations = {}, namespace } = object?.metadata ?? {};
  const release = annotations['meta.helm.sh/release-name'];
  if (!release) return;
  const place = `--namespace ${annotations['meta.helm.sh/release-namespace'] ?? namespace}`;
  const command =
    instead === 'upgrade'
      ? `helm upgrade ${release} <chart> ${place} --reset-then-reuse-values --set <value>=<setting>`
      : `helm uninstall ${release} ${place}`;
  throw new RunError(
    'REFUSED',
    `The Helm release ${release} owns this installation, so nothing was changed. Use: ${command}`,
  );
}
