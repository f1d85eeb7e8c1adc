import { findCondition, kinds, type InstallPlan, type Subscription } from '@olm-ts/api';
import { checkCrd } from '@olm-ts/applier';
import { diagnose, diagnoseResolution, diagnoseUnpacking, type Diagnosis } from '@olm-ts/diagnosis';
import { isKind } from '@olm-ts/installer';
import { isForbidden } from '@olm-ts/kube';
import { hasOurCrds, readPlanObjects } from '@olm-ts/lifecycle';
import { recordOf } from '@olm-ts/v0-rules';
import {
  runClusterTask,
  unlessHidden,
  type ClusterOptions,
  type ClusterTask,
} from '../cluster/cluster-task.ts';
import { detectOlm } from '../cluster/detect-olm.ts';
import { csvOf, latest, observe, planOf, type Snapshot } from '../cluster/snapshot.ts';
import { watchNamespace } from '../cluster/watcher.ts';
import { RunError } from '../errors.ts';
import { extensionMeant, findSubscription } from './find.ts';
import { rollbackTarget } from './rollback-target.ts';

export interface RollbackOptions extends ClusterOptions {
  /** An exact version. Defaults to the one that the installed version replaced. */
  readonly to?: string | undefined;
}

export interface Rollback {
  readonly subscription: string;
  readonly namespace: string;
  readonly from: string;
  readonly to: string;
  /** What `spec.version` now pins. */
  readonly version: string;
}

/** Returns an operator to an older version and pins it there. A refusal leaves all as it was. */
export function rollback(name: string, options: RollbackOptions): Promise<Rollback> {
  return runClusterTask(options, async (task, namespace) => {
    const { client, signal } = task;
    task.step(`Reading namespace ${namespace}`);
    await requireOurController(task);
    const watcher = watchNamespace(task, namespace);
    const before = await watcher.until(() => undefined);
    const extension = await extensionMeant(task, before, name);
    if (extension) throw howToRollBack(extension.metadata.name, options.to);
    const subscription = findSubscription(before, namespace, name);
    const installed = csvOf(before, subscription);
    if (!installed) {
      const message = `${name} has installed nothing to roll back. See why with "olm-run explain ${name} -n ${namespace}".`;
      throw new RunError('NOT_INSTALLED', message);
    }
    const version = rollbackTarget(subscription, installed, options.to);
    const pinned = await pin(task, subscription, version);
    const current = (seen: Snapshot) => latest(seen.subscriptions, pinned);

    const from = installed.metadata.name;
    let to = from;
    if (version !== installed.spec.version) {
      task.step(`Planning the rollback to ${version}`);
      try {
        const seen = await watcher.until((now) => planningBlocker(now, current(now), pinned));
        const plan = rollbackPlanOf(seen, current(seen)) as InstallPlan;
        to = current(seen).status?.currentCSV ?? to;
        await checkPlan(task, plan, to);
        const approval = { spec: { approved: true } };
        await client.patch(kinds.InstallPlan, plan.metadata, approval, { signal });
      } catch (error) {
        if (error instanceof RunError) await pin(task, pinned, subscription.spec.version);
        throw error;
      }
    }
    task.step(`Waiting for ${to}`);
    await watcher.until((seen) => diagnose({ ...observe(seen, current(seen)), wantedCsv: to }));
    return { subscription: pinned.metadata.name, namespace, from, to, version };
  });
}

function howToRollBack(name: string, version = '<version>'): RunError {
  const catalog = { version, upgradeConstraintPolicy: 'SelfCertified' };
  return new RunError(
    'REFUSED',
    `${name} is a ClusterExtension, which goes back to the version that its spec names, if its custom resources survive that. Run:\n` +
      `  kubectl patch clusterextension ${name} --type merge -p '${JSON.stringify({ spec: { source: { catalog } } })}'`,
  );
}

async function requireOurController(task: ClusterTask): Promise<void> {
  if ((await detectOlm(task)) === 'olm-ts') return;
  // A tenant cannot see which OLM runs, nor its CRDs. For them `pin` finds out.
  const mayBeOurs = await hasOurCrds(task.client, task.signal).then(() => false, isForbidden);
  if (!mayBeOurs) throw needsOurController();
}

function needsOurController(): RunError {
  return new RunError(
    'OTHER_OLM',
    'Only the olm-ts controller can roll back, and this cluster does not run it. Nothing was changed. ' +
      'See "olm-run olm migrate --help", or "olm-run olm install --help" if it has no OLM.',
  );
}

async function pin(
  { client, signal }: ClusterTask,
  subscription: Subscription,
  version: string | undefined,
): Promise<Subscription> {
  if (subscription.spec.version === version) return subscription;
  const { metadata } = subscription;
  const patch = { metadata: { uid: metadata.uid }, spec: { version: version ?? null } };
  const patched = await client.patch(kinds.Subscription, metadata, patch, { signal });
  if (patched.spec.version !== version) throw needsOurController();
  return patched;
}

function rollbackPlanOf(seen: Snapshot, subscription: Subscription): InstallPlan | undefined {
  const plan = planOf(seen, subscription);
  const target = subscription.status?.currentCSV ?? '';
  const isOpen = plan?.status?.phase !== undefined && plan.status.phase !== 'Complete';
  return isOpen && recordOf(plan).rollbacks.includes(target) ? plan : undefined;
}

/** The newer version's own troubles are no concern here: they are why people roll back. */
function planningBlocker(
  seen: Snapshot,
  subscription: Subscription,
  pinned: Subscription,
): Diagnosis | undefined {
  const isAnswered =
    (subscription.status?.observedGeneration ?? 0) >= (pinned.metadata.generation ?? 0);
  if (isAnswered && rollbackPlanOf(seen, subscription)) return undefined;
  const observed = observe(seen, subscription);
  const failure = isAnswered
    ? (diagnoseResolution(observed) ?? diagnoseUnpacking(observed))
    : undefined;
  const { name, namespace } = subscription.metadata;
  const held = findCondition(subscription.status?.conditions, 'UpgradeHeld');
  return (
    failure ?? {
      stage: 'resolution',
      reason: held?.reason ?? 'Resolving',
      object: { kind: subscription.kind, name, namespace },
      cause: (isAnswered ? held?.message : undefined) ?? 'OLM has not yet planned the rollback',
      remedy: "Check that the Subscription's channel has that version, and that OLM is running.",
      certain: isAnswered && held !== undefined && held.reason !== 'HeldByManualNeighbour',
    }
  );
}

async function checkPlan(task: ClusterTask, plan: InstallPlan, csv: string): Promise<void> {
  const { client, signal } = task;
  const others = plan.spec.clusterServiceVersionNames.filter((name) => name !== csv);
  const problems = others.map(
    (name) =>
      `It would also install ${name}. To allow that, set spec.version yourself and approve the plan.`,
  );
  const objects = (await readPlanObjects(task, plan)).map(({ object }) => object);
  const owner = objects.find((object) => isKind(object, kinds.ClusterServiceVersion));
  const options = { namespace: plan.metadata.namespace, signal };
  for (const object of objects) {
    if (!isKind(object, kinds.CustomResourceDefinition)) continue;
    // What a tenant may not read, the controller still checks before its first write.
    const found = await checkCrd(client, object, owner, options).catch(unlessHidden);
    problems.push(...(found?.refusals ?? []).map(({ message, remedy }) => `${message}. ${remedy}`));
  }
  if (problems.length === 0) return;
  const heading = `The rollback to ${csv} is refused, and the operator runs on as it was.`;
  throw new RunError('REFUSED', [heading, ...problems].join('\n  '));
}
