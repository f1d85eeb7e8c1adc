import { EXTENSION_FINALIZER, isConditionTrue, v1Kinds, type ClusterExtension } from '@olm-ts/api';
import { setFinalizer } from '@olm-ts/controller-kit';
import { ApiError, isForbidden, KubeError, retryOf, toError } from '@olm-ts/kube';
import { configOf, msUntil, timingOf } from '@olm-ts/lifecycle/shared';
import { effectivePolicy, failedVersionsAfter } from '@olm-ts/policy';
import * as rules from '@olm-ts/v1-rules';
import { inEffect } from '../stores.ts';
import { recordOf, type ExtensionContext } from './context.ts';
import { refusedTarget, reviewUpgrade } from './policy.ts';
import { startRelease, type Change } from './release.ts';
import { keepUp, type Known } from './upkeep.ts';

/** What one pass has to report, and when it wants the next. */
export interface Pass {
  /** The extension as this pass has left it. */
  readonly extension: ClusterExtension;
  readonly facts: rules.ExtensionFacts;
  readonly waits: number[];
}

/** A stale cache or a busy server says nothing about the extension, and is thrown on. */
export function setbackOf({ signal }: ExtensionContext, error: unknown): rules.Setback {
  if (error instanceof rules.Setback) return error;
  const retry = retryOf(error);
  const isPassing = retry === 'soon' && (error instanceof ApiError || error instanceof KubeError);
  if (signal.aborted || retry === 'after-reread' || isPassing) throw error;
  const reason = isForbidden(error) ? 'PermissionDenied' : 'InstallFailed';
  return new rules.Setback(reason, toError(error).message);
}

function changeFor(
  extension: ClusterExtension,
  record: rules.ExtensionRecord | undefined,
  target: rules.Target,
): Change | undefined {
  if (target.kind === 'offer' && !(record && rules.isReleaseOf(record.current, target.entry)))
    return { record, offer: target };
  return record && !rules.hasConfigOf(record.current, extension) ? { record } : undefined;
}

/** Keeps what is installed whole, and moves on to what the spec and the catalogs ask for. */
export async function advanceExtension(
  context: ExtensionContext,
  extension: ClusterExtension,
  knowledge: Map<string, Known>,
): Promise<Pass> {
  const { name } = extension.metadata;
  const catalogs = context.catalogs.list().map(inEffect);
  const record = recordOf(context, name);
  const policy = effectivePolicy(extension.spec.upgradePolicy, configOf(context));
  const recorded = failedVersionsAfter(policy, { recorded: extension.status?.failedVersions });
  const target =
    refusedTarget(context, extension) ??
    rules.chooseTargetPast(recorded, extension, record, catalogs);
  let change = changeFor(extension, record, target);

  // The finalizer is in place before the first object, and is written while the bundle is fetched.
  const finalized =
    record || change
      ? setFinalizer(context, v1Kinds.ClusterExtension, extension, EXTENSION_FINALIZER, true)
      : Promise.resolve(extension);
  finalized.catch(() => undefined);

  let setback = 'setback' in target ? target.setback : undefined;
  let kept: Awaited<ReturnType<typeof keepUp>> = { waits: [] };
  const note = (error: unknown) => void (setback = setbackOf(context, error));
  async function keep(fresh?: rules.RenderedExtension): Promise<void> {
    const current = recordOf(context, name);
    kept = { waits: [] };
    await finalized;
    if (current) kept = await keepUp(context, { extension, record: current, fresh }, knowledge);
  }

  // A release that was never written whole is not finished if it is no longer wanted.
  const isInstalled = record?.current.name === rules.installedBundle(extension, record)?.name;
  if (record && (isInstalled || !change)) await keep().catch(note);
  const state = kept.upkeep?.health.state;
  async function start(next: Change): Promise<boolean> {
    const wasReady = state === 'healthy' || isConditionTrue(extension.status?.conditions, 'Ready');
    // Upkeep may have pruned the record.
    const latest = { ...next, record: recordOf(context, name) } as Change;
    const fresh = await startRelease(context, extension, latest, {
      wasReady,
      finalize: () => finalized,
    }).catch(note);
    if (!fresh) return false;
    setback = 'setback' in target ? target.setback : undefined;
    await keep(fresh).catch(note);
    return true;
  }

  const isLate = (rules.progressDeadline(extension, record) ?? Infinity) <= Date.now();
  const earlier =
    record &&
    policy.onFailure === 'Rollback' &&
    rules.releaseToRestore(record, kept.upkeep?.health, isLate);
  const failing = earlier ? record.current.version : undefined;
  // The failure is in the status first. Otherwise a crash could lose it, and the version would come again.
  const isRecorded = recorded.includes(failing ?? '');
  if (earlier && (!isRecorded || (await start({ record, earlier })))) change = undefined;

  const { hold, problem, changesAt } = await timingOf(context, extension);
  let held: rules.HeldUpgrade | undefined;
  if (change?.offer && rules.isUpgrade(extension, record, change.offer.entry)) {
    const reasons = await reviewUpgrade(context, extension, change, policy).catch(note);
    held = rules.heldUpgrade(extension, change.offer.entry, reasons ?? '', hold);
    // Nothing keeps the installed version whole meanwhile, so it does not count as ready.
    if (held && !record) setback = new rules.Setback(held.reason, held.message);
    if (held || reasons === undefined) {
      change = changeFor(extension, record, { kind: 'stay' });
      if (!isInstalled) await keep().catch(note);
    }
  }

  const isRollingOut = state === 'rolling' || state === 'unavailable';
  const waitMs =
    change?.offer && record && isRollingOut
      ? rules.stepWaitMs(extension, record, change.offer, new Date())
      : 0;
  if (change && waitMs === 0) await start(change);

  const latest = recordOf(context, name);
  const { upkeep } = kept;
  const healthy = upkeep?.health.state === 'healthy' ? latest?.current.version : undefined;
  const failedVersions = failedVersionsAfter(policy, { recorded, failing, healthy });
  const facts = {
    record: latest,
    catalogs,
    target,
    setback,
    upkeep,
    policy: { held, problem, failedVersions },
  };
  const policyMs = failing && !isRecorded ? 1 : held && changesAt ? msUntil(context, changesAt) : 0;
  const deadline = (rules.progressDeadline(extension, facts.record) ?? 0) - Date.now();
  const waits = [...kept.waits, ...[waitMs, deadline, policyMs].filter((ms) => ms > 0)];
  return { extension: await finalized, facts, waits };
}
