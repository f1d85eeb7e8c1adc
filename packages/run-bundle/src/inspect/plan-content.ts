import { keyOf, type InstallPlan, type KubeObject } from '@olm-ts/api';
import { BundleError } from '@olm-ts/bundle';
import { readReviewCopy } from '@olm-ts/content-store';
import { isForbidden } from '@olm-ts/kube';
import { readPlanObjects } from '@olm-ts/lifecycle';
import {
  InvalidStepError,
  loadSteps,
  recordOf,
  storedBundleOf,
  type StepObject,
} from '@olm-ts/v0-rules';
import { unlessHidden, type ClusterTask } from '../cluster/cluster-task.ts';
import { RunError } from '../errors.ts';

function contentHidden({ metadata: { name, namespace }, status }: InstallPlan): RunError {
  const stored = new Set(status?.plan?.flatMap((step) => storedBundleOf(step) ?? []).map(keyOf));
  return new RunError(
    'PERMISSION_DENIED',
    `What InstallPlan ${name} changes is not known: you may not read ConfigMap ${[...stored].join(', ')}, ` +
      `and namespace ${namespace} has no copy that you may read. Give "olm-run diff" the bundle's image, ` +
      'or ask an administrator to run it. The olm-ts controller makes a copy if you delete the plan.',
  );
}

/** A plan's objects, from its stored bundles or else from the copies beside it. */
export async function readPlanContent(task: ClusterTask, plan: InstallPlan): Promise<StepObject[]> {
  try {
    return await readPlanObjects(task, plan);
  } catch (error) {
    if (!isForbidden(error) && !(error instanceof InvalidStepError)) throw error;
    const failure = error instanceof InvalidStepError ? error : contentHidden(plan);
    // Only plans with a checksum get copies. Beside any other, a copy would be a forgery.
    if (recordOf(plan).content === undefined) throw failure;
    return loadSteps(plan.status?.plan ?? [], plan.metadata.namespace, async (stored) => {
      const copy = await readReviewCopy(task, plan, stored).catch(unlessHidden);
      if (!copy) throw failure;
      return copy;
    });
  }
}

/** A plan's objects as they were shipped, if its bundle or a copy of it is still there. */
export async function shippedBy(task: ClusterTask, plan: InstallPlan): Promise<KubeObject[]> {
  try {
    return (await readPlanContent(task, plan)).map(({ object }) => object);
  } catch (error) {
    if ([InvalidStepError, RunError, BundleError].some((type) => error instanceof type)) return [];
    throw error;
  }
}
