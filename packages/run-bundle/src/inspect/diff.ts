import { kinds, type ClusterServiceVersion, type InstallPlan } from '@olm-ts/api';
import { compareUpgrade, type OperatorChange, type Upgrade } from '@olm-ts/applier/upgrade';
import { bundleObjects, isKind } from '@olm-ts/installer';
import type { PullOptions } from '@olm-ts/oci';
import { sourceKindOf } from '@olm-ts/oci/source-kind';
import { runClusterTask, type ClusterOptions, type ClusterTask } from '../cluster/cluster-task.ts';
import { detectOlm } from '../cluster/detect-olm.ts';
import { readExtensions } from '../cluster/extensions.ts';
import { csvsOfPackage, named, readSnapshot, type Snapshot } from '../cluster/snapshot.ts';
import { RunError } from '../errors.ts';
import { loadBundle } from '../install/load-bundle.ts';
import { diffExtension } from './extension-diff.ts';
import { extensionMeant, findPlan, noWaitingPlan } from './find.ts';
import { readPlanContent, shippedBy } from './plan-content.ts';
import { runningCsv } from './standing.ts';

export type { ChangedObject, CrdChange, OperatorChange } from '@olm-ts/applier/upgrade';

export interface DiffOptions extends ClusterOptions {
  readonly pull?: PullOptions | undefined;
}

export interface UpgradeDiff {
  readonly installPlan?: string;
  readonly operators: readonly OperatorChange[];
}

/** What `diffPlan` needs of a namespace. */
export const DIFF_SOURCES = ['subscriptions', 'installPlans', 'csvs', 'operatorGroups'] as const;

/**
 * What an upgrade would change. The target is an unfinished InstallPlan, or its Subscription or
 * package; a ClusterExtension; or else a bundle, which is compared with the installed operator of its package.
 */
export function diffUpgrade(target: string, options: DiffOptions): Promise<UpgradeDiff> {
  return runClusterTask(options, async (task, namespace) => {
    task.step(`Reading namespace ${namespace}`);
    const snapshot = await readSnapshot(task, namespace, DIFF_SOURCES);

    const plan = findPlan(snapshot, target);
    if (plan && plan.status?.phase !== 'Complete') return diffPlan(task, plan, snapshot);
    const { pull } = options;
    if (plan || (await sourceKindOf(target)) === 'word') {
      const extension = await extensionMeant(task, snapshot, target);
      if (!extension) throw noWaitingPlan(snapshot, namespace, target);
      return { operators: [await diffExtension(task, extension, { pull })] };
    }

    const bundle = await loadBundle(task, target, pull);
    const csvs = csvsOfPackage(snapshot, bundle.package);
    const extension = (csvs.length > 0 ? [] : await readExtensions(task)).find(
      ({ spec, status }) => status?.install && spec.source.catalog?.packageName === bundle.package,
    );
    if (extension) return { operators: [await diffExtension(task, extension, { bundle })] };
    const installed =
      runningCsv(csvs, []) ?? csvs.find(({ status }) => status?.phase !== 'Replacing');
    const isAnother = installed?.metadata.name !== bundle.csv.metadata.name;
    const replaces = isAnother ? installed?.metadata.name : (installed.spec.replaces ?? '');
    const [csv, ...manifests] = bundleObjects(bundle, { namespace, replaces });
    const upgrade = { namespace, installed, csv: csv as ClusterServiceVersion, manifests };
    return { operators: [await compare(task, snapshot, upgrade)] };
  });
}

export async function diffPlan(
  task: ClusterTask,
  plan: InstallPlan,
  snapshot: Snapshot,
): Promise<UpgradeDiff> {
  const { name, namespace } = plan.metadata;
  const steps = await readPlanContent(task, plan);
  const csvs = steps.flatMap(({ object }) =>
    isKind(object, kinds.ClusterServiceVersion) ? [object] : [],
  );
  if (csvs.length === 0)
    throw new RunError(
      'REFUSED',
      `InstallPlan ${name} has no step for a CSV, so what it changes is not known. If its bundle is still being unpacked, try again.`,
    );
  const operators: OperatorChange[] = [];
  for (const csv of csvs) {
    // A step that belongs to no CSV is written all the same, so it is shown with the first.
    const ownerOf = (resolving: string) =>
      csvs.find(({ metadata }) => metadata.name === resolving) ?? csvs[0];
    const own = steps
      .filter(({ step }) => ownerOf(step.resolving) === csv)
      .map(({ object }) => object);
    const manifests = own.filter((object) => !isKind(object, kinds.ClusterServiceVersion));
    const installed = named(snapshot.csvs, namespace, csv.spec.replaces);
    operators.push(await compare(task, snapshot, { namespace, installed, csv, manifests }));
  }
  return { installPlan: name, operators };
}

async function compare(
  task: ClusterTask,
  snapshot: Snapshot,
  upgrade: Upgrade,
): Promise<OperatorChange> {
  const { crdEdits, widerPowers, ...change } = await compareUpgrade(
    task,
    { ...upgrade, plans: snapshot.installPlans, shippedBy: (plan) => shippedBy(task, plan) },
    { groups: snapshot.operatorGroups, crdsAsShipped: (await detectOlm(task)) === 'upstream' },
  );
  return change;
}
