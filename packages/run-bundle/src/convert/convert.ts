// The controller does the hand-over. This writes the requests that ask for it, and takes them back
// if it is refused.
import { findCondition, isConditionTrue, keyOf, kinds, v1Kinds } from '@olm-ts/api';
import type { ClusterExtension, KubeObject } from '@olm-ts/api';
import { diagnose } from '@olm-ts/diagnosis';
import { hasStatus, ignoring, isAlreadyExists, isConflict, waitFor } from '@olm-ts/kube';
import * as rules from '@olm-ts/v1-rules';
import { remove, runClusterTask, type ClusterTask } from '../cluster/cluster-task.ts';
import { detectOlm } from '../cluster/detect-olm.ts';
import { named, observe } from '../cluster/snapshot.ts';
import { watchNamespace } from '../cluster/watcher.ts';
import { RunError } from '../errors.ts';
import { asReported } from '../inspect/catalog-of.ts';
import type { Conversion, ConvertOptions, Plan } from './plan.ts';
import { planToV0 } from './to-v0.ts';
import { planToV1 } from './to-v1.ts';

export type { Conversion, ConvertOptions } from './plan.ts';

const EXTENSION = v1Kinds.ClusterExtension;
const ATTEMPTS = 3;
/** The reasons for which a conversion that has not begun is merely on its way. */
const ON_ITS_WAY = ['Installing', 'Unpacking', 'CatalogUnavailable'];

/**
 * Hands a running operator from a Subscription to a ClusterExtension, or back, with all its objects.
 * It is safe to interrupt and to repeat. A refusal leaves the cluster as it was.
 */
export function convert(name: string, options: ConvertOptions): Promise<Conversion> {
  return runClusterTask(options, async (task, namespace) => {
    task.step(`Looking at ${name}`);
    await requireController(task);
    for (let attempt = 1; ; attempt++) {
      try {
        return await planAndConvert(task, name, namespace, options);
      } catch (error) {
        // A conversion of another operator has just made the catalog, or taken its name.
        if (!isAlreadyExists(error) || attempt === ATTEMPTS) throw error;
      }
    }
  });
}

async function planAndConvert(
  task: ClusterTask,
  name: string,
  namespace: string,
  options: ConvertOptions,
) {
  const planTo = options.to === 'v1' ? planToV1 : planToV0;
  const plan = await planTo(task, name, namespace, options).catch((error: unknown) => {
    throw error instanceof rules.Setback ? refusal(error.message) : error;
  });
  const { extension, ...conversion } = plan;
  for (const object of plan.objects) await rehearse(task, plan, object, options);
  options.onPlan?.(conversion);
  if (options.dryRun) return conversion;

  task.step(`Handing the operator to ${plan.request.kind} ${keyOf(plan.request)}`);
  const made = [];
  const hasConsent = plan.to === 'v0' && extension && rules.askedConversion(extension) === 'v0';
  for (const object of plan.objects.filter(({ kind }) => !hasConsent || kind !== EXTENSION.kind))
    made.push(await write(task, plan, object));
  if (extension) await awaitHandOver(task, plan, extension, made);
  task.step('Waiting until it is ready');
  await awaitReady(task, plan);
  return conversion;
}

const refusal = (cause: string) => new RunError('REFUSED', `${cause} Nothing was changed.`);

async function requireController(task: ClusterTask): Promise<void> {
  const { client, signal } = task;
  const isServed = await client.discover(EXTENSION.apiVersion, EXTENSION.kind, { signal });
  const olm = isServed && (await detectOlm(task));
  if (olm === 'none') task.warn('The controller is not running. The conversion waits for it.');
  if (olm && olm !== 'upstream') return;
  throw new RunError(
    'OLM_NOT_READY',
    'A conversion needs this project\'s controller, serving both APIs. Run "olm-run olm install", or "olm-run olm migrate" if the cluster has upstream OLM.',
  );
}

