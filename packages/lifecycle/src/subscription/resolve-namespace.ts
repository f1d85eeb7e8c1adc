import { keyOf, kinds, typeMeta, type InstallPlan } from '@olm-ts/api';
import { writeReviewCopies, type BundleState } from '@olm-ts/content-store';
import { TimeShares, writeStatus } from '@olm-ts/controller-kit';
import { toError } from '@olm-ts/kube';
import { resolve } from '@olm-ts/resolver';
import {
  draftPlan,
  findCatalog,
  judgeGroup,
  keepsOpenPlans,
  nextGeneration,
  recordOf,
  replacePlans,
  secondPass,
  type NamespaceView,
  type PlanRequest,
  type Progress,
  type Verdict,
} from '@olm-ts/v0-rules';
import { installPlanCache } from '../runtime/caches.ts';
import type { Context } from '../runtime/context.ts';
import { createOlmObject } from '../runtime/scope.ts';

/** The time for resolving and reporting. One for the process, as the thread is. */
export const subscriptionTime = new TimeShares();

type ReadyBundle = Extract<BundleState, { status: 'ready' }>;

/** `unfinished` is a plan whose status was never written, because of a crash. */
async function createPlan(
  context: Context,
  request: PlanRequest,
  view: NamespaceView,
  ready: readonly ReadyBundle[],
  unfinished: InstallPlan | undefined,
): Promise<void> {
  const contents = [];
  for (const { stored: each } of ready) {
    const bundle = await context.bundles.read(each);
    if (!bundle) throw new Error(`the stored bundle ${keyOf(each)} is gone`);
    contents.push({ bundle, stored: each });
  }
  let reasons = unfinished && recordOf(unfinished).approvalReasons;
  if (request.triggers && !unfinished) {
    const { reviewUpgrade } = await import('../policy/review-upgrade.ts');
    reasons = await reviewUpgrade(context, request, contents, view);
  }
  // Another group may have got a plan since the view was taken.
  const plans = context.cache(installPlanCache).list(view.namespace);
  const generation = unfinished?.spec.generation ?? nextGeneration(plans, view.subscriptions);
  const { status, ...plan } = draftPlan(request, contents, generation, reasons);
  const created = unfinished ?? (await createOlmObject(context, plan));
  if (!created.spec.approved) await writeReviewCopies(context, created, contents);
  const signatures = ready.flatMap(({ verified }) =>
    verified ? [{ ...verified, signers: [...verified.signers] }] : [],
  );
  await writeStatus<InstallPlan>(context, created, {
    ...status,
    ...(signatures.length > 0 && { signatures }),
  });
}

/** Sees to it that one plan stands for a group's selection. Returns the bundles that it asked for. */
async function planGroup(
  context: Context,
  request: PlanRequest,
  view: NamespaceView,
  members: readonly Progress[],
): Promise<BundleState[]> {
  const { client, bundles, signal } = context;
  if (keepsOpenPlans(members, request)) return [];
  const states = await Promise.all(
    request.selections.map(async ({ catalog, entry }) => {
      const source = findCatalog(view.catalogs, catalog.namespace, catalog.name)?.source;
      if (!source) throw new Error(`CatalogSource ${keyOf(catalog)} is gone`);
      return bundles.request(source, entry, view.namespace);
    }),
  );
  const ready = states.filter((state) => state.status === 'ready');
  const stored = ready.map((state) => state.stored);
  if (stored.length < states.length) return states;

  const { retire, create, unfinished } = replacePlans(members, request, stored);
  for (const { metadata } of retire) {
    // The precondition fails if the plan was approved meanwhile.
    const { uid, resourceVersion } = metadata;
    await client.delete(kinds.InstallPlan, metadata, { uid, resourceVersion, signal });
  }
  if (create) await createPlan(context, request, view, ready, unfinished);
  return states;
}

/** Resolves a namespace and plans for each group by itself. Returns verdicts by Subscription name. */
export async function resolveNamespace(
  context: Context,
  view: NamespaceView,
): Promise<Map<string, Verdict>> {
  const verdicts = new Map<string, Verdict>();
  if (!view.mayResolve) return verdicts;
  const { signal } = context;
  const start = performance.now();
  const pace = () => subscriptionTime.pace(view.namespace, signal);
  const { ok, groups: first } = await resolve(view.request, { signal, pace });
  const again = secondPass(view, first);
  const groups = again?.choose((await resolve(again.request, { signal, pace })).groups) ?? first;
  context.telemetry.resolved?.(ok ? 'succeeded' : 'failed', (performance.now() - start) / 1000);

  const namespace = { ...typeMeta(kinds.Namespace), metadata: { name: view.namespace } };
  const judgements = groups.flatMap((group) => judgeGroup(view, group) ?? []);
  for (const { members, request, newFailure: message, verdictFor } of judgements) {
    if (message)
      context.recordEvent(namespace, { type: 'Warning', reason: 'ResolutionFailed', message });
    const planning = request ? await planGroup(context, request, view, members).catch(toError) : [];
    for (const member of members)
      verdicts.set(member.subscription.metadata.name, verdictFor(member, planning));
  }
  return verdicts;
}
