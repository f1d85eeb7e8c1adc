import { kinds, type KubeObject, type ResourceType, type Subscription } from '@olm-ts/api';
import { together } from '@olm-ts/controller-kit';
import { dependentsOf } from '@olm-ts/resolver';
import { isRunning, planUninstall, raised, type Progress } from '@olm-ts/v0-rules';
import { withPlans } from '../install-plan/plan-lock.ts';
import { csvCache, installPlanCache } from '../runtime/caches.ts';
import type { Context } from '../runtime/context.ts';
import { observeNamespace, type NamespaceView } from './observe.ts';
import type { Verdict } from './resolve-namespace.ts';

export const UNINSTALL_FINALIZER = 'operators.coreos.com/uninstall';

const hasFinalizer = ({ metadata }: Subscription) =>
  metadata.finalizers?.includes(UNINSTALL_FINALIZER) ?? false;
const isUninstalling = (subscription: Subscription) =>
  subscription.metadata.deletionTimestamp !== undefined &&
  subscription.spec.deletionPolicy === 'Uninstall' &&
  hasFinalizer(subscription);

export async function setFinalizer(
  { client, signal }: Context,
  subscription: Subscription,
  wanted: boolean,
): Promise<void> {
  if (hasFinalizer(subscription) === wanted) return;
  const { resourceVersion, finalizers = [] } = subscription.metadata;
  const others = finalizers.filter((name) => name !== UNINSTALL_FINALIZER);
  const metadata = {
    resourceVersion,
    finalizers: wanted ? [...others, UNINSTALL_FINALIZER] : others,
  };
  await client.patch(kinds.Subscription, subscription.metadata, { metadata }, { signal });
}

/** A sync that renames a Subscription may prune the old one first, and apply the new one right after. */
function graceLeftMs({ settings }: Context, { metadata }: Subscription): number {
  const left =
    Date.parse(metadata.deletionTimestamp ?? '') + settings.uninstallGraceMs - Date.now();
  return Math.min(left, settings.uninstallGraceMs);
}

async function requiredByAnother(
  { signal }: Context,
  view: NamespaceView,
  installed: string,
): Promise<Verdict | undefined> {
  const leaving = [...view.progress.values()]
    .filter((each) => isUninstalling(each.subscription))
    .map((each) => each.installed);
  const staying = (view.request.installed ?? []).flatMap((each) =>
    each && (each.name === installed || !leaving.includes(each.name)) ? [each] : [],
  );
  const dependents = await dependentsOf(installed, staying, { signal });
  if (dependents.length === 0) return undefined;
  const message = `${installed} is still required by ${dependents.join(', ')}. Remove that first, or set spec.deletionPolicy to Orphan.`;
  return { conditions: [raised('UninstallBlocked', 'RequiredByAnother', message)] };
}

/** Removes a Subscription's CSVs and open plans. Tells whether all of them have gone. */
async function removeOperator(context: Context, leaving: Progress): Promise<boolean> {
  const { client, signal } = context;
  const { namespace, uid } = leaving.subscription.metadata;
  function remains() {
    const others = [...observeNamespace(context, namespace).progress.values()].filter(
      ({ subscription }) => subscription.metadata.uid !== uid && !isUninstalling(subscription),
    );
    const csvs = context.cache(csvCache).list(namespace);
    const plans = context.cache(installPlanCache).list(namespace);
    return planUninstall(leaving, others, { csvs, plans });
  }
  const removeAll = (type: ResourceType, objects: readonly KubeObject[]) =>
    together(
      objects
        .filter(({ metadata }) => !metadata.deletionTimestamp)
        .map(({ metadata }) => client.delete(type, metadata, { uid: metadata.uid, signal })),
    );

  // A plan that is being applied ends its attempt first, or it could make a CSV afterwards.
  await withPlans(remains().plans, async () => {
    const { csvs, plans } = remains();
    await removeAll(kinds.ClusterServiceVersion, csvs);
    await removeAll(kinds.InstallPlan, plans);
  });
  return remains().csvs.length === 0;
}

/** What keeps a deleted Subscription, if anything: a verdict, a time, or the next change. */
type Delay = { readonly verdict?: Verdict; readonly waitMs?: number };

async function uninstall(
  context: Context,
  view: NamespaceView,
  leaving: Progress,
): Promise<Delay | undefined> {
  const { subscription, installed, plan } = leaving;
  const staying = [...view.progress.values()].filter(
    (each) => !each.subscription.metadata.deletionTimestamp,
  );
  const isRenamed = staying.some((each) => each.subscription.spec.name === subscription.spec.name);
  const servesOthers = isRenamed || staying.some((each) => each.plan === plan);
  if (plan && servesOthers && isRunning(plan) && !plan.status?.message) return {};
  if (isRenamed) return undefined;

  const verdict = installed ? await requiredByAnother(context, view, installed) : undefined;
  if (verdict) return { verdict };
  const waitMs = graceLeftMs(context, subscription);
  if (waitMs > 0) return { waitMs };
  return (await removeOperator(context, leaving)) ? undefined : {};
}

/** Carries out `spec.deletionPolicy` in a namespace. Returns what delays each uninstall, by name. */
export async function followDeletionPolicies(
  context: Context,
  view: NamespaceView,
): Promise<Map<string, Delay>> {
  const delays = new Map<string, Delay>();
  for (const [name, progress] of view.progress) {
    const { subscription } = progress;
    const delay = isUninstalling(subscription) && (await uninstall(context, view, progress));
    const wanted =
      subscription.spec.deletionPolicy === 'Uninstall' && !subscription.metadata.deletionTimestamp;
    if (delay) delays.set(name, delay);
    else await setFinalizer(context, subscription, wanted && !context.settings.only);
  }
  return delays;
}