/** Of an extension that gives its operator away, only the annotation is written. */
function write({ client, signal }: ClusterTask, { to }: Plan, object: KubeObject, dryRun = false) {
  const { name, annotations } = object.metadata;
  return to === 'v0' && object.kind === EXTENSION.kind
    ? client.patch(EXTENSION, { name }, { metadata: { annotations } }, { dryRun, signal })
    : client.create(object, { dryRun, signal });
}

async function rehearse(
  task: ClusterTask,
  plan: Plan,
  object: KubeObject,
  { dryRun }: ConvertOptions,
): Promise<void> {
  await write(task, plan, object, true).catch((error: Error) => {
    // Where Git does the writing, a person may only be allowed to read.
    if (dryRun && hasStatus(error, 403)) return;
    if (!hasStatus(error, 400, 403, 422)) throw error;
    throw refusal(`The ${object.kind} would be refused: ${error.message.replace(/\.$/, '')}.`);
  });
}

/** Why the controller will not begin. An extension gets its finalizer only once it has. */
function refusedBecause({ to }: Plan, live: ClusterExtension | undefined): string | undefined {
  const ready = findCondition(live?.status?.conditions, 'Ready');
  if (ready?.status !== 'False' || live?.metadata.deletionTimestamp) return undefined;
  const hasBegun = to === 'v0' || live?.metadata.finalizers?.length;
  const isRefusal = hasBegun
    ? to === 'v0' && ready.reason === rules.CONVERSION_REFUSED
    : !ON_ITS_WAY.includes(ready.reason ?? '');
  return isRefusal ? ready.message : undefined;
}

async function awaitHandOver(
  task: ClusterTask,
  plan: Plan,
  { metadata: { name } }: ClusterExtension,
  made: readonly KubeObject[],
): Promise<void> {
  const { client, signal } = task;
  function isDecided(live: ClusterExtension | undefined) {
    const diagnosis = live && rules.standingOf(live).diagnosis;
    if (diagnosis) task.waitingOn(diagnosis, () => Promise.resolve(diagnosis));
    const isOver = plan.to === 'v1' && isConditionTrue(live?.status?.conditions, 'Installed');
    return !live || isOver || refusedBecause(plan, live);
  }
  const live = await waitFor(client, EXTENSION, { name }, isDecided, { signal });
  if (!live && plan.to === 'v1')
    throw new RunError('NOT_INSTALLED', `Someone has deleted ClusterExtension ${name}.`);
  const cause = refusedBecause(plan, live);
  if (!live || !cause) return;

  // The precondition fails if the controller has begun after all.
  const { uid, resourceVersion } = live.metadata;
  const withdrawal = { metadata: { resourceVersion, annotations: { [rules.CONVERT]: null } } };
  const withdrawing: Promise<unknown> =
    plan.to === 'v1'
      ? client.delete(EXTENSION, { name }, { uid, resourceVersion, signal })
      : client.patch(EXTENSION, { name }, withdrawal, { signal });
  if (!(await withdrawing.catch(ignoring(isConflict))))
    return awaitHandOver(task, plan, live, made);
  const types = [
    kinds.Subscription,
    kinds.OperatorGroup,
    kinds.CatalogSource,
    v1Kinds.ClusterCatalog,
  ];
  for (const type of types)
    for (const object of made.filter(({ kind }) => kind === type.kind))
      await remove(task, type, object);
  throw refusal(cause);
}

/** What comes after, such as an upgrade that was due, is no longer the conversion's concern. */
async function awaitReady(task: ClusterTask, { request }: Plan): Promise<void> {
  const { name, namespace } = request;
  if (namespace === undefined) return;
  await watchNamespace(task, namespace).until((seen) => {
    const subscription = named(seen.subscriptions, namespace, name);
    if (!subscription)
      throw new RunError('NOT_INSTALLED', `Someone has deleted Subscription ${keyOf(request)}.`);
    const observed = observe(seen, subscription);
    const csv = named(seen.csvs, namespace, subscription.status?.installedCSV);
    if (csv?.status?.phase === 'Succeeded' && subscription.status?.runningVersion) return undefined;
    const { catalogSource = asReported(observed) } = observed;
    return diagnose({ ...observed, catalogSource });
  });
}
