import { kinds, type InstallPlan, type SubscriptionCondition } from '@olm-ts/api';
import { writeStatus } from '@olm-ts/controller-kit';
import type { Selection } from '@olm-ts/resolver';
import {
  draftPlan,
  isCatchingUp,
  isHalfDone,
  keepsWaiting,
  mustGo,
  planContentHash,
  raised,
  recordOf,
  replaceablePlans,
  type PlanRequest,
  type Progress,
} from '@olm-ts/v0-rules';
import { writeReviewCopies } from '../install-plan/review-copy.ts';
import { installPlanCache } from '../runtime/caches.ts';
import type { BundleState, StoredBundle } from '../runtime/content.ts';
import type { Context } from '../runtime/context.ts';
import { createOlmObject } from '../runtime/create-olm-object.ts';
import { findCatalog, type NamespaceView } from './observe.ts';

async function requestBundle(
  context: Context,
  view: NamespaceView,
  { catalog, entry }: Selection,
): Promise<BundleState> {
  const source = findCatalog(view, catalog.namespace, catalog.name)?.source;
  if (!source) throw new Error(`CatalogSource ${catalog.namespace}/${catalog.name} is gone`);
  return context.bundles.request(source, entry, view.namespace);
}

function unpackConditions(states: readonly BundleState[]): SubscriptionCondition[] {
  const saying = (status: string) =>
    states
      .flatMap((state) => (state.status === status && 'message' in state ? [state.message] : []))
      .join('; ');
  const failed = saying('failed');
  if (failed) return [raised('BundleUnpackFailed', 'BundleUnpackFailed', failed)];
  return [raised('BundleUnpacking', 'UnpackingInProgress', saying('pending'))];
}

async function retire(
  { client, signal }: Context,
  plans: readonly InstallPlan[],
  hasSuccessor: boolean,
): Promise<void> {
  for (const plan of plans.filter((each) => mustGo(each, hasSuccessor))) {
    // The precondition fails if the plan was approved meanwhile.
    const { uid, resourceVersion } = plan.metadata;
    await client.delete(kinds.InstallPlan, plan.metadata, { uid, resourceVersion, signal });
  }
}

function nextGeneration(context: Context, { namespace, subscriptions }: NamespaceView): number {
  const ofPlans = context
    .cache(installPlanCache)
    .list(namespace)
    .map(({ spec }) => spec.generation ?? 0);
  return (
    1 +
    Math.max(
      0,
      ...ofPlans,
      ...subscriptions.map(({ status }) => status?.installPlanGeneration ?? 0),
    )
  );
}

/** `unfinished` is a plan whose status was never written, because of a crash. */
async function createPlan(
  context: Context,
  view: NamespaceView,
  request: PlanRequest,
  stored: readonly StoredBundle[],
  unfinished: InstallPlan | undefined,
): Promise<void> {
  const contents = [];
  for (const each of stored) {
    const bundle = await context.bundles.read(each);
    if (!bundle) throw new Error(`the stored bundle ${each.namespace}/${each.name} is gone`);
    contents.push({ bundle, stored: each });
  }
  const { status, ...plan } = draftPlan(
    request,
    contents,
    unfinished?.spec.generation ?? nextGeneration(context, view),
  );
  const created = unfinished ?? (await createOlmObject(context, plan));
  await writeReviewCopies(context, created, contents);
  await writeStatus<InstallPlan>(context, created, status);
}

/** Sees to it that one plan stands for a group's selection. Returns what it waits for, if anything. */
export async function planGroup(
  context: Context,
  view: NamespaceView,
  group: readonly Progress[],
  request: PlanRequest,
): Promise<SubscriptionCondition[]> {
  if (group.some((member) => isCatchingUp(member, request))) return [];
  const replaceable = replaceablePlans(group);
  if (replaceable.some((plan) => keepsWaiting(plan, request) || isHalfDone(plan, request)))
    return [];
  if (request.selections.length === 0) {
    await retire(context, replaceable, false);
    return [];
  }

  const states = await Promise.all(
    request.selections.map((each) => requestBundle(context, view, each)),
  );
  const stored = states.flatMap((state) => (state.status === 'ready' ? [state.stored] : []));
  if (stored.length < states.length) return unpackConditions(states);

  const content = planContentHash(request, stored);
  const same = group.find(
    ({ plan }) => plan && plan.status?.phase !== 'Complete' && recordOf(plan).content === content,
  )?.plan;
  const bypassed = request.selections.flatMap(({ bypasses }) => bypasses ?? []);
  const isBypassed = ({ spec }: InstallPlan) =>
    spec.clusterServiceVersionNames.some((name) => bypassed.includes(name));
  await retire(
    context,
    replaceable.filter((plan) => plan !== same && !isBypassed(plan)),
    true,
  );
  if (!same?.status) await createPlan(context, view, request, stored, same);
  return [];
}
