import { keyOf, type Deployment } from '@olm-ts/api';
import type { ClusterTask } from '../../cluster/writes.ts';
import { RunError } from '../../errors.ts';
import { findControllers, isOurs, refuseHelmRelease } from '../find-controllers.ts';
import { DEFAULT_INSTALLATION } from '../installation.ts';

export interface LocatedOlm {
  readonly namespace: string;
  readonly ours: Deployment | undefined;
  /** Those of upstream's Deployments that exist. */
  readonly upstream: readonly Deployment[];
}

/** Finds OLM's namespace. Halfway through a migration no Deployment shows it, so it may be named. */
export async function locateOlm(task: ClusterTask, named: string | undefined): Promise<LocatedOlm> {
  const controllers = await findControllers(task.client, task.signal);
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
