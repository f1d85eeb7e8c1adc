import { ANNOTATIONS, keyOf, kinds, type InstallPlan, type Subscription } from '@olm-ts/api';
import { isComplete, isManual, recordOf, UNINSTALL_FINALIZER } from '@olm-ts/v0-rules';
import { csvOf, named, planOf, type Snapshot } from '../../cluster/snapshot.ts';
import { dropFinalizer, remove, type ClusterTask } from '../../cluster/writes.ts';
import { RunError } from '../../errors.ts';

/** Upstream would leave these as they are for good, and a stale `Ready` misleads. */
const OUR_CONDITIONS = ['Ready', 'CatalogPending', 'UpgradeHeld', 'UninstallBlocked'];

/** Its steps point into our stored bundles, which upstream cannot read. */
export function isOurUnfinishedPlan(plan: InstallPlan): boolean {
  return !isComplete(plan) && recordOf(plan).content !== undefined;
}

/** Upstream knows no pins, and would upgrade past them as soon as it starts. */
export function refuseLoosePins({ subscriptions }: Snapshot): void {
  const loose = subscriptions
    .filter((each) => each.spec.version && !isManual(each))
    .map(({ metadata }) => keyOf(metadata));
  if (loose.length === 0) return;
  throw new RunError(
    'REFUSED',
    `Upstream OLM ignores spec.version, and would upgrade these Subscriptions at once: ${loose.join(', ')}. ` +
      'Set spec.installPlanApproval to Manual on each, or remove its spec.version. Nothing was changed.',
  );
}

/** The patch that leaves a status as upstream could have written it, if one is needed. */
function statusPatch(subscription: Subscription, seen: Snapshot): object | undefined {
  const { status } = subscription;
  const plan = planOf(seen, subscription);
  const losesPlan = plan !== undefined && isOurUnfinishedPlan(plan);
  const stale = [
    ...OUR_CONDITIONS,
    ...(losesPlan ? ['InstallPlanPending', 'InstallPlanFailed'] : []),
  ];
  const conditions = status?.conditions?.filter(({ type }) => !stale.includes(type ?? ''));
  if (!losesPlan && conditions?.length === status?.conditions?.length) return undefined;
  // Upstream cannot resolve a namespace in which the plan's CSV exists and no Subscription names it.
  const installed = csvOf(seen, subscription)?.metadata.name ?? status?.installedCSV ?? null;
  const unplanned = {
    currentCSV: installed,
    installedCSV: installed,
    state: installed ? 'AtLatestKnown' : null,
    installPlanRef: null,
    installplan: null,
  };
  return { status: { conditions, observedGeneration: null, ...(losesPlan && unplanned) } };
}

/** Upstream stops resolving a namespace at a dependency whose generating plan it cannot find. */
async function forgetLostPlan(
  { client, signal }: ClusterTask,
  { metadata }: Subscription,
  seen: Snapshot,
) {
  const name = metadata.annotations?.[ANNOTATIONS.generatedBy];
  const plan = named(seen.installPlans, metadata.namespace, name);
  if (!name || (plan && !isOurUnfinishedPlan(plan))) return;
  const annotations = { [ANNOTATIONS.generatedBy]: null };
  await client.patch(kinds.Subscription, metadata, { metadata: { annotations } }, { signal });
}

/** Takes off Subscriptions and plans what only our controller understands. It must have stopped. */
export async function handBackSubscriptions(task: ClusterTask, seen: Snapshot): Promise<void> {
  const { client, signal } = task;
  for (const subscription of seen.subscriptions) {
    await forgetLostPlan(task, subscription, seen);
    const patch = statusPatch(subscription, seen);
    const options = { subresource: 'status', signal };
    const patched =
      patch && (await client.patch(kinds.Subscription, subscription.metadata, patch, options));
    await dropFinalizer(task, kinds.Subscription, patched ?? subscription, UNINSTALL_FINALIZER);
  }
  for (const plan of seen.installPlans.filter(isOurUnfinishedPlan))
    await remove(task, kinds.InstallPlan, plan);
}
