import {
  deploymentsOf,
  type ClusterServiceVersion,
  type Deployment,
  type KubeObject,
  type Subscription,
} from '@olm-ts/api';
import { awaitsApproval, type Observed } from '@olm-ts/diagnosis';
import { hasRun } from '@olm-ts/resolver';
import { csvsOfPackage, named, type Snapshot } from '../cluster/snapshot.ts';

/** Something that does not show in `Ready`, or outlasts it. */
export interface Notice {
  readonly type:
    'UpgradeHeld' | 'Deprecated' | 'AddOnsSkipped' | 'UninstallBlocked' | 'Uninstalling';
  readonly reason?: string | undefined;
  readonly message: string;
}

/** Where a Subscription stands, apart from whether it is ready. */
export interface Standing {
  readonly running: ClusterServiceVersion | undefined;
  readonly upgrade: { readonly csv: string; readonly awaitsApproval: boolean } | undefined;
  readonly notices: readonly Notice[];
}

/** The CSV whose pods serve. While a new one is being installed, that is the one that it replaces. */
export function runningCsv(
  csvs: readonly ClusterServiceVersion[],
  deployments: readonly Deployment[],
): ClusterServiceVersion | undefined {
  function stillServes(csv: ClusterServiceVersion): boolean {
    const { namespace } = csv.metadata;
    const own = deploymentsOf(csv).flatMap(({ name }) => named(deployments, namespace, name) ?? []);
    return own.length > 0
      ? own.some(({ status }) => status?.availableReplicas)
      : csv.status?.phase === 'Replacing';
  }
  const newestFirst = csvs.toSorted((a, b) =>
    (b.metadata.creationTimestamp ?? '').localeCompare(a.metadata.creationTimestamp ?? ''),
  );
  return (
    newestFirst.find(({ status }) => status?.phase === 'Succeeded') ??
    newestFirst.find((csv) => hasRun(csv) && stillServes(csv))
  );
}

function noticesOf({ metadata, status }: Subscription, ready: boolean): Notice[] {
  const notices = (status?.conditions ?? []).flatMap(
    ({ type, status, reason, message = '' }): Notice[] => {
      if (status !== 'True') return [];
      if (
        type === 'UpgradeHeld' ||
        type === 'Deprecated' ||
        type === 'AddOnsSkipped' ||
        type === 'UninstallBlocked'
      )
        return [{ type, reason, message }];
      // Upstream OLM has no UpgradeHeld: there, a healthy operator is held by what fails to resolve.
      return ready && type === 'ResolutionFailed'
        ? [{ type: 'UpgradeHeld', reason: type, message }]
        : [];
    },
  );
  if (!metadata.deletionTimestamp || notices.some(({ type }) => type === 'UninstallBlocked'))
    return notices;
  const message = `The Subscription is deleted, and waits for ${metadata.finalizers?.join(', ') ?? 'its removal'}.`;
  return [{ type: 'Uninstalling', message }, ...notices];
}

export function standingOf(
  snapshot: Snapshot,
  { subscription, csv, installPlan }: Observed,
  ready: boolean,
): Standing {
  const { metadata, spec, status } = subscription;
  const here = ({ metadata: { namespace } }: KubeObject) => namespace === metadata.namespace;
  const [subscriptions, csvs] = [snapshot.subscriptions.filter(here), snapshot.csvs.filter(here)];
  const own = csvsOfPackage({ ...snapshot, subscriptions, csvs }, spec.name);
  const running = runningCsv(own, snapshot.deployments);
  const present = running ?? csv;
  const next =
    present && status?.currentCSV !== present.metadata.name ? status?.currentCSV : undefined;
  const waits = installPlan !== undefined && awaitsApproval(installPlan);
  return {
    running,
    upgrade: next ? { csv: next, awaitsApproval: waits } : undefined,
    notices: noticesOf(subscription, ready),
  };
}
