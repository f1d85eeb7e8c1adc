import { kinds, type InstallPlan, type OperatorGroup, type PlanStep } from '@olm-ts/api';
import {
  applyObjects,
  checkObjects,
  csvApi,
  missingRights,
  RefusedError,
  rehearseObjects,
  type Writer,
} from '@olm-ts/applier';
import { describeRights } from '@olm-ts/installer';
import { isServed } from '@olm-ts/installer/crd';
import { ApiError, isForbidden, retryOf, toError } from '@olm-ts/kube';
import { annotatedTargets } from '@olm-ts/tenancy';
import * as rules from '@olm-ts/v0-rules';
import { tenancyView } from '../operator-group/tenancy-view.ts';
import { crdCache, csvCache, subscriptionCache } from '../runtime/caches.ts';
import type { Context } from '../runtime/context.ts';
import { createOlmObject, installerClient } from '../runtime/scope.ts';
import { loadForInstall } from './read-plan.ts';

export function writerFor(context: Context, plan: InstallPlan, group: OperatorGroup): Writer {
  const { client, scope, signal } = context;
  const installer = installerClient(context, group);
  const csvs = context.cache(csvCache);
  return {
    client,
    installer,
    signal,
    api: csvApi(context, (csv) => !scope.watchesNamespace(csv.namespace) || !!csvs.get(csv)),
    create: (object) => createOlmObject({ ...context, client: installer }, object),
    onWarning(message) {
      context.telemetry.planWarned?.();
      context.recordEvent(plan, { type: 'Warning', reason: 'AppliedWithWarnings', message });
    },
  };
}

async function check(context: Context, plan: InstallPlan, writer: Writer, set: rules.PlanObjects) {
  const { client, signal } = context;
  const { namespace, objects } = set;
  rules.refuseUnsupported(objects);
  const csvs = context.cache(csvCache).list(namespace);
  const [{ refusals, warnings }, obstacles] = await Promise.all([
    checkObjects(client, set, { signal }),
    rules.findObstacles(set, csvs, {
      crd: (name) => context.cache(crdCache).get({ name }),
      // The cache lacks those that people made.
      deployment: (name) => client.get(kinds.Deployment, { namespace, name }, { signal }),
    }),
  ]);
  const claims = context.otherApi.installs().map(({ claim }) => claim);
  const all = [
    ...rules.claimedElsewhere(set, csvs, claims),
    ...set.refusals,
    ...refusals,
    ...obstacles,
  ];
  if (all.length > 0) throw new RefusedError(all);
  for (const message of warnings)
    context.recordEvent(plan, { type: 'Warning', reason: 'CRDValidation', message });

  // A dry run doubles the API server's work, so it is kept for when something is at stake.
  const upgrades = set.owners.some((it) => csvs.some((csv) => csv.metadata.name === it.replaces));
  if (!upgrades && writer.installer === client) return;
  const subscriptions = context.cache(subscriptionCache).list(namespace);
  const errors = await rehearseObjects(writer, set, ({ csv }) =>
    rules.configFor(csv, subscriptions),
  );
  const denial = errors.find(isForbidden);
  if (writer.installer !== client && (denial ?? !upgrades))
    await refuseIfLacking(writer, set, denial);
  if (errors[0]) throw denial ?? errors[0];
}

/** The API server names one missing right at a time, so a scoped account is told all that it lacks. */
async function refuseIfLacking(writer: Writer, set: rules.PlanObjects, denial: Error | undefined) {
  const [first] = set.owners;
  const missing = first && (await missingRights(writer, set, annotatedTargets(first.csv) ?? []));
  if (!missing?.rights.size || !(denial ?? missing.blocks)) return;
  const message =
    `${denial?.message ?? `installing ${first?.name} is forbidden`}. ` +
    `In all, the OperatorGroup's ServiceAccount lacks these rights. ${describeRights(missing.rights)} ` +
    `"olm-run permissions <package> -n ${set.namespace}" prints the RBAC that grants them.`;
  throw new ApiError({ code: 403, reason: 'Forbidden', message });
}

async function relink(
  { client, signal }: Context,
  relinks: readonly rules.Relink[],
): Promise<void> {
  for (const { csv, replaces = null } of relinks) {
    const { resourceVersion } = csv.metadata;
    const patch = { metadata: { resourceVersion }, spec: { replaces } };
    await client.patch(kinds.ClusterServiceVersion, csv.metadata, patch, { signal });
  }
}

/** The objects of steps, as the namespace is now. */
export function objectsOfSteps(
  context: Context,
  loaded: readonly rules.StepObject[],
  visible: rules.PlanNamespaces,
): rules.PlanObjects {
  return rules.objectSetOfSteps(loaded, {
    ...visible,
    csvs: context.cache(csvCache).list(visible.namespace),
    tenancy: tenancyView(context),
    holdsFinalizers: context.scope.holdsFinalizers,
  });
}

/** Writes what is left of `steps`, and updates the status of each as it goes. */
async function run(context: Context, plan: InstallPlan, group: OperatorGroup, steps: PlanStep[]) {
  const { client, settings, signal } = context;
  const { namespace } = plan.metadata;
  const visible = { namespace, globalNamespace: settings.globalCatalogNamespace };
  const csvs = () => context.cache(csvCache).list(namespace);
  const set = objectsOfSteps(context, await loadForInstall(context, steps, visible), visible);
  const writer = writerFor(context, plan, group);
  // Not from the cache, so that a hold that was set just before an approval counts.
  await rules.respectHolds(set, csvs(), (csv) =>
    client.get(kinds.OperatorCondition, csv, { signal }),
  );
  if (!steps.some(rules.isStepDone)) await check(context, plan, writer, set);

  await relink(context, rules.unlinksFor(set, csvs()));
  await applyObjects(writer, set, ({ step, object }, outcome) => {
    step.status = rules.stepStatusAfter(object, outcome);
  });
  try {
    await relink(context, rules.promotionsFor(set, csvs()));
  } catch (error) {
    // The CSV may be gone by the next attempt, and take what was written for it along.
    for (const step of steps) step.status = 'Unknown';
    throw error;
  }
  for (const { object } of set.objects.filter(({ step }) => step.status === 'NotCreated')) {
    const message = `Skipped the optional ${object.kind} ${object.metadata.name}: the cluster does not serve ${object.apiVersion}.`;
    context.recordEvent(plan, { type: 'Normal', reason: 'OptionalManifestSkipped', message });
  }
}

/** Checks a plan and applies what is left of it. */
export async function attemptPlan(
  context: Context,
  plan: InstallPlan,
  group: OperatorGroup,
): Promise<rules.Attempt> {
  const steps = structuredClone(plan.status?.plan ?? []);
  try {
    if (!steps.every(rules.isStepWritten)) await run(context, plan, group, steps);
    const serves = (name: string) => isServed(context.cache(crdCache).get({ name }));
    for (const step of rules.stepsNowServed(steps, serves, plan.status?.startTime, new Date()))
      step.status = 'Created';
    return { outcome: 'progressed', steps };
  } catch (error) {
    const [retry, cause] = [retryOf(error), toError(error).message];
    if (retry === 'on-change') return { outcome: 'held', cause };
    const lostRace = retry === 'after-reread';
    if (context.signal.aborted || (lostRace && steps.every(rules.isStepWritten))) throw error;
    // Losing a race is no news. What is done is recorded, so that the next attempt has less to lose.
    if (lostRace) return { outcome: 'progressed', steps };
    if (isForbidden(error)) return { outcome: 'denied', cause, steps };
    return { outcome: retry === 'slowly' ? 'refused' : 'erred', cause, steps };
  }
}
