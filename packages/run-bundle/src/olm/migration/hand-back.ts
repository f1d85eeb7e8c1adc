import {
  ANNOTATIONS,
  keyOf,
  kinds,
  labelledOwner,
  LABELS,
  type CustomResourceDefinition,
  type InstallPlan,
  type KubeObject,
  type Subscription,
} from '@olm-ts/api';
import { EXEMPTION } from '@olm-ts/installer';
import { crdStateOf } from '@olm-ts/installer/crd';
import { isComplete, isManual, recordOf, UNINSTALL_FINALIZER } from '@olm-ts/v0-rules';
import { dropFinalizer, remove, type ClusterTask } from '../../cluster/cluster-task.ts';
import { csvOf, named, planOf, type Snapshot } from '../../cluster/snapshot.ts';
import { RunError } from '../../errors.ts';

/** Upstream would leave these as they are for good, and a stale `Ready` misleads. */
const OUR_CONDITIONS = [
  'Ready',
  'CatalogPending',
  'AddOnsSkipped',
  'UpgradeHeld',
  'UninstallBlocked',
];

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

/** The CRDs' metadata, which has our record of each. */
export function listCrds({ client, signal }: ClusterTask): Promise<CustomResourceDefinition[]> {
  return client.list(kinds.CustomResourceDefinition, { metadataOnly: true, signal });
}

/** Upstream would never finish a storage change, and its versions would stay read-only. */
export function refuseStorageChanges(crds: readonly CustomResourceDefinition[]): void {
  const names = crds.filter((crd) => crdStateOf(crd).pending).map(({ metadata }) => metadata.name);
  if (names.length === 0) return;
  throw new RunError(
    'REFUSED',
    `An upgrade is still changing how these CRDs are stored, which upstream OLM cannot finish: ${names.join(', ')}. ` +
      'Wait for it to succeed, or undo it with "olm-run rollback". Nothing was changed.',
  );
}

/**
 * Upstream would leave the exemption for a webhook's own pod in place after that has started. It
 * stays only for an operator that is still down, whose pod could not start without it.
 */
export async function endWebhookExemptions(task: ClusterTask): Promise<void> {
  const { client, signal } = task;
  for (const type of [kinds.ValidatingWebhookConfiguration, kinds.MutatingWebhookConfiguration]) {
    const options = { labelSelector: LABELS.owner, signal };
    for (const { metadata, webhooks = [] } of await client.list<Configuration>(type, options)) {
      const patch = webhooks.flatMap(({ matchConditions = [] }, index) => {
        const at = matchConditions.findIndex(({ name }) => name === EXEMPTION);
        return at < 0 ? [] : [{ op: 'remove', path: `/webhooks/${index}/matchConditions/${at}` }];
      });
      const owner = labelledOwner(metadata, kinds.ClusterServiceVersion.kind);
      if (patch.length === 0 || !owner) continue;
      const csv = await client.get(kinds.ClusterServiceVersion, owner, { signal });
      if (csv?.status?.phase === 'Succeeded') {
        await client.patch(type, metadata, patch, { strategy: 'json', signal });
      } else {
        task.warn(
          `${type.kind} ${metadata.name} passes over the pods of ${owner.name}, so that they can start. ` +
            `Once they run, remove its match condition ${EXEMPTION}.`,
        );
      }
    }
  }
}

interface Configuration extends KubeObject {
  readonly webhooks?: readonly { readonly matchConditions?: readonly { name: string }[] }[];
}
