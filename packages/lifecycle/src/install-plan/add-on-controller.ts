import { keyOf, kinds, parseKey, type InstallPlan, type PlanStep } from '@olm-ts/api';
import { applyObjects } from '@olm-ts/applier';
import { watchChanges, WHILE_OVER_SHARE, writeStatus } from '@olm-ts/controller-kit';
import { servesKind } from '@olm-ts/installer';
import { toError } from '@olm-ts/kube';
import * as rules from '@olm-ts/v0-rules';
import * as caches from '../runtime/caches.ts';
import type { Context, Controller } from '../runtime/context.ts';
import { servesCsv } from '../runtime/scope.ts';
import { objectsOfSteps, writerFor } from './attempt.ts';
import { withPlans } from './plan-lock.ts';
import { loadForInstall } from './read-plan.ts';

/** Discovery lists a kind a moment after its CRD is established. */
const UNTIL_DISCOVERED = { requeueAfterMs: 1000 };
/** Neither an account's rights nor admission are watched. */
const AFTER_REFUSAL = { requeueAfterMs: 60_000 };

function dueSteps(context: Context, plan: InstallPlan): PlanStep[] {
  const { namespace } = plan.metadata;
  const csvs = context.cache(caches.csvCache).list(namespace);
  const crds = context.cache(caches.crdCache).list();
  const served = csvs.filter((csv) => servesCsv(context, csv));
  return rules
    .owedSteps(plan, context.cache(caches.installPlanCache).list(namespace), served)
    .filter(({ resource }) => crds.some((crd) => servesKind(crd, resource)));
}

async function createSkipped(context: Context, original: InstallPlan) {
  const plan = structuredClone(original);
  const { namespace } = plan.metadata;
  const due = dueSteps(context, plan);
  if (!plan.status || due.length === 0) return;
  if (context.shares.excessIn(namespace)) return WHILE_OVER_SHARE;
  const groups = context.cache(caches.operatorGroupCache).list(namespace);
  const { group } = rules.groupToInstallUnder(groups);
  if (!group) return AFTER_REFUSAL;

  // A CSV's step holds its bundle's checksum.
  const csvSteps = (plan.status.plan ?? []).filter(
    ({ resolving, resource }) =>
      resource.kind === kinds.ClusterServiceVersion.kind &&
      due.some((step) => step.resolving === resolving),
  );
  let next = UNTIL_DISCOVERED;
  try {
    const visible = { namespace, globalNamespace: context.settings.globalCatalogNamespace };
    const loaded = await loadForInstall(context, [...csvSteps, ...due], visible);
    const wanted = loaded.filter(({ step }) => due.includes(step));
    rules.refuseUnsupported(wanted);
    const set = objectsOfSteps(context, wanted, visible);
    const objects = set.objects.map((each) => ({ ...each, done: false }));
    await applyObjects(writerFor(context, plan, group), { ...set, objects }, (each, outcome) => {
      each.step.status = rules.stepStatusAfter(each.object, outcome);
    });
  } catch (error) {
    context.signal.throwIfAborted();
    const message = `An object that was skipped could not be created: ${toError(error).message}`;
    context.recordEvent(plan, { type: 'Warning', reason: 'AddOnNotCreated', message });
    next = AFTER_REFUSAL;
  }
  const written = await writeStatus(context, original, plan.status);
  return dueSteps(context, written).length > 0 ? next : undefined;
}

/** Creates the objects that a plan skipped, once a CRD serves their kind. */
export const addOnController: Controller = {
  name: 'add-on',
  setUp(context) {
    const plans = context.cache(caches.installPlanCache);
    // Empty on most clusters, where a change to a CRD then costs nothing.
    const waiting = new Map<string, InstallPlan>();
    const watches = [
      watchChanges(plans, (current, previous) => {
        if (previous) waiting.delete(keyOf(previous.metadata));
        if (!current || !rules.isComplete(current) || rules.skippedSteps(current).length === 0)
          return;
        waiting.set(keyOf(current.metadata), current);
        return current;
      }),
      watchChanges(caches.crdCache, (crd) =>
        [...waiting.values()].filter((plan) =>
          rules.skippedSteps(plan).some(({ resource }) => crd && servesKind(crd, resource)),
        ),
      ),
      watchChanges(caches.csvCache, (current, previous) => {
        if (current && previous) return;
        const namespace = (current ?? previous)?.metadata.namespace;
        return [...waiting.values()].filter(({ metadata }) => metadata.namespace === namespace);
      }),
    ];
    return {
      watches,
      reads: [caches.operatorGroupCache, caches.subscriptionCache],
      async reconcile(key) {
        const plan = plans.get(parseKey(key));
        return plan && withPlans([plan], () => createSkipped(context, plan));
      },
    };
  },
};
