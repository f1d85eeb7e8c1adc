import { kinds, type KubeObject, type Subscription } from '@olm-ts/api';
import { deleteEach, setFinalizer } from '@olm-ts/controller-kit';
import {
  nextUninstallStep,
  planUninstall,
  UNINSTALL_FINALIZER,
  type NamespaceView,
  type Progress,
  type UninstallStep,
} from '@olm-ts/v0-rules';
import { withPlans } from '../install-plan/plan-lock.ts';
import type { Context } from '../runtime/context.ts';
import { adoptRestored } from './adopt-restored.ts';
import { observeNamespace } from './observe.ts';

export const setUninstallFinalizer = (context: Context, object: Subscription, held: boolean) =>
  setFinalizer(context, kinds.Subscription, object, UNINSTALL_FINALIZER, held);

const isStaying = ({ metadata }: KubeObject) => !metadata.deletionTimestamp;

/** Removes a Subscription's CSVs and open plans. Tells whether all of them have gone. */
async function removeOperator(context: Context, leaving: Progress): Promise<boolean> {
  const { namespace } = leaving.subscription.metadata;
  const remains = () => planUninstall(leaving, observeNamespace(context, namespace));

  // Straight after a restore from backup, garbage collection would not take a CSV's objects.
  const view = observeNamespace(context, namespace);
  if (view.plans.some(({ status }) => !status)) await adoptRestored(context, view);

  // A plan that is being applied ends its attempt first, or it could make a CSV afterwards.
  await withPlans(remains().plans, async () => {
    const { csvs, plans } = remains();
    await deleteEach(context, kinds.ClusterServiceVersion, csvs.filter(isStaying));
    await deleteEach(context, kinds.InstallPlan, plans.filter(isStaying));
  });
  return remains().csvs.length === 0;
}

/** Carries out `spec.deletionPolicy` in a namespace. Returns what delays each uninstall, by name. */
export async function followDeletionPolicies(
  context: Context,
  view: NamespaceView,
): Promise<Map<string, UninstallStep>> {
  const { settings, scope, signal } = context;
  const options = { graceMs: settings.uninstallGraceMs, signal };
  const delays = new Map<string, UninstallStep>();
  for (const progress of view.progress) {
    const { subscription } = progress;
    const step = await nextUninstallStep(progress, view, options);
    const { action } = step;
    if (action === 'wait' || (action === 'remove' && !(await removeOperator(context, progress))))
      delays.set(subscription.metadata.name, step);
    else
      await setUninstallFinalizer(
        context,
        subscription,
        action === 'protect' && scope.holdsFinalizers,
      );
  }
  return delays;
}
