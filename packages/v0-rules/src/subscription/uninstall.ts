import {
  kinds,
  type ClusterServiceVersion,
  type InstallPlan,
  type KubeObject,
  type Operator,
  type Subscription,
} from '@olm-ts/api';
import { lineageOf } from '@olm-ts/installer';
import { dependentsOf } from '@olm-ts/resolver';
import { isOfPackage } from '../csv/install.ts';
import { installs, isComplete, isUnderWay } from '../plan/plan-state.ts';
import { raised } from './conditions.ts';
import type { NamespaceView } from './namespace-view.ts';
import type { Progress } from './progress.ts';
import { restoredPlans } from './recovery.ts';
import type { Verdict } from './verdict.ts';

/** Keeps a deleted Subscription whose `deletionPolicy` is `Uninstall`, until its operator has gone. */
export const UNINSTALL_FINALIZER = 'operators.coreos.com/uninstall';

const isUninstalling = ({ metadata, spec }: Subscription) =>
  metadata.deletionTimestamp !== undefined &&
  spec.deletionPolicy === 'Uninstall' &&
  metadata.finalizers?.includes(UNINSTALL_FINALIZER);

/** `protect` and `release` set and drop the finalizer. A `wait` without a time ends with a change. */
export interface UninstallStep {
  readonly action: 'protect' | 'release' | 'remove' | 'wait';
  readonly verdict?: Verdict;
  readonly waitMs?: number;
}

/** What a Subscription's `spec.deletionPolicy` calls for now. */
export async function nextUninstallStep(
  { subscription, installed, plan }: Progress,
  { progress, request, now }: NamespaceView,
  { graceMs, signal }: { graceMs: number; signal?: AbortSignal },
): Promise<UninstallStep> {
  const { metadata, spec } = subscription;
  if (!metadata.deletionTimestamp && spec.deletionPolicy === 'Uninstall')
    return { action: 'protect' };
  if (!isUninstalling(subscription)) return { action: 'release' };

  const staying = progress.filter((each) => !each.subscription.metadata.deletionTimestamp);
  const isRenamed = staying.some((each) => each.subscription.spec.name === spec.name);
  const servesOthers = isRenamed || staying.some((each) => each.plan === plan);
  if (plan && servesOthers && isUnderWay(plan)) return { action: 'wait' };
  if (isRenamed) return { action: 'release' };

  const leaving = progress.flatMap((each) =>
    isUninstalling(each.subscription) ? each.installed : [],
  );
  const present = request.installed.filter(
    ({ name }) => name === installed || !leaving.includes(name),
  );
  const dependents = installed ? await dependentsOf([installed], present, { signal }) : [];
  if (dependents.length > 0) {
    const message = `${installed} is still required by ${dependents.join(', ')}. Remove that first, or set spec.deletionPolicy to Orphan.`;
    const conditions = [raised('UninstallBlocked', 'RequiredByAnother', message)];
    return { action: 'wait', verdict: { conditions } };
  }
  // A sync that renames a Subscription may prune the old one first, and apply the new one right after.
  const waitMs = Math.min(Date.parse(metadata.deletionTimestamp ?? '') + graceMs - +now, graceMs);
  return waitMs > 0 ? { action: 'wait', waitMs } : { action: 'remove' };
}

/**
 * What goes with a Subscription: its CSVs, and the plans that could still install them or have no
 * owner. Finished plans go with their Subscriptions.
 */
export function planUninstall(
  { subscription, installed, plan: latest }: Progress,
  { progress, csvs, plans }: NamespaceView,
): { csvs: ClusterServiceVersion[]; plans: InstallPlan[] } {
  const { metadata, spec } = subscription;
  const isOwn = (plan: InstallPlan) =>
    plan.metadata.uid === latest?.metadata.uid ||
    plan.metadata.ownerReferences?.some(({ uid }) => uid === metadata.uid);
  const open = plans.filter((plan) => isOwn(plan) && !isComplete(plan));
  const withLineage = (csv: ClusterServiceVersion) => {
    const { ancestors, descendants } = lineageOf(csv, csvs);
    return [csv, ...ancestors, ...descendants];
  };
  const versionsOf = (name: string, head: string | undefined) =>
    csvs.filter((csv) => csv.metadata.name === head || isOfPackage(csv, name)).flatMap(withLineage);

  // A plan that stopped halfway may have made a dependency, but not yet its Subscription.
  const halfMade = csvs.filter((csv) =>
    open.some((plan) => plan.spec.approved && installs(plan, csv.metadata.name)),
  );
  const kept = progress
    .filter(
      (each) =>
        each.subscription.metadata.uid !== metadata.uid && !isUninstalling(each.subscription),
    )
    .flatMap((each) => versionsOf(each.subscription.spec.name, each.installed));
  const leaving = new Set([...versionsOf(spec.name, installed), ...halfMade]);
  return {
    csvs: [...leaving].filter((csv) => !kept.includes(csv)),
    plans: [...open, ...restoredPlans(subscription, plans)],
  };
}

/**
 * Whether an Operator object has outlived its install, of which only CRDs can be left. One that a
 * person made, under a name other than `<package>.<namespace>` or ahead of its components, has not.
 */
export function isOperatorOver(operator: Operator, components: readonly KubeObject[]): boolean {
  const hasHadComponents = Boolean(operator.status?.components?.refs?.length);
  return (
    operator.metadata.name.includes('.') &&
    hasHadComponents &&
    components.every(({ kind }) => kind === kinds.CustomResourceDefinition.kind)
  );
}
