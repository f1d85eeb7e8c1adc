import { keyOf, type InstallPlan } from '@olm-ts/api';
import { isForbidden } from '@olm-ts/kube';
import { readPlanObjects, readReviewCopies } from '@olm-ts/lifecycle';
import { InvalidStepError, storedBundleOf, type StepObject } from '@olm-ts/v0-rules';
import { unlessHidden } from '../cluster/hidden.ts';
import type { ClusterTask } from '../cluster/writes.ts';
import { RunError } from '../errors.ts';

/** A plan's objects, from its stored bundles or else from the copies beside it. */
export async function readPlanContent(task: ClusterTask, plan: InstallPlan): Promise<StepObject[]> {
  try {
    return await readPlanObjects(task, plan);
  } catch (error) {
    if (!isForbidden(error) && !(error instanceof InvalidStepError)) throw error;
    const copied = await readReviewCopies(task, plan).catch(unlessHidden);
    if (copied) return copied;
    if (error instanceof InvalidStepError) throw error;
    const { name, namespace } = plan.metadata;
    const stored = new Set(
      plan.status?.plan?.flatMap((step) => storedBundleOf(step) ?? []).map(keyOf),
    );
    throw new RunError(
      'PERMISSION_DENIED',
      `What InstallPlan ${name} changes is not known: you may not read ConfigMap ${[...stored].join(', ')}, ` +
        `and namespace ${namespace} has no copy that you may read. Give "olm-run diff" the bundle's image, ` +
        'or ask an administrator to run it. The olm-ts controller makes a copy if you delete the plan.',
    );
  }
}
