import {
  kinds,
  type InstallPlan,
  type Manifest,
  type ObjectName,
  type OperatorGroup,
  type PlanStep,
} from '@olm-ts/api';
import {
  checkCluster,
  CrdRefusedError,
  describeRefusals,
  locateAll,
  objectsOfKind,
  rehearse,
  type Refusal,
  type Writer,
} from '@olm-ts/applier';
import { SUPPORTED_KINDS } from '@olm-ts/bundle';
import {
  hasStatus,
  isAlreadyExists,
  isConflict,
  isForbidden,
  OwnedByAnotherError,
  toError,
} from '@olm-ts/kube';
import { admit } from '@olm-ts/tenancy';
import { InvalidStepError, isStepDone, type Attempt } from '@olm-ts/v0-rules';
import { tenancyView } from '../operator-group/admit-csv.ts';
import { csvCache, subscriptionCache } from '../runtime/caches.ts';
import type { Context } from '../runtime/context.ts';
import { installerClient } from '../runtime/scope.ts';
import { applySteps, isServed, type Task } from './apply-steps.ts';
import { loadSteps } from './load-steps.ts';
import {
  findObstacles,
  HeldError,
  promoteIncoming,
  respectHolds,
  unlinkOutgoing,
} from './take-over.ts';

class RefusedError extends Error {}

function writerFor(context: Context, plan: InstallPlan, group: OperatorGroup): Writer {
  const { client, settings, signal } = context;
  const isUnwatched = ({ namespace }: ObjectName) =>
    settings.only && settings.only.namespace !== namespace;
  return {
    namespace: plan.metadata.namespace,
    client,
    installer: installerClient(context, group),
    csvExists: (csv) => isUnwatched(csv) || context.cache(csvCache).get(csv) !== undefined,
    dryRun: false,
    onWarning(message) {
      context.telemetry.planWarned?.();
      context.recordEvent(plan, { type: 'Warning', reason: 'AppliedWithWarnings', message });
    },
    signal,
  };
}

/** Gives each CSV its group's annotations, which saves a write and a second rollout. */
function admitCsvs(context: Context, namespace: string, tasks: readonly Task[]): Refusal[] {
  return objectsOfKind(tasks, kinds.ClusterServiceVersion).flatMap((csv) => {
    csv.metadata.namespace = namespace;
    const admission = admit(csv, namespace, tenancyView(context));
    csv.metadata.annotations = admission.annotations;
    return admission.ok
      ? []
      : [{ ...admission, message: `${csv.metadata.name}: ${admission.message}` }];
  });
}

function refuseUnsupported(tasks: readonly Task[]): void {
  const isSupported = ({ kind }: Manifest) =>
    SUPPORTED_KINDS.has(kind) || kind === kinds.Subscription.kind;
  const unsupported = tasks.find(({ object }) => !isSupported(object));
  if (!unsupported) return;
  unsupported.step.status = 'UnsupportedResource';
  throw new InvalidStepError(unsupported.step, 'is of a kind that OLM does not install');
}

async function check(
  context: Context,
  plan: InstallPlan,
  writer: Writer,
  tasks: readonly Task[],
  gates: Refusal[],
): Promise<void> {
  const { client, signal } = context;
  refuseUnsupported(tasks);
  const { refusals, warnings } = await checkCluster(client, tasks, {
    namespace: writer.namespace,
    signal,
  });
  const all = [...gates, ...refusals, ...(await findObstacles(context, tasks))];
  if (all.length > 0) {
    // A missing API may be on its way with another install, so the plan does not fail at once.
    const mayPass = all.every(({ reason }) => reason === 'MissingApi');
    throw new (mayPass ? Error : RefusedError)(describeRefusals(all));
  }
  for (const message of warnings)
    context.recordEvent(plan, { type: 'Warning', reason: 'CRDValidation', message });

  // A dry run doubles the API server's work, so it is kept for when something is at stake.
  const upgrades = objectsOfKind(tasks, kinds.ClusterServiceVersion).some(
    ({ spec }) =>
      spec.replaces && writer.csvExists({ namespace: writer.namespace, name: spec.replaces }),
  );
  if (!upgrades && writer.installer === client) return;
  const errors = await rehearse(
    writer,
    tasks,
    context.cache(subscriptionCache).list(writer.namespace),
  );
  if (errors.length > 0) throw toError(errors.find(isForbidden) ?? errors[0]);
}

async function run(
  context: Context,
  plan: InstallPlan,
  group: OperatorGroup,
  steps: PlanStep[],
): Promise<void> {
  const { objects, originOf } = await loadSteps(context, plan, steps);
  const planned = objects.map(({ step, object }) => ({
    step,
    object,
    resolving: step.resolving,
    optional: step.optional,
  }));
  const tasks = await locateAll(context.client, planned, context.signal);
  const writer = { ...writerFor(context, plan, group), originOf };
  const gates = admitCsvs(context, writer.namespace, tasks);
  await respectHolds(context, tasks);
  if (!steps.some(isStepDone)) await check(context, plan, writer, tasks, gates);

  await unlinkOutgoing(context, tasks);
  await applySteps(context, writer, tasks);
  await promoteIncoming(context, tasks).catch((error: unknown) => {
    // The CSV may be gone by the next attempt, and take what was written for it along.
    for (const step of steps) step.status = 'Unknown';
    throw error;
  });

  for (const { object } of tasks.filter(({ type }) => !type)) {
    const message = `Skipped the optional ${object.kind} ${object.metadata.name}: the cluster does not serve ${object.apiVersion}.`;
    context.recordEvent(plan, { type: 'Normal', reason: 'OptionalManifestSkipped', message });
  }
}

function outcomeOf(error: unknown): 'denied' | 'refused' | 'erred' {
  if (isForbidden(error)) return 'denied';
  const isFinal =
    error instanceof RefusedError ||
    error instanceof CrdRefusedError ||
    error instanceof OwnedByAnotherError;
  return isFinal || hasStatus(error, 400, 413, 422) ? 'refused' : 'erred';
}

/** Checks a plan and applies what is left of it. */
export async function attemptPlan(
  context: Context,
  plan: InstallPlan,
  group: OperatorGroup,
): Promise<Attempt> {
  const steps = structuredClone(plan.status?.plan ?? []);
  const isWaiting = ({ status }: PlanStep) => status === 'WaitingForApi';
  const hasWritesLeft = () => !steps.every((step) => isStepDone(step) || isWaiting(step));
  try {
    if (hasWritesLeft()) await run(context, plan, group, steps);
    for (const step of steps)
      if (isWaiting(step) && isServed(context, step.resource.name)) step.status = 'Created';
    return { outcome: 'progressed', steps };
  } catch (error) {
    if (error instanceof HeldError) return { outcome: 'held', cause: error.message };
    // Losing a race is no news. What is done is recorded, so that the next attempt has less to lose.
    const lostRace = isConflict(error) || isAlreadyExists(error);
    if (context.signal.aborted || (lostRace && !hasWritesLeft())) throw error;
    if (lostRace) return { outcome: 'progressed', steps };
    return { outcome: outcomeOf(error), cause: toError(error).message, steps };
  }
}
