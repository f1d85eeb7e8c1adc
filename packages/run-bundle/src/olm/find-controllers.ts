import { keyOf, type Deployment, type KubeObject } from '@olm-ts/api';
import type { Connection } from '../cluster/cluster-task.ts';
import { isOurs, findControllers } from '../cluster/detect-olm.ts';
import { RunError } from '../errors.ts';
import { DEFAULT_INSTALLATION } from './installation.ts';

/** Our Deployment, if there is one. Upstream's objects share our names, so they are a refusal. */
export async function findOurController(connection: Connection): Promise<Deployment | undefined> {
  const controllers = await findControllers(connection);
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

export interface LocatedOlm {
  readonly namespace: string;
  readonly ours: Deployment | undefined;
  /** Those of upstream's Deployments that exist. */
  readonly upstream: readonly Deployment[];
}

/** Finds OLM's namespace. Halfway through a migration no Deployment shows it, so it may be named. */
export async function locateOlm(task: Connection, named: string | undefined): Promise<LocatedOlm> {
  const controllers = await findControllers(task);
  const namespace = named ?? controllers[0]?.metadata.namespace ?? DEFAULT_INSTALLATION.namespace;
  if (controllers.some(({ metadata }) => metadata.namespace !== namespace)) {
    const found = controllers.map(({ metadata }) => keyOf(metadata)).join(', ');
    throw new RunError(
      'REFUSED',
      `Not all of OLM's Deployments are in namespace ${namespace}: ${found}. ` +
        'Name the right namespace, or remove the installation that is not in use.',
    );
  }
  const ours = controllers.find(isOurs);
  refuseHelmRelease(ours, 'uninstall');
  return { namespace, ours, upstream: controllers.filter((each) => !isOurs(each)) };
}
